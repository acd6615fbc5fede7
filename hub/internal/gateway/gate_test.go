package gateway

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/util/cert"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
)

func TestGateThatIsStartingAsksToRetry(t *testing.T) {
	r := newRig(t)
	ca, _, err := cert.GenerateSelfSignedCertKey("front-proxy", nil, nil)
	r.Expect(err).NotTo(HaveOccurred())
	gate, err := newGate(fake.NewClientset(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: frontProxyConfigMap},
		Data:       map[string]string{"requestheader-client-ca-file": string(ca), "requestheader-username-headers": `["X-Remote-User"]`},
	}), nil)
	r.Expect(err).NotTo(HaveOccurred())
	r.handler.callers = gate
	discover := func() *http.Response { return r.getAs("", "/apis/"+logsv1.GroupVersion.String()) }

	r.Expect(discover()).To(HaveHTTPStatus(http.StatusServiceUnavailable))
	gate.follow(t.Context())
	r.Eventually(discover, "30s").Should(HaveHTTPStatus(http.StatusUnauthorized))
}
