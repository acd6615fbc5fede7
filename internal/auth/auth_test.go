package auth_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/internal/auth"
	"github.com/trainyard-dev/trainyard/test/apiserver"
)

var server *apiserver.Server

func TestMain(m *testing.M) { apiserver.Main(m, &server) }

func TestCallersAreWhoTheAPIServerSays(t *testing.T) {
	g, ctx := apiserver.Expectations(t), t.Context()
	named := metav1.ObjectMeta{Namespace: server.Namespace(t, "").Name, Name: "scraper"}
	account := &corev1.ServiceAccount{ObjectMeta: named}
	g.Expect(server.Client.Create(ctx, account)).To(Succeed())
	tokenFor := func(audiences ...string) string {
		request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: audiences}}
		g.Expect(server.Client.SubResource("token").Create(ctx, account, request)).To(Succeed())
		return request.Status.Token
	}
	down := false
	reviewer := auth.New(apiserver.AroundWrites(server.Client, func(_ string, _ client.Object, review func() error) error {
		if down {
			return apiserver.ErrInjected
		}
		return review()
	}), time.Hour)
	get := func(token string) int {
		request, response := httptest.NewRequest(http.MethodGet, "/metrics", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "bearer "+token)
		reviewer.Guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(response, request)
		return response.Code
	}

	token, forJob := tokenFor(), tokenFor("job")
	g.Eventually(reviewer.User).WithArguments(ctx, forJob, "job").Should(HaveField("GetName()", "system:serviceaccount:"+named.Namespace+":scraper"))
	g.Expect(reviewer.User(ctx, forJob, "another job")).To(BeNil())
	g.Expect([]int{get(""), get("nonsense"), get(forJob), get(token)}).To(HaveExactElements(401, 401, 401, 403))

	g.Expect(server.Client.Create(ctx, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: named.Namespace}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "system:monitoring"},
		Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: named.Namespace, Name: named.Name}},
	})).To(Succeed())
	g.Eventually(get).WithArguments(token).Should(Equal(http.StatusOK), "a no was remembered")
	down = true
	g.Expect([]int{get(token), get("nonsense")}).To(HaveExactElements(200, 503))
}
