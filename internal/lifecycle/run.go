package lifecycle

import (
	"k8s.io/utils/ptr"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// The limits of the schema on a progress report's metrics. Text is counted in characters.
const (
	MaxMetrics    = 256
	MaxMetricText = 64
)

// IsPlaced tells whether the hub has recorded a copy of the job.
func IsPlaced(job *trainerv1.TrainJob) bool {
	return job.Status.Placement != nil && job.Status.Placement.CopyUID != ""
}

// MayReschedule tells whether the attempt may restart elsewhere although it has run.
func MayReschedule(placed *trainerv1.Placement) bool { return placed.FenceAfter != nil }

// MayMove tells whether the attempt may be ended for another without a second run that nobody asked for.
func MayMove(placed *trainerv1.Placement) bool { return !placed.Started || MayReschedule(placed) }

// ExecutionOf returns what a worker has recorded about the job, which may be nothing.
func ExecutionOf(job *trainerv1.TrainJob) trainerv1.Execution {
	return ptr.Deref(job.Status.Execution, trainerv1.Execution{})
}

// HadJobSet also recognises a job that Trainer was running, which has counters but no record.
func HadJobSet(job *trainerv1.TrainJob) bool {
	return ExecutionOf(job).JobSetUID != "" || len(job.Status.JobsStatus) > 0
}

// ActiveJob names a replicated job that was active when the job was last heard of.
func ActiveJob(job *trainerv1.TrainJob) (name string, found bool) {
	for _, status := range job.Status.JobsStatus {
		if ptr.Deref(status.Active, 0) > 0 {
			return status.Name, true
		}
	}
	return "", false
}
