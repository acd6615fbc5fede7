package protocol

import (
	"time"

	"github.com/trainyard-dev/trainyard/internal/curves"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// recordTime is how long after its result a job may be kept for the history to store it.
const recordTime = 30 * time.Second

// collect gives a finished job the progress report that was still on its way, and applies its TTL.
func collect(in Input, p Plan) Plan {
	if in.Job == nil || !lifecycle.Finished(in.Job) {
		return p
	}
	job := in.jobWith(p.Status)
	if lifecycle.RoleOf(job) == lifecycle.RoleOwn {
		lifecycle.UpdateTimes(job, in.clock(), in.Now)
		if lifecycle.IsPlaced(job) {
			if _, c := in.recorded(); c.TrainJob != nil {
				jobsync.FoldProgress(job, c.TrainJob)
				job.Status.MetricHistory = curves.Add(job.Status, p.Status.TrainerStatus, in.Now)
			}
		}
	}
	if p.Status = job.Status; in.Info.Policy.Expired(job, &p.alarm) && last[Collect](in) == nil &&
		!in.Info.Recovery.Paused && !lifecycle.AwaitsAdoption(job) {
		if in.Info.Unrecorded && !p.alarm.Passed(lifecycle.Result(job).LastTransitionTime.Add(recordTime)) {
			p.alarm.In(time.Second)
			return p
		}
		return p.take(Collect{})
	}
	return p
}
