package protocol

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/text"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// statusGrace is how long a backup tool is given to write a job's status after creating it.
const statusGrace = 30 * time.Second

func recovering(format string, args ...any) lifecycle.State {
	return lifecycle.Pending(api.ReasonRecovering, fmt.Sprintf(format, args...))
}

// adopt gives a restored job its run back, or lets it start once it is known to have none.
func adopt(in Input, p Plan) Plan {
	silent, run := in.unanswered(), runOf(in)
	// Only a copy that was fenced can have a successor.
	if run.TrainJob != nil && (len(silent) == 0 || !lifecycle.ExecutionOf(run.TrainJob).Fenced) {
		return adoptCopy(in, p, run)
	}
	foreign := slices.IndexFunc(in.Copies, func(c Copy) bool { return !in.mayTake(c) })
	// A cluster that connects without a copy of this name brings no event.
	p.alarm.In(obstacleRecheck)
	switch {
	case len(silent) > 0:
		return p.settle(recovering("the job was restored from a backup, and may be running on %s, which has not answered; "+
			"an administrator can see why with kubectl trainyard recovery, or go on with recovery finish --without CLUSTER", text.List(silent, 5)))
	case foreign >= 0:
		c := in.Copies[foreign]
		return p.settle(recovering("the job was restored from a backup, and %s has a run of this name from another hub; "+
			"an administrator can take it with kubectl trainyard recovery take-over %s", c.Cluster, text.Line(c.Labels[api.LabelHub], 63)))
	case lifecycle.Finished(in.Job):
	case len(in.Workers) == 0:
		return p.settle(recovering("the job was restored from a backup, and no WorkerCluster is registered yet to ask for its run"))
	case lifecycle.IsPlaced(in.Job):
		if p = failIfGone(in, p); p.settled {
			return p
		}
	case in.Job.Labels[api.LabelRestoreName] != "" && !p.alarm.Passed(in.Job.CreationTimestamp.Add(statusGrace)):
		return p.settle(recovering("the job was restored from a backup and has no run; it starts unless its status is restored within %s", statusGrace))
	}
	p.Status.AdoptedUID = in.Job.UID
	return p
}

// unanswered names the clusters that may have a run of the job which the hub cannot see or take.
func (in Input) unanswered() (names []string) {
	for _, w := range in.Workers {
		if !w.Reachable || w.TakingOver {
			names = append(names, w.Name)
		}
	}
	if lifecycle.IsPlaced(in.Job) && !lifecycle.Finished(in.Job) {
		if w, _ := in.recorded(); w.removed {
			names = append(names, w.Name)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(in.Info.Recovery.Unanswered, name) })
}

// runOf returns the latest copy that was released for the job before its restore. A copy from
// since that restore is the run of a job that was deleted and created again.
func runOf(in Input) (run Copy) {
	for _, c := range in.Copies {
		marks := jobsync.MarksOf(c.TrainJob)
		named := lifecycle.IsPlaced(in.Job) && in.Job.Status.Placement.CopyUID == c.UID
		// A copy that another restore has marked no longer shows the UID that the backup knows.
		was := in.Job.Status.AdoptedUID
		same := named || was == "" || marks.Job == was || lifecycle.Restored(c.TrainJob)
		earlier := marks.Job == in.Job.UID || same && !lifecycle.SameRestore(c.TrainJob, in.Job)
		recorded := marks.Hold != api.HoldDispatch || named
		if in.mayTake(c) && earlier && recorded && isCurrent(in, c) && (run.TrainJob == nil || marks.Attempt > jobsync.MarksOf(run.TrainJob).Attempt) {
			run = c
		}
	}
	return run
}

// adoptCopy marks the copy as the restored job's, and then records it.
func adoptCopy(in Input, p Plan, c Copy) Plan {
	if p = mark(in, p, c); p.settled {
		return p
	}
	if !lifecycle.IsPlaced(in.Job) || in.Job.Status.Placement.CopyUID != c.UID {
		p = recordCopy(in, p, c)
	}
	// The clocks go on from what the copy knows, if the job's status did not say.
	job := in.jobWith(*p.Status.DeepCopy())
	if started := startOf(c.TrainJob); !lifecycle.IsPlaced(in.Job) && job.Status.StartTime != nil && started != nil && started.Before(job.Status.StartTime) {
		job.Status.StartTime = started
	}
	if result := lifecycle.Result(c.TrainJob); result != nil && result.Reason != api.ReasonJobSetDeleted && result.LastTransitionTime.Time.Before(in.Now) && !lifecycle.Finished(job) {
		fold(in, job, c)
		job.Status.Placement.Move, job.Status.Placement.Started = nil, lifecycle.ExecutionOf(c.TrainJob).Scheduled
		lifecycle.Enter(job, jobsync.On(c.Cluster, lifecycle.Current(c.TrainJob)), result.LastTransitionTime.Time)
	}
	p.Status = job.Status
	p.Status.AdoptedUID = in.Job.UID
	return p
}

// startOf returns when a copy was last resumed, or else when it started.
func startOf(jobCopy *trainerv1.TrainJob) *metav1.Time {
	if resumed := meta.FindStatusCondition(jobCopy.Status.Conditions, api.ConditionSuspended); resumed != nil {
		return &resumed.LastTransitionTime
	}
	return jobCopy.Status.StartTime
}

// mark settles the plan until the copy has the marks of this hub and job.
func mark(in Input, p Plan, c Copy) Plan {
	switch marks, patched := jobsync.MarksOf(c.TrainJob), last[Patch](in); {
	case marks.Hub == in.Info.Hub && marks.Job == in.Job.UID:
		return p
	case patched == nil:
		return p.take(guarded(in, c.Cluster, Patch{From: c, To: jobsync.Claimed(in.Job, c.TrainJob, in.Info.Hub)}))
	case refused(patched):
		p.state = jobsync.On(c.Cluster, lifecycle.Pending(api.ReasonResourcesCreationFailed, lifecycle.StateAfter(patched.Err).Message))
	}
	p.alarm.In(obstacleRecheck)
	return p.take(nil)
}

// own keeps the hub off a recorded copy that is another hub's, and marks one that a restored job
// went on without.
func own(in Input, p Plan) Plan {
	switch w, c := in.recorded(); {
	case w.NotReady == api.ReasonSuperseded, c.TrainJob != nil && !in.mayTake(c) && !w.TakingOver:
		return p.settle(lifecycle.Pending(api.ReasonSuperseded, fmt.Sprintf("another hub has taken over the job's run on %s; follow it there", w.Name)))
	case c.TrainJob == nil || c.Stale:
		return p
	case !in.mayTake(c):
		return p.settle(recovering("the job's run on %s is still the earlier hub's; see kubectl trainyard recovery", w.Name))
	default:
		return mark(in, p, c)
	}
}
