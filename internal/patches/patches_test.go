package patches

import (
	"testing"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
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
