package lifecycle

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/yamltest"
)

func TestWhatAStatusSaysOfTheRun(t *testing.T) {
	for status, want := range map[string]string{
		`{}`:                        "",
		`{placement: {attempt: 2}}`: "",
		`{placement: {copyUID: u}}`: "placed movable",
		`{placement: {copyUID: u, started: true}}`:                         "placed",
		`{placement: {copyUID: u, started: true, fenceAfter: 1m}}`:         "placed movable",
		`{execution: {jobSetUID: u}}`:                                      "jobset",
		`{jobsStatus: [{name: init, active: 0}, {name: node, active: 1}]}`: "jobset node",
	} {
		job := yamltest.Parse[trainerv1.TrainJob](t, "status: "+status)
		var facts []string
		note := func(fact string, holds bool) {
			if holds {
				facts = append(facts, fact)
			}
		}
		note("placed", IsPlaced(job))
		note("movable", IsPlaced(job) && MayMove(job.Status.Placement))
		note("jobset", HadJobSet(job))
		note(ActiveJob(job))
		NewWithT(t).Expect(strings.Join(facts, " ")).To(Equal(want), status)
	}
}

func TestTheActiveWindowFollowsSuspension(t *testing.T) {
	g, job := NewWithT(t), yamltest.Parse[trainerv1.TrainJob](t, `spec: {activeDeadlineSeconds: 60}`)
	policy := PolicyOf(job, nil)
	overdueAt := func(d time.Duration) bool {
		UpdateTimes(job, ClockOf(IsSuspended(job), false), epoch.Add(d))
		return policy.Overdue(job, &Alarm{Now: epoch.Add(d)})
	}
	g.Expect([]bool{overdueAt(0), overdueAt(59 * time.Second)}).To(HaveEach(false))
	job.Spec.Suspend = new(true)
	g.Expect(overdueAt(time.Hour)).To(BeFalse())
	job.Spec.Suspend = nil
	Enter(job, ready, epoch)
	g.Expect(Current(job)).To(Equal(ready))
	HideWaitingAndRunning(job)
	g.Expect(Current(job)).To(BeZero())
	g.Expect([]bool{overdueAt(2 * time.Hour), overdueAt(2*time.Hour + time.Minute)}).To(HaveExactElements(false, true))

	Enter(job, policy.DeadlineExceeded(), epoch.Add(3*time.Hour))
	g.Expect(Current(job).Message).To(HaveSuffix("deadline of 1m0s, set by the job"))
	g.Expect(overdueAt(4 * time.Hour)).To(BeFalse())
	g.Expect(job.Status.CompletionTime.Time).To(Equal(epoch.Add(3 * time.Hour)))
}

func TestAnAlarmRingsAtItsEarliestTime(t *testing.T) {
	alarm := &Alarm{Now: epoch}
	alarm.In(time.Hour)
	alarm.In(time.Minute)
	alarm.By(time.Time{})
	alarm.By(epoch.Add(2 * time.Minute))
	NewWithT(t).Expect(alarm.Next()).To(Equal(epoch.Add(time.Minute)))
}
