package jobs

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// Running JobSets carry these digests. If this test fails, an upgrade would restart their jobs:
// keep the values, and change the code.
func TestPatchesDigestNeverChanges(t *testing.T) {
	g, job := NewWithT(t), &trainerv1.TrainJob{}
	g.Expect(patchesDigest(job)).To(Equal("e3b0c44298fc1c14"))
	g.Expect(yaml.UnmarshalStrict([]byte(`
- manager: example.com/user
  trainingRuntimeSpec: {template: {spec: {replicatedJobs: [{name: node, template: {spec: {template: {spec: {nodeSelector: {pool: a}}}}}}]}}}
- manager: kueue.x-k8s.io/manager
  trainingRuntimeSpec: {template: {spec: {}}}`), &job.Spec.RuntimePatches)).To(Succeed())
	g.Expect(patchesDigest(job)).To(Equal("5972071451a4a328"))

	job.Spec.RuntimePatches[0].Time = &metav1.Time{Time: epoch}
	g.Expect(patchesDigest(job)).To(Equal("5972071451a4a328"), "a patch's time says nothing about the pods")
}

func TestMutableChanges(t *testing.T) {
	g, set, rendered := NewWithT(t), newJobSet(), newJobSet()
	podTemplate(rendered, "node").Spec.ServiceAccountName = "immutable"
	g.Expect(mutableChanges(set, rendered, "d")).To(HaveLen(2), "only the JobSet's own metadata")

	podTemplate(set, "node").Spec.NodeSelector = map[string]string{"flavor": "old"}
	const pod = "/spec/replicatedJobs/0/template/spec/template"
	g.Expect(json.Marshal(mutableChanges(set, rendered, "d"))).To(MatchJSON(`[
		{"op": "add", "path": "/metadata/labels", "value": {}},
		{"op": "add", "path": "/metadata/annotations", "value": {"trainyard.dev/patches-digest": "d"}},
		{"op": "add", "path": "` + pod + `/metadata", "value": {"annotations": {"trainyard.dev/patches-digest": "d"}}},
		{"op": "add", "path": "` + pod + `/spec/nodeSelector", "value": {}},
		{"op": "add", "path": "` + pod + `/spec/tolerations", "value": []},
		{"op": "add", "path": "` + pod + `/spec/schedulingGates", "value": []}]`))
}
