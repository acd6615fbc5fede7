package lifecycle

import (
	"context"
	"encoding/pem"
	"net/http/httptest"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func init() { log.SetLogger(GinkgoLogr) }

// intercept puts a webhook of the test's, on loopback, before one kind of request in this site. It
// returns once the API server calls it.
func (s *site) intercept(ctx context.Context, cluster *fleet.Cluster, operation admissionregistrationv1.OperationType, resource string,
	answer func(admission.Request) admission.Response) {
	GinkgoHelper()
	var probed atomic.Bool
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
		if request.Resource.Resource != resource {
			probed.Store(true)
			return admission.Allowed("")
		}
		return answer(request)
	})})
	DeferCleanup(server.Close)

	rule := func(operation admissionregistrationv1.OperationType, resource string) admissionregistrationv1.RuleWithOperations {
		return admissionregistrationv1.RuleWithOperations{
			Operations: []admissionregistrationv1.OperationType{operation},
			Rule:       admissionregistrationv1.Rule{APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{resource}},
		}
	}
	configuration := kit.Create(ctx, cluster, &admissionregistrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: s.Name},
		Webhooks: []admissionregistrationv1.ValidatingWebhook{{
			Name: "policy.example.com", AdmissionReviewVersions: []string{"v1"},
			SideEffects: new(admissionregistrationv1.SideEffectClassNone), TimeoutSeconds: new(int32(30)),
			ClientConfig: admissionregistrationv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.Name}},
			Rules:             []admissionregistrationv1.RuleWithOperations{rule(operation, resource), rule(admissionregistrationv1.Create, "limitranges")},
		}},
	})
	DeferCleanup(func(ctx SpecContext) error { return cluster.Client.Delete(ctx, configuration) })
	Eventually(func(g Gomega) {
		g.Expect(cluster.Client.Create(ctx, &corev1.LimitRange{ObjectMeta: s.meta("probe")}, client.DryRunAll)).To(Succeed())
		g.Expect(probed.Load()).To(BeTrue())
	}).Should(Succeed())
}
