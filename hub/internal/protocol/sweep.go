package protocol

import (
	"slices"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// sweep deletes this hub's copies that the job, if any, does not name and never can.
func sweep(in Input, p Plan) Plan {
	for _, c := range in.Copies {
		if c.DeletionTimestamp != nil || c.Stale || !isStray(in, c) || deletionOf(in, c) != nil {
			continue
		}
		if step := guarded(in, c.Cluster, Delete{Copy: c}); step != nil {
			return p.take(step)
		}
	}
	return p
}

// isStray tells whether a copy is this hub's to delete. What it says of one version of a job holds
// for every later one.
func isStray(in Input, c Copy) bool {
	switch job, marks := in.Job, jobsync.MarksOf(c.TrainJob); {
	case in.Info.Recovery.Paused, !in.mayTake(c), job != nil && lifecycle.AwaitsAdoption(job):
		return false
	case isOrphan(job, c) && (marks.Hub != in.Info.Hub || slices.Contains(in.Info.Recovery.Unanswered, c.Cluster)):
		// An administrator decides.
		return false
	case job == nil:
		return true
	case lifecycle.IsPlaced(job) && job.Status.Placement.CopyUID == c.UID:
		state := lifecycle.Current(job)
		return state.Is(api.ConditionFailed, api.ReasonDeadlineExceeded) || state.Is(api.ConditionFailed, api.ReasonWorkerLost) ||
			state.Final() && in.worker(c.Cluster).Forced
	case job.UID != marks.Job:
		return true
	case lifecycle.IsPlaced(job):
		return marks.Attempt <= attemptOf(job.Status)
	default:
		return marks.Attempt < attemptOf(job.Status) || lifecycle.Finished(job)
	}
}

// isOrphan tells whether a copy may have run, for another job than this one, which may be nil.
func isOrphan(job *trainerv1.TrainJob, c Copy) bool {
	marks := jobsync.MarksOf(c.TrainJob)
	return marks.Hold != api.HoldDispatch && (job == nil ||
		job.UID != marks.Job && !lifecycle.AwaitsAdoption(job) && (!lifecycle.IsPlaced(job) || job.Status.Placement.CopyUID != c.UID))
}

// IsOrphan tells whether a copy is a run that the job of its name, which may be nil, does not account for.
func IsOrphan(job, jobCopy *trainerv1.TrainJob) bool {
	return jobCopy.DeletionTimestamp == nil && isOrphan(job, Copy{TrainJob: jobCopy})
}

func deletionOf(in Input, c Copy) *Outcome {
	return last(in, func(d Delete) bool { return d.Copy.UID == c.UID && d.Copy.Cluster == c.Cluster })
}
