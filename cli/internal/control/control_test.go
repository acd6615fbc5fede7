package control

import (
	"testing"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
)

func TestQueuedHere(t *testing.T) {
	queue := map[string]string{kueueconstants.QueueLabel: "research"}
	seen := []upstream.RuntimePatch{{Manager: patches.KueueManager}}
	for name, c := range map[string]struct {
		labels  map[string]string
		patches []upstream.RuntimePatch
		state   lifecycle.State
		want    bool
	}{
		"a queue for the worker's Kueue":   {labels: queue},
		"Kueue saw it, but has no queue":   {patches: seen},
		"queued on the hub":                {labels: queue, patches: seen, want: true},
		"managed without naming any queue": {patches: seen, state: lifecycle.Suspended(api.ReasonWaitingForQuota, ""), want: true},
	} {
		job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Labels: c.labels}}
		job.Spec.RuntimePatches = c.patches
		lifecycle.Enter(job, c.state, time.Now())
		NewWithT(t).Expect(queuedHere(job)).To(Equal(c.want), name)
	}
}

func TestPlanDrain(t *testing.T) {
	jobs := make([]trainerv1.TrainJob, 4)
	for i, placement := range []trainerv1.Placement{{}, {Started: true}, {Started: true, FenceAfter: &metav1.Duration{}}, {}} {
		jobs[i].Status.Placement = &placement
	}
	lifecycle.Enter(&jobs[3], lifecycle.Failed("FailedJobs", ""), time.Now())
	NewWithT(t).Expect(planDrain("east", jobs)).To(And(HaveField("Finished", 1),
		HaveField("Jobs", HaveExactElements(HaveField("Moves", true), HaveField("Moves", false), HaveField("Moves", true)))))
}
