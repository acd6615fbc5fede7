package render

import (
	"encoding/json"
	"math"
	"testing"

	. "github.com/onsi/gomega"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/scheme"
	"github.com/trainyard-dev/trainyard/test/seeds"
)

// FuzzRender builds whatever may be stored, which need not have passed admission.
func FuzzRender(f *testing.F) {
	seeds.JobsAndRuntimes(f)
	renderer, err := New(f.Context(), scheme.New(), nil)
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	f.Fuzz(func(t *testing.T, jobText, runtimeText []byte) {
		var job trainerv1.TrainJob
		var stored trainerv1.TrainingRuntime
		if json.Unmarshal(jobText, &job) != nil || json.Unmarshal(runtimeText, &stored) != nil {
			return
		}
		g, before := NewWithT(t), job.DeepCopy()
		objects, err := renderer.Render(t.Context(), &job, &stored)
		g.Expect(&job).To(Equal(before))
		if err != nil {
			g.Expect(lifecycle.StateAfter(err).Final()).To(BeTrue())
			return
		}
		g.Expect(job.Spec.Unreadable + stored.Spec.Unreadable).To(BeEmpty())
		g.Expect(jobsets.Main(&objects.JobSet.Spec)).NotTo(BeEmpty())
	})
}

func TestWhatWouldCostTooMuchIsNotBuilt(t *testing.T) {
	for want, steps := range map[string][]jobset.ReplicatedJob{
		"101 replicatedJobs": make([]jobset.ReplicatedJob, 101),
		"100000 pods":        {{Name: "node", Replicas: math.MaxInt32}},
	} {
		var stored trainerv1.TrainingRuntime
		stored.Spec.Template.Spec.ReplicatedJobs = steps
		NewWithT(t).Expect(checkLimits(&trainerv1.TrainJob{}, &stored)).To(MatchError(ContainSubstring(want)))
	}
}
