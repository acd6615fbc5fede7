package charts_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// refusedFieldSpecs send what no type of ours can hold, as a client that does not ask for strict decoding.
func refusedFieldSpecs(withoutWebhooks func() client.Client) {
	job := func(spec string) string { return "{kind: TrainJob, spec: {runtimeRef: {name: torch}, " + spec + "}}" }
	patch := func(pod string) string {
		return job("runtimePatches: [{manager: me, trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: node, template: {spec: {template: {spec: {" + pod + "}}}}}]}}}}]")
	}
	runtime := func(spec string) string { return "{kind: TrainingRuntime, spec: {" + spec + "}}" }
	DescribeTable("refuses a field of another Trainer by name, with what to write", func(ctx SpecContext, text, field, advice string) {
		var object unstructured.Unstructured
		Expect(yaml.Unmarshal([]byte(text), &object)).To(Succeed())
		object.SetAPIVersion(trainerv1.GroupVersion.String())
		object.SetNamespace(open)
		object.SetName("other")
		Expect(withoutWebhooks().Create(ctx, &object)).To(And(refusal(field+": Invalid value"), refusal(advice)))
	},
		func(_, field, _ string) string { return field },
		Entry(nil, job("labels: {a: b}"), "spec.labels", "template.metadata.labels"),
		Entry(nil, job("annotations: {a: b}"), "spec.annotations", "template.metadata.annotations"),
		Entry(nil, job("podSpecOverrides: [{targetJobs: [{name: node}]}]"), "spec.podSpecOverrides", "spec.runtimePatches"),
		Entry(nil, job("podTemplateOverrides: [{spec: {}}]"), "spec.podTemplateOverrides", "spec.runtimePatches"),
		Entry(nil, job("trainer: {numProcPerNode: auto}"), "numProcPerNode", "leave it out"),
		Entry(nil, job("trainer: {resourceClaimsPerNode: [{name: gpu}]}"), "resourceClaimsPerNode", "runtime's pods"),
		Entry(nil, patch("schedulerName: volcano"), "schedulerName", "in the runtime"),
		Entry(nil, patch("resourceClaims: [{name: gpu}]"), "resourceClaims", "in the runtime"),
		Entry(nil, patch("priorityClassName: urgent"), "priorityClassName", api.AnnotationPriorityClass),
		Entry(nil, patch("containers: [{name: node, resources: {limits: {cpu: 1}}}]"), "resources", "resourcesPerNode"),
		Entry(nil, patch("volumes: [{name: v, emptyDir: {mode: 448}}]"), "emptyDir.mode", "Kubernetes 1.37"),
		Entry(nil, runtime("mlPolicy: {torch: {numProcPerNode: auto}}"), "torch.numProcPerNode", "spec.trainer.numProcPerNode"),
		Entry(nil, runtime("mlPolicy: {torch: {elasticPolicy: {minNodes: 1}}}"), "elasticPolicy", "mlPolicy.numNodes"),
		Entry(nil, runtime("scheduling: {gang: {}}"), "spec.scheduling", "podGroupPolicy"),
		Entry(nil, runtime("template: {spec: {activeDeadlineSeconds: 5}}"), "activeDeadlineSeconds", "runPolicy"),
	)
}
