package sync

import (
	"regexp"
	"slices"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// The limits of the TrainJob's schema. A worker that passed them could block every status write.
const (
	maxJobsStatus = 100
	maxJobName    = 253
)

var validReason = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,127}$`)

// On returns the state with the cluster named in its message.
func On(cluster string, state lifecycle.State) lifecycle.State {
	if !validReason.MatchString(state.Reason) {
		state.Reason = "Unknown"
	}
	state.Message = "on " + cluster + ": " + state.Message
	return state
}

// StateOf returns the state of an unsuspended job whose copy is on this cluster.
func StateOf(jobCopy *trainerv1.TrainJob, cluster string) lifecycle.State {
	state := lifecycle.Current(jobCopy)
	switch {
	case state.Is(api.ConditionSuspended, api.ReasonWaitingForQuota):
		state.Type = api.ConditionPending
	case state.Type == api.ConditionSuspended && lifecycle.IsSuspended(jobCopy) && !showsHold(jobCopy):
		// Someone on the worker stopped it, and the message says how to undo that.
		state = lifecycle.Pending(api.ReasonStarting, state.Message)
	case state.Type == api.ConditionSuspended, state.Type == "":
		state = queueing.FirstState(jobCopy)
	}
	return On(cluster, state)
}

// HeldMessage is the message of a copy that the hub holds.
const HeldMessage = "held by the hub"

// showsHold tells whether the copy's status describes a hold, even one that has just been lifted.
// A worker from before status.execution.held says so only in its message.
func showsHold(jobCopy *trainerv1.TrainJob) bool {
	return lifecycle.ExecutionOf(jobCopy).Held || lifecycle.Current(jobCopy).Message == HeldMessage
}

// FoldDetails gives the job the copy's counters and progress.
func FoldDetails(job, jobCopy *trainerv1.TrainJob) {
	FoldCounters(job, jobCopy.Status.JobsStatus)
	FoldProgress(job, jobCopy)
}

// FoldCounters gives the job a worker's counters, bounded.
func FoldCounters(job *trainerv1.TrainJob, statuses []upstream.JobStatus) {
	counter := func(n *int32) *int32 { return new(max(ptr.Deref(n, 0), 0)) }
	var folded []upstream.JobStatus
	for _, s := range statuses[:min(len(statuses), maxJobsStatus)] {
		name := text.Line(s.Name, maxJobName)
		if name != "" && !slices.ContainsFunc(folded, func(f upstream.JobStatus) bool { return f.Name == name }) {
			folded = append(folded, upstream.JobStatus{
				Name: name, Ready: counter(s.Ready), Succeeded: counter(s.Succeeded), Failed: counter(s.Failed),
				Active: counter(s.Active), Suspended: counter(s.Suspended),
			})
		}
	}
	job.Status.JobsStatus = folded
}

// FoldProgress gives the job the copy's last progress report, bounded.
func FoldProgress(job, jobCopy *trainerv1.TrainJob) {
	reported := jobCopy.Status.TrainerStatus
	if reported == nil || reported.LastUpdatedTime.IsZero() {
		return
	}
	folded := &upstream.TrainerStatus{LastUpdatedTime: reported.LastUpdatedTime}
	if percent := reported.ProgressPercentage; percent != nil {
		folded.ProgressPercentage = new(min(max(*percent, 0), 100))
	}
	if seconds := reported.EstimatedRemainingSeconds; seconds != nil {
		folded.EstimatedRemainingSeconds = new(max(*seconds, 0))
	}
	for _, metric := range reported.Metrics[:min(len(reported.Metrics), lifecycle.MaxMetrics)] {
		if metric.Name != "" && metric.Value != "" {
			folded.Metrics = append(folded.Metrics, upstream.Metric{Name: metricText(metric.Name), Value: metricText(metric.Value)})
		}
	}
	job.Status.TrainerStatus = folded
}

// metricText cuts by characters, as the schema counts them.
func metricText(s string) string {
	characters := []rune(text.Line(s, 4*lifecycle.MaxMetricText))
	return string(characters[:min(len(characters), lifecycle.MaxMetricText)])
}
