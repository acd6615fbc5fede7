package sync

import (
	"slices"
	"time"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/text"
	"github.com/trainyard-dev/trainyard/internal/usage"
)

// FoldAttempt gives a placed job the usage of its copy, once a pod of that has had a node.
func FoldAttempt(job, jobCopy *trainerv1.TrainJob, now time.Time) {
	if !lifecycle.ExecutionOf(jobCopy).Scheduled {
		return
	}
	placed := job.Status.Placement
	attempts := slices.DeleteFunc(slices.Clone(job.Status.Attempts), func(a trainerv1.Attempt) bool { return a.CopyUID == placed.CopyUID })
	for i := range attempts {
		// A backup may have caught an earlier attempt as it ran.
		attempts[i].Usage = usage.Closed(attempts[i].Usage, now)
	}
	// The first attempt names the job in the history, and so stays.
	if len(attempts) >= trainerv1.MaxAttempts {
		dropped := attempts[1]
		attempts = slices.Delete(attempts, 1, 2)
		heir := &attempts[max(0, slices.IndexFunc(attempts, func(a trainerv1.Attempt) bool { return a.ClusterID == dropped.ClusterID }))]
		spans := slices.Concat(heir.Usage, dropped.Usage)
		slices.SortStableFunc(spans, func(a, b trainerv1.Usage) int { return a.Start.Compare(b.Start.Time) })
		heir.Usage = usage.Merged(spans)
	}
	job.Status.Attempts = append(attempts, trainerv1.Attempt{
		Number: placed.Attempt, Cluster: placed.Cluster, ClusterID: placed.ClusterID, CopyUID: placed.CopyUID, Usage: usage.Bounded(jobCopy.Status.Usage),
	})
}

// FoldFailure gives the job a failure that comes from its worker, bounded. Nil changes nothing.
func FoldFailure(job *trainerv1.TrainJob, reported *trainerv1.PodFailure, hideOutput bool) {
	if reported == nil || reported.Time.IsZero() {
		return
	}
	failure := *reported
	failure.Message, failure.Output = text.Line(failure.Message, lifecycle.MaxMessage), text.Tail(failure.Output, trainerv1.MaxOutput)
	for _, name := range []*string{&failure.Pod, &failure.Container, &failure.Node} {
		*name = text.Line(*name, maxJobName)
	}
	if hideOutput {
		failure.Output = ""
	}
	job.Status.LastFailure = &failure
}
