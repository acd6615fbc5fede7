package sync_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

func TestAMoveStopsRunningPodsOnlyWithTheUsersConsent(t *testing.T) {
	const move = api.HoldMovePrefix + "1"
	running := trainerv1.Execution{Scheduled: true}
	for name, c := range map[string]struct {
		marks     jobsync.Marks
		execution trainerv1.Execution
		want      bool
	}{
		"running":         {jobsync.Marks{Hold: move}, running, false},
		"never on a node": {jobsync.Marks{Hold: move}, trainerv1.Execution{}, true},
		"stuck":           {jobsync.Marks{Hold: move}, trainerv1.Execution{Scheduled: true, Stuck: "Rejected"}, true},
		"with reschedule": {jobsync.Marks{Hold: move, FenceAfter: time.Minute}, running, true},
		"asked for":       {jobsync.Marks{Hold: api.HoldRequestedMovePrefix + "1"}, running, true},
	} {
		NewWithT(t).Expect([]bool{c.marks.HeldForMove(), c.marks.MayStop(c.execution)}).To(HaveExactElements(true, c.want), name)
	}
	NewWithT(t).Expect(jobsync.Marks{Hold: api.HoldDispatch}.HeldForMove()).To(BeFalse())
}

func TestWithFenceLeavesItsArgumentAsItIs(t *testing.T) {
	g, jobCopy := NewWithT(t), jobsync.CopyOf(hubJob(), jobsync.Target{Hub: "hub", FenceAfter: time.Minute})
	g.Expect(jobsync.MarksOf(jobsync.WithFence(jobCopy, time.Hour)).FenceAfter).To(Equal(time.Hour))
	g.Expect(jobsync.WithFence(jobCopy, 0).Annotations).NotTo(HaveKey(api.AnnotationFenceAfter))
	g.Expect(jobsync.MarksOf(jobCopy).FenceAfter).To(Equal(time.Minute))
}
