package protocol

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// record makes a copy that exists the one that may run, or raises the attempt past it.
func record(in Input, p Plan) Plan {
	if !slices.ContainsFunc(in.Copies, in.isLeftover) {
		p.Memory.leftoverSince = time.Time{}
	} else if p.Memory.leftoverSince.IsZero() {
		p.Memory.leftoverSince = in.Now
	}
	var found Copy
	var best int
	for _, c := range in.Copies {
		if claim := claimOf(in, c); claim > best {
			found, best = c, claim
		}
	}
	if found.TrainJob == nil {
		return p
	}
	switch why := whyNotPlaced(in, p.Status, &p.alarm); {
	case best == claimReleased, best == claimHeld && why.Type == "":
		return recordCopy(in, p, found).settle(jobsync.On(found.Cluster, queueing.FirstState(found.TrainJob)))
	case why.Type == api.ConditionSuspended, why.Reason == api.ReasonNameInUse,
		why.Type == "" && in.worker(found.Cluster).NotReady != api.ReasonConnecting:
		return raiseAttempt(p).settle(why)
	}
	return p
}

// Claims of a copy to be recorded, weakest first.
const (
	claimNone = iota
	// claimStranded is that of a held copy on a cluster that takes no jobs.
	claimStranded
	claimHeld
	// claimReleased is that of a copy that was recorded once, in a status that the hub has since lost.
	claimReleased
)

// maxLostAttempts is more than a hub can have lost the record of. A copy that claims more is false.
const maxLostAttempts = 10000

// isCurrent tells whether a copy is live, and of the job's attempt or a later one.
func isCurrent(in Input, c Copy) bool {
	ahead := jobsync.MarksOf(c.TrainJob).Attempt - attemptOf(in.Job.Status)
	return ahead >= 0 && ahead <= maxLostAttempts && c.DeletionTimestamp == nil
}

// isLeftover tells whether a copy is of an attempt that is over, and may still have pods.
func (in Input) isLeftover(c Copy) bool {
	marks := jobsync.MarksOf(c.TrainJob)
	return marks.Job == in.Job.UID && marks.Hold != api.HoldDispatch && claimOf(in, c) == claimNone && !in.ignores(c)
}

func claimOf(in Input, c Copy) int {
	switch marks := jobsync.MarksOf(c.TrainJob); {
	case marks.Hub != in.Info.Hub || marks.Job != in.Job.UID || !isCurrent(in, c) || in.ignores(c):
		return claimNone
	case marks.Hold != api.HoldDispatch:
		return claimReleased
	case in.worker(c.Cluster).takesJobs():
		return claimHeld
	}
	return claimStranded
}

func recordCopy(in Input, p Plan, chosen Copy) Plan {
	marks := jobsync.MarksOf(chosen.TrainJob)
	placed := &trainerv1.Placement{
		Cluster: chosen.Cluster, ClusterID: in.worker(chosen.Cluster).ID, Attempt: marks.Attempt, CopyUID: chosen.UID,
		Time: lifecycle.Stamp(in.Now), Departures: departuresOf(p.Status),
	}
	if marks.FenceAfter > 0 {
		placed.FenceAfter, placed.GracePeriod = &metav1.Duration{Duration: marks.FenceAfter}, &metav1.Duration{Duration: in.Info.GracePeriod}
	}
	p.Status.Placement = placed
	return p
}

// raiseAttempt makes sure that no copy that exists or is on its way can ever be recorded.
func raiseAttempt(p Plan) Plan {
	p.Status.Placement = &trainerv1.Placement{Attempt: attemptOf(p.Status) + 1, Departures: departuresOf(p.Status)}
	return p
}

var firstPlacement = &trainerv1.Placement{Attempt: 1}

// attemptOf returns the attempt that is recorded, or else the one that a new copy would be for.
func attemptOf(status trainerv1.TrainJobStatus) int32 {
	return cmp.Or(status.Placement, firstPlacement).Attempt
}

func departuresOf(status trainerv1.TrainJobStatus) []trainerv1.Departure {
	return cmp.Or(status.Placement, firstPlacement).Departures
}
