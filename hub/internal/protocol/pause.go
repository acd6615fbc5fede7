package protocol

import (
	"fmt"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

var paused = recovering("the hub is in recovery, and starts and stops nothing until an administrator runs kubectl trainyard recovery finish")

// pause takes the place of every later stage while the hub is in recovery. The job's record may be
// older than its run.
func pause(in Input, p Plan) Plan {
	if !in.Info.Recovery.Paused {
		return p
	}
	for _, c := range in.Copies {
		if claimOf(in, c) == claimReleased && jobsync.MarksOf(c.TrainJob).Attempt > attemptOf(p.Status) {
			return recordCopy(in, p, c)
		}
	}
	w, c := in.recorded()
	switch {
	case c.TrainJob == nil && len(in.unanswered()) == 0:
		if p = failIfGone(in, p); p.settled {
			return p
		}
	case c.TrainJob == nil:
		p.alarm.In(obstacleRecheck)
	case jobsync.MarksOf(c.TrainJob).Hold == "" && !in.suspended() && !lifecycle.ExecutionOf(c.TrainJob).Fenced && !lifecycle.Finished(c.TrainJob):
		return p.settle(stateOfCopy(in, &p.alarm))
	}
	return p.settle(jobsync.On(w.Name, paused))
}

// failIfGone ends a job whose run went while the hub had lost track. It may have finished, so even
// a job that may be rescheduled does not run again.
func failIfGone(in Input, p Plan) Plan {
	w, c := in.recorded()
	placed := p.Status.Placement
	switch read := last[ReadLive](in); {
	case c.TrainJob != nil && c.DeletionTimestamp == nil, !w.Reachable, placed.Move != nil && placed.Move.Confirmed:
		return p
	case read == nil:
		return p.take(ReadLive{w.Name, placed.CopyUID})
	case read.Err != nil:
		return p.take(nil)
	}
	return p.settle(lifecycle.Failed(api.ReasonWorkerCopyDeleted, fmt.Sprintf(
		"the job's run on %s ended and was removed after the backup, so its result is not known; submit the job again to rerun it", w.Name)))
}
