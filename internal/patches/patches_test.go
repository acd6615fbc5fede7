package patches

import (
	"testing"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/yamltest"
)

func jobWith(managers ...string) *trainerv1.TrainJob {
	job := &trainerv1.TrainJob{}
	for _, manager := range managers {
		job.Spec.RuntimePatches = append(job.Spec.RuntimePatches, upstream.RuntimePatch{Manager: manager})
	}
	return job
}

func TestUserPatchesLeavesTheJobAsItIs(t *testing.T) {
	g, job := NewWithT(t), jobWith("first", KueueManager, "last")
	g.Expect(UserPatches(job)).To(Equal(jobWith("first", "last").Spec.RuntimePatches))
	g.Expect(job).To(Equal(jobWith("first", KueueManager, "last")))
}

func TestSameIgnoresOnlyTheTime(t *testing.T) {
	for name, c := range map[string]struct {
		other upstream.RuntimePatch
		want  bool
	}{
		"another time":    {upstream.RuntimePatch{Manager: "a", Time: new(metav1.Unix(1, 0))}, true},
		"another manager": {upstream.RuntimePatch{Manager: "b"}, false},
		"another content": {upstream.RuntimePatch{Manager: "a", TrainingRuntimeSpec: &upstream.TrainingRuntimeSpecPatch{}}, false},
	} {
		NewWithT(t).Expect(Same(jobWith("a").Spec.RuntimePatches, []upstream.RuntimePatch{c.other})).To(Equal(c.want), name)
	}
}

func TestPartsAndConfigMapsReadPatchesOfAnyDepth(t *testing.T) {
	g, job := NewWithT(t), &trainerv1.TrainJob{}
	job.Spec.RuntimePatches = *yamltest.Parse[[]upstream.RuntimePatch](t, `
- manager: empty
- manager: full
  trainingRuntimeSpec: {template: {spec: {replicatedJobs: [
    {name: bare},
    {name: node, template: {metadata: {labels: {a: b}}, spec: {template: {spec: {volumes: [
      {name: secret, secret: {secretName: token}},
      {name: alone, configMap: {name: one}},
      {name: projected, projected: {sources: [{secret: {name: token}}, {configMap: {name: two}}]}}]}}}}}]}}}
`)
	g.Expect(Parts(job.Spec.RuntimePatches[0])).To(BeEmpty())
	g.Expect(Parts(job.Spec.RuntimePatches[1])).To(HaveExactElements(
		Part{Name: "bare", Pod: &upstream.PodSpecPatch{}},
		And(HaveField("Name", "node"), HaveField("Pod.Volumes", HaveLen(3))),
	))
	g.Expect(ConfigMaps(job)).To(HaveExactElements("one", "two"))
}

// Running jobs carry this value, so no release may change it.
func TestDigestIsTheStoredOne(t *testing.T) {
	patches := *yamltest.Parse[[]upstream.RuntimePatch](t, `[{manager: a, time: "2026-01-01T00:00:00Z", trainingRuntimeSpec: {template: {metadata: {labels: {a: b}}}}}, {manager: b}]`)
	NewWithT(t).Expect(Digest(patches...)).To(Equal("408af592ad3c8b51"))
}

func TestIndex(t *testing.T) {
	for manager, want := range map[string]int{"first": 0, "last": 1, "absent": -1} {
		NewWithT(t).Expect(Index(jobWith("first", "last").Spec.RuntimePatches, manager)).To(Equal(want), manager)
	}
}
