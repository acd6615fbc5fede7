package chaos

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// run is a JobSet of which a pod got a node.
type run struct {
	jobCopy *life
	pods    []*life
}

func runsOf(job *life) (runs []run) {
	for _, set := range below[*jobset.JobSet](job) {
		pods := slices.DeleteFunc(below[*corev1.Pod](set), func(pod *life) bool {
			from, _ := onNode(pod)
			return from == nil
		})
		if len(pods) > 0 {
			runs = append(runs, run{set.parent, pods})
		}
	}
	return runs
}

// checkOneRun verifies that a job never runs in two places, and never again unasked.
func (c *checker) checkOneRun(job *life) {
	runs := runsOf(job)
	c.counts[Runs] += len(runs)
	if len(runs) > 1 {
		c.counts[Reruns] += len(runs) - 1
	}
	for _, jobCopy := range below[*trainerv1.TrainJob](job) {
		c.countCopy(job, jobCopy)
	}
	reschedule := job.events[0].Object.GetAnnotations()[api.AnnotationReschedule] == "true"
	asked := func(r run) bool {
		reason := departure(job, r.jobCopy)
		return reschedule && asksForRerun(reason) || reason == api.MoveRequested && c.Moved.Has(job.uid)
	}
	for i, a := range runs {
		if len(a.pods) > 1 && a.pods[1].events[0].Before(a.pods[0].deletion()) {
			c.counts[Gangs]++
		}
		c.counts[Admissions] += min(len(below[*kueue.Workload](a.jobCopy)), 1)
		if recorded := recording(job, a.jobCopy); a.pods[0].events[0].Before(recorded) {
			c.report(UnrecordedRun, fmt.Sprintf("%s: %s; recorded: %s", job, span(a.pods[0]), recorded))
		}
		for _, b := range runs[:i] {
			if evidence := overlap(a, b); evidence != "" {
				c.report(TwoPlaces, fmt.Sprintf("%s: %s", job, evidence))
			} else if !asked(a) && !asked(b) {
				c.report(RanAgain, fmt.Sprintf("%s: %s, and %s", job, span(a.pods[0]), span(b.pods[0])))
			}
		}
	}
}

// asksForRerun is true of the causes that this run gives a started job to move. Nothing here
// deletes a copy or a JobSet.
func asksForRerun(reason string) bool {
	return reason == api.MoveWorkerLost || reason == api.MoveFenced || reason == api.MoveDrain || reason == api.MoveWaitingForQuota
}

func overlap(a, b run) string {
	for _, one := range a.pods {
		for _, other := range b.pods {
			oneFrom, oneUntil := onNode(one)
			otherFrom, otherUntil := onNode(other)
			if oneFrom.Before(otherUntil) && otherFrom.Before(oneUntil) {
				return span(one) + ", and " + span(other)
			}
		}
	}
	return ""
}

func (c *checker) countCopy(job, jobCopy *life) {
	if recording(job, jobCopy) == nil {
		c.counts[Strays]++
	}
	if first(jobCopy, func(j *trainerv1.TrainJob) bool { return j.Status.Execution != nil && j.Status.Execution.Fenced }) != nil {
		c.counts[Fences]++
	}
	if reason := departure(job, jobCopy); reason != "" {
		c.counts[Moves(reason)]++
	}
}
