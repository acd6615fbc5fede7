package kueue_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"net/http/httptest"
	"slices"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"gomodules.xyz/jsonpatch/v2"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

const sitePatch = `{"manager": "example.com/site", "trainingRuntimeSpec": {"template": {"spec": {"replicatedJobs": [
	{"name": "node", "template": {"spec": {"template": {"metadata": {"annotations": {"example.com/network": "fast"}}}}}}]}}}}`

// reinvokeKueue gives a cluster, until the spec ends, a webhook that adds a runtime patch to each new
// job, and has Kueue's called again after it.
func reinvokeKueue(ctx context.Context, cluster *fleet.Cluster) {
	GinkgoHelper()
	site := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
		return admission.Patched("", jsonpatch.NewOperation("add", "/spec/runtimePatches/-", json.RawMessage(sitePatch)))
	})})
	DeferCleanup(site.Close)
	configuration := &admissionregistrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "fleet-kueue"}}
	before := kit.Get[admissionregistrationv1.MutatingWebhookConfiguration](ctx, cluster, configuration).Webhooks
	set := func(ctx context.Context, webhooks []admissionregistrationv1.MutatingWebhook, patches int) {
		kit.Edit(ctx, cluster, configuration, func(c *admissionregistrationv1.MutatingWebhookConfiguration) { c.Webhooks = webhooks })
		// The API server loads webhooks in the background. A probe needs a runtime for Kueue to take it.
		Eventually(func() ([]upstream.RuntimePatch, error) {
			probe := kit.Job(space.Name, "probe", kit.Runtime(trainerv1.TrainingRuntimeKind, "probe"))
			err := cluster.Client.Create(ctx, probe, client.DryRunAll)
			return probe.Spec.RuntimePatches, err
		}).Should(HaveLen(patches))
	}
	kit.Create(ctx, cluster, space.NewRuntime(ctx, "probe"))
	DeferCleanup(func(ctx SpecContext) { set(ctx, before, 1) })

	webhooks := slices.Clone(before)
	i := slices.IndexFunc(webhooks, func(w admissionregistrationv1.MutatingWebhook) bool { return w.Name == "mtrainjob.kb.io" })
	added := webhooks[i]
	added.Name, added.ClientConfig = "site.example.com", admissionregistrationv1.WebhookClientConfig{
		URL: &site.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw}),
	}
	webhooks[i].ReinvocationPolicy = new(admissionregistrationv1.IfNeededReinvocationPolicy)
	set(ctx, append(webhooks, added), 2)
}
