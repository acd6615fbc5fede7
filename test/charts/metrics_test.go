package charts_test

import (
	"net/http"
	"net/http/httptest"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/auth"
)

var _ = Describe("A controller's metrics", func() {
	It("are served, with the controller's own rights, only to the readers that the chart names", func(ctx SpecContext) {
		worker := startCluster(ctx)
		Expect(worker.helm("install", "worker", chart("worker"),
			"--set", "metrics.readers[0].name=prometheus,metrics.readers[0].namespace="+namespace)).Error().NotTo(HaveOccurred())
		bearer := func(name string, audiences ...string) string {
			account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
			request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: audiences}}
			Expect(worker.SubResource("token").Create(ctx, account, request)).To(Succeed())
			return "Bearer " + request.Status.Token
		}
		for _, name := range []string{"prometheus", "stranger"} {
			Expect(worker.Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}})).To(Succeed())
		}
		guardOf := func(account string) http.Handler {
			reviewer := auth.New(worker.as("system:serviceaccount:"+namespace+":"+account), time.Minute)
			return reviewer.Guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		}
		guard := guardOf(api.WorkerName)
		answer := func(path, authorization string) int {
			request, response := httptest.NewRequestWithContext(ctx, http.MethodGet, path, nil), httptest.NewRecorder()
			request.Header.Set("Authorization", authorization)
			guard.ServeHTTP(response, request)
			return response.Code
		}

		reader := bearer("prometheus")
		Eventually(answer).WithArguments("/metrics", reader).Should(Equal(http.StatusOK))
		Expect(answer("/other", reader)).To(Equal(http.StatusForbidden))
		Expect(answer("/metrics", bearer("stranger"))).To(Equal(http.StatusForbidden))
		for _, authorization := range []string{"", "Bearer nonsense", bearer("prometheus", "another-audience")} {
			Expect(answer("/metrics", authorization)).To(Equal(http.StatusUnauthorized))
		}

		By("serving nobody when the API server refuses the review")
		guard = guardOf("stranger")
		Expect(answer("/metrics", reader)).To(Equal(http.StatusServiceUnavailable))
	})
})
