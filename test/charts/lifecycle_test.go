package charts_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// becomeAvailable stands in for the hub's pods, which turn ready once their CRDs are served.
func (c *cluster) becomeAvailable(ctx context.Context) error {
	if err := c.List(ctx, &trainerv1.ClusterTrainingRuntimeList{}); err != nil {
		return err
	}
	var deployment appsv1.Deployment
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: api.HubName}, &deployment); err != nil {
		return err
	}
	n := *deployment.Spec.Replicas
	deployment.Status = appsv1.DeploymentStatus{
		ObservedGeneration: deployment.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n,
		Conditions: []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
		},
	}
	return c.Status().Update(ctx, &deployment)
}

var _ = Describe("A release of the hub", Ordered, func() {
	var hub *cluster
	upgrade := func(args ...string) (string, error) {
		return hub.helm(append([]string{"upgrade", "--install", "hub", chart("hub"),
			"--set", "torchRuntime.install=true,jobSetCRD.install=true"}, args...)...)
	}
	runtimeKey, jobSetKey := client.ObjectKey{Name: "torch-distributed"}, client.ObjectKey{Name: "jobsets.jobset.x-k8s.io"}
	var torch trainerv1.ClusterTrainingRuntime

	BeforeAll(func(ctx SpecContext) { hub = startCluster(ctx) })

	It("installs its CRDs and a runtime in one go, and says what comes next", func(ctx SpecContext) {
		available := make(chan struct{})
		go func() {
			defer GinkgoRecover()
			defer close(available)
			Eventually(hub.becomeAvailable).WithContext(ctx).Should(Succeed())
		}()
		Expect(upgrade("--wait")).To(ContainSubstring("kubectl trainyard join"))
		<-available
		Expect(hub.Get(ctx, runtimeKey, &torch)).To(Succeed())
		Expect(hub.Get(ctx, jobSetKey, &apiextensionsv1.CustomResourceDefinition{})).To(Succeed())
	})

	It("leaves room in Helm's release Secret, which holds 1 MiB", func(ctx SpecContext) {
		var release corev1.Secret
		Expect(hub.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "sh.helm.release.v1.hub.v1"}, &release)).To(Succeed())
		AddReportEntry("release Secret bytes", len(release.Data["release"]))
		Expect(len(release.Data["release"])).To(BeNumerically("<", 768<<10))
	})

	It("has pods that Pod Security's restricted level admits", func(ctx SpecContext) {
		var deployment appsv1.Deployment
		Expect(hub.Get(ctx, client.ObjectKey{Namespace: namespace, Name: api.HubName}, &deployment)).To(Succeed())
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "hub"}, Spec: deployment.Spec.Template.Spec}
		Expect(hub.Create(ctx, pod, client.DryRunAll)).To(Succeed())
	})

	It("keeps the controller's certificate through an upgrade, and edits the runtime in place", func(ctx SpecContext) {
		var secret corev1.Secret
		var webhooks admissionv1.ValidatingWebhookConfiguration
		read := func() {
			Expect(hub.Get(ctx, client.ObjectKey{Namespace: namespace, Name: api.HubName + "-cert"}, &secret)).To(Succeed())
			Expect(hub.Get(ctx, client.ObjectKey{Name: api.HubName}, &webhooks)).To(Succeed())
		}
		read()
		ca := hub.server.Config.CAData
		secret.Data = map[string][]byte{"ca.crt": ca}
		for i := range webhooks.Webhooks {
			webhooks.Webhooks[i].ClientConfig.CABundle = ca
		}
		Expect(hub.Update(ctx, &secret)).To(Succeed())
		Expect(hub.Update(ctx, &webhooks)).To(Succeed())

		Expect(upgrade("--set", "torchRuntime.runPolicy.ttlSecondsAfterFinished=2592000")).Error().NotTo(HaveOccurred())

		secret, webhooks = corev1.Secret{}, admissionv1.ValidatingWebhookConfiguration{}
		read()
		Expect(secret.Data).To(HaveKeyWithValue("ca.crt", ca))
		Expect(webhooks.Webhooks).To(HaveEach(HaveField("ClientConfig.CABundle", ca)))
		var edited trainerv1.ClusterTrainingRuntime
		Expect(hub.Get(ctx, runtimeKey, &edited)).To(Succeed())
		Expect(edited.UID).To(Equal(torch.UID))
		Expect(edited.Spec.RunPolicy.TTLSecondsAfterFinished).To(HaveValue(BeEquivalentTo(2592000)))
	})

	It("keeps a worker out of its cluster", func() {
		Expect(hub.helm("install", "worker", chart("worker"))).Error().To(MatchError(ContainSubstring("set besideHub=true")))
	})

	It("shares no object with a worker beside it", func() {
		Expect(hub.helm("install", "worker", chart("worker"), "--set", "besideHub=true")).To(ContainSubstring("join NAME --beside-hub"))
		Expect(hub.helm("uninstall", "worker")).Error().NotTo(HaveOccurred())
	})

	It("leaves CRDs and the runtime when uninstalled", func(ctx SpecContext) {
		Expect(hub.helm("uninstall", "hub")).Error().NotTo(HaveOccurred())
		var crds apiextensionsv1.CustomResourceDefinitionList
		Expect(hub.List(ctx, &crds)).To(Succeed())
		// Two are those of the worker that was beside it.
		Expect(crds.Items).To(And(HaveLen(8), HaveEach(HaveField("DeletionTimestamp", BeNil()))))
		Expect(hub.Get(ctx, runtimeKey, &torch)).To(Succeed())
	})

	It("takes them back when reinstalled, but not a JobSet CRD that is someone else's", func(ctx SpecContext) {
		var before, after apiextensionsv1.CustomResourceDefinition
		Expect(hub.Get(ctx, jobSetKey, &before)).To(Succeed())
		before.Annotations, before.Labels = nil, nil
		Expect(hub.Update(ctx, &before)).To(Succeed())

		Expect(upgrade()).Error().NotTo(HaveOccurred())

		Expect(hub.Get(ctx, jobSetKey, &after)).To(Succeed())
		Expect(after.ResourceVersion).To(Equal(before.ResourceVersion))
	})
})
