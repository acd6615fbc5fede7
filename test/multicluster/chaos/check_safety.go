package chaos

import (
	"fmt"
	"slices"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// checkWitness verifies that a job was served while a hostile tenant's objects were in place.
func (c *checker) checkWitness(job *life) {
	if !c.Witnesses.Has(job.uid) {
		return
	}
	if c.counts[Witnesses]++; first(job, finished) == nil {
		c.report(Stalled, fmt.Sprintf("%s ends with %+v", job, job.last().Object.(*trainerv1.TrainJob).Status.Conditions))
	}
}

// checkRestore verifies that a lost job came back with its clock. The other rules judge it as one
// job throughout, and so see a second run, a changed result or a deleted pod.
func (c *checker) checkRestore(job *life) {
	if !c.Lost.Has(job.uid) {
		return
	}
	back := slices.IndexFunc(job.events, func(e *Event) bool { return e.Object.GetUID() != job.uid })
	if back < 0 {
		c.report(NotRestored, fmt.Sprintf("%s never came back", job))
		return
	}
	c.counts[Restored]++
	started := job.events[back-1].Object.(*trainerv1.TrainJob).Status.StartTime
	if now := job.last().Object.(*trainerv1.TrainJob).Status.StartTime; started != nil && !started.Equal(now) {
		c.report(NotRestored, fmt.Sprintf("%s had started at %s, and now at %s", job, started, now))
	}
}
