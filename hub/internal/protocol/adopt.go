package protocol

import (
	"fmt"
	"maps"
	"time"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/text"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// statusGrace is how long a backup tool is given to write a job's status after creating it.
const statusGrace = 30 * time.Second

// awaitsAdoption tells whether the job came from a backup, with a new UID, and may have a run that
// the hub has yet to find.
func awaitsAdoption(job *trainerv1.TrainJob) bool {
	return job.Labels[api.LabelRestoreName] != "" && job.Status.AdoptedUID != job.UID && lifecycle.RoleOf(job) == lifecycle.RoleOwn
}

// adopt gives a restored job its run back, or lets it start once it is known to have none.
func adopt(in Input, p Plan) Plan {
	var silent []string
	for _, w := range in.Workers {
		if !w.Reachable {
			silent = append(silent, w.Name)
		}
	}
	switch run := runOf(in); {
	// Only a copy that was fenced can have a successor.
	case run.TrainJob != nil && (len(silent) == 0 || !lifecycle.ExecutionOf(run.TrainJob).Fenced):
		return adoptCopy(in, p, run)
	case len(silent) > 0:
		// A cluster that connects without a copy of this name brings no event.
		p.alarm.In(lifecycle.LongestBackoff)
		return p.settle(lifecycle.Pending(api.ReasonWaitingForCluster, fmt.Sprintf(
			"the job was restored from a backup, and may be running on %s, which the hub cannot reach; to start it anyway, remove its label %s",
			text.List(silent, 5), api.LabelRestoreName)))
	case len(in.Workers) == 0:
		p.alarm.In(lifecycle.LongestBackoff)
		return p.settle(lifecycle.Pending(api.ReasonWaitingForCluster, "the job was restored from a backup, and no WorkerCluster is registered yet to ask for its run"))
	case p.Status.Placement == nil && !lifecycle.Finished(in.Job) && !p.alarm.Passed(in.Job.CreationTimestamp.Add(statusGrace)):
		return p.settle(lifecycle.Pending(api.ReasonWaitingForCluster, fmt.Sprintf(
			"the job was restored from a backup and has no run; it starts unless its status is restored within %s", statusGrace)))
	}
	p.Status.AdoptedUID = in.Job.UID
	return p
}

// runOf returns the latest copy that was released for the job before its restore. A copy from
// since that restore is the run of a job that was deleted and created again.
func runOf(in Input) (run Copy) {
	for _, c := range in.Copies {
		marks := jobsync.MarksOf(c.TrainJob)
		earlier := marks.Job == in.Job.UID || c.Labels[api.LabelRestoreName] != in.Job.Labels[api.LabelRestoreName]
		recorded := marks.Hold != api.HoldDispatch || lifecycle.IsPlaced(in.Job) && in.Job.Status.Placement.CopyUID == c.UID
		if marks.Hub == in.Info.Hub && earlier && recorded && marks.Attempt >= attemptOf(in.Job.Status) && c.DeletionTimestamp == nil &&
			(run.TrainJob == nil || marks.Attempt > jobsync.MarksOf(run.TrainJob).Attempt) {
			run = c
		}
	}
	return run
}

// adoptCopy marks the copy as the restored job's, and then records it.
func adoptCopy(in Input, p Plan, c Copy) Plan {
	if jobsync.MarksOf(c.TrainJob).Job != in.Job.UID {
		if patched := last[Patch](in); patched != nil {
			p.alarm.In(obstacleRecheck)
			if refused(patched) {
				return p.settle(jobsync.On(c.Cluster, lifecycle.Pending(api.ReasonResourcesCreationFailed, lifecycle.StateAfter(patched.Err).Message)))
			}
			return p
		}
		marked := *c.TrainJob
		marked.Labels, marked.Annotations = maps.Clone(c.Labels), maps.Clone(c.Annotations)
		marked.Labels[api.LabelRestoreName], marked.Annotations[api.AnnotationJobUID] = in.Job.Labels[api.LabelRestoreName], string(in.Job.UID)
		return p.take(guarded(in, c.Cluster, Patch{From: c, To: &marked}))
	}
	if !lifecycle.IsPlaced(in.Job) || in.Job.Status.Placement.CopyUID != c.UID {
		p = recordCopy(in, p, c)
	}
	if started := c.Status.StartTime; p.Status.StartTime != nil && started != nil && started.Before(p.Status.StartTime) {
		p.Status.StartTime = started
	}
	p.Status.AdoptedUID = in.Job.UID
	return p
}
