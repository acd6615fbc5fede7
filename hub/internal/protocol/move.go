package protocol

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/text"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

const (
	maxDepartures  = 8
	maxMoveMessage = 400
	// noticeTime is how long a worker is given to notice a dependency that the hub has just written.
	noticeTime = 5 * time.Second
	// moveTime is how long a move may take, beyond its pods' grace period, before it gives up its room.
	moveTime = 30 * time.Second
)

// move takes a job off a cluster that still answers: intend, hold, confirm, delete. Each is on
// record before the next.
func move(in Input, p Plan) Plan {
	w, c := in.recorded()
	placed := p.Status.Placement
	if placed.Move == nil {
		return considerMove(in, p)
	}
	intent, execution := *placed.Move, lifecycle.ExecutionOf(c.TrainJob)
	stopped := jobsync.MarksOf(c.TrainJob).Hold == intent.Token && execution.StoppedFor == intent.Token
	confirmed := stopped || intent.Confirmed && lifecycle.MayReschedule(placed)
	p.state = moving(placed, intent)
	switch {
	case c.DeletionTimestamp != nil:
		return p.take(nil)
	case !lifecycle.MayMove(placed), intent.Reason == api.MoveDrain && !w.Draining && !intent.Confirmed && !execution.Fenced:
		p.state = stateOfCopy(in, &p.alarm)
		return p.withPlacement(func(placed *trainerv1.Placement) { placed.Move = nil })
	case confirmed != intent.Confirmed:
		intent.Confirmed = confirmed
		return p.withPlacement(func(placed *trainerv1.Placement) { placed.Move = &intent })
	case confirmed && deletionOf(in, c) == nil:
		return p.take(guarded(in, w.Name, Delete{Copy: c, AsRead: true}))
	case confirmed:
		return p.take(nil)
	}
	p.hold = intent.Token
	return p
}

// considerMove records the intent to move, if there is cause.
func considerMove(in Input, p Plan) Plan {
	w, c := in.recorded()
	placed, state := p.Status.Placement, lifecycle.Current(c.TrainJob)
	lacking := state.Reason == api.ReasonMissingDependency || state.Reason == api.ReasonNameInUse
	reason, message := state.Reason, state.Message
	switch {
	case lifecycle.ExecutionOf(c.TrainJob).Fenced && lifecycle.MayReschedule(placed):
		return intendMove(in, p, api.MoveFenced, fmt.Sprintf("the worker stopped it after %s without word from the hub", placed.FenceAfter.Duration))
	case !w.ready() || !lifecycle.MayMove(placed):
		return p
	case w.Draining:
		return intendMove(in, p, api.MoveDrain, "the cluster is being drained")
	case in.suspended() || state.Type == api.ConditionRunning:
		return p
	case !placed.Started && lacking && state.Type == api.ConditionPending:
	case placed.Started && state.Reason != api.ReasonUnschedulable && state.Reason != api.ReasonWaitingForQuota:
		return p
	case p.alarm.Passed(waitingSince(p.Status, in.Now).Add(w.StartTimeout)):
		reason, message = api.MoveStartTimeout, fmt.Sprintf("did not start within %s: %s", w.StartTimeout, cmp.Or(state.Message, "the worker said nothing"))
	default:
		return p
	}

	// The other causes count only if another cluster would take the job now.
	if in.Info.Obstacle != nil {
		return p
	}
	if state.Reason == api.ReasonMissingDependency {
		// What the worker misses may be what the hub is to provide.
		if supplied := supplyOf(in); supplied == nil {
			return p.take(supplyFor(in, c))
		} else if supplied.Err != nil || !p.alarm.Passed(in.Memory.suppliedAt.Add(noticeTime)) {
			return p
		}
	}
	p.Booking.Line = true
	seek, _ := seekFor(in, &p.alarm)
	seek.Refusals[w.Name], seek.NeedsRoom = "the job is there now", !lacking
	if sought := last[Seek](in); sought == nil {
		return p.take(seek)
	} else if sought.Offer.Cluster == "" {
		return p
	}
	return intendMove(in, p, reason, message)
}

// waitingSince returns when the job last began to wait on this worker.
func waitingSince(status trainerv1.TrainJobStatus, now time.Time) time.Time {
	since := status.Placement.Time.Time
	if status.StartTime != nil && status.StartTime.After(since) {
		since = status.StartTime.Time
	}
	if status.Placement.Started {
		pending := meta.FindStatusCondition(status.Conditions, api.ConditionPending)
		if pending == nil {
			// It is only now leaving Running.
			return now
		}
		if pending.LastTransitionTime.After(since) {
			since = pending.LastTransitionTime.Time
		}
	}
	return since
}

// keepsOffer tells whether a job that is moving may keep the room that it is moving to, which is
// only while the move makes headway.
func keepsOffer(in Input, w Worker, alarm *lifecycle.Alarm) bool {
	return w.ready() && !in.suspended() && !alarm.Passed(in.Memory.offeredAt.Add(in.Info.GracePeriod+moveTime))
}

func intendMove(in Input, p Plan, reason, message string) Plan {
	// The job's version makes the token one that no earlier move of this job has used.
	intent := trainerv1.Move{Token: api.HoldMovePrefix + in.Job.ResourceVersion, Reason: reason, Message: text.Line(message, maxMoveMessage)}
	return p.withPlacement(func(placed *trainerv1.Placement) { placed.Move = &intent }).settle(moving(p.Status.Placement, intent))
}

// confirmMove is for a job that may be rescheduled, which needs no word from its worker to move.
func confirmMove(in Input, p Plan, reason, message string) Plan {
	p = intendMove(in, p, reason, message)
	p.Status.Placement.Move.Confirmed = true
	return p
}

func moving(placed *trainerv1.Placement, intent trainerv1.Move) lifecycle.State {
	reason := api.ReasonWaitingForCluster
	switch {
	case intent.Reason == api.MoveMissingDependency || intent.Reason == api.MoveNameInUse:
		reason = intent.Reason
	case placed.Started:
		reason = api.ReasonRestarting
	}
	return lifecycle.Pending(reason, fmt.Sprintf("leaving %s: %s", placed.Cluster, intent.Message))
}

// depart ends the attempt. Its pods must be gone.
func depart(in Input, p Plan, reason, message string) Plan {
	p = intendMove(in, p, reason, message)
	job := in.jobWith(*p.Status.DeepCopy())
	placed := job.Status.Placement
	placed.Departures = append(placed.Departures[max(0, len(placed.Departures)-maxDepartures+1):], trainerv1.Departure{
		Cluster: placed.Cluster, Reason: reason, Message: placed.Move.Message, Time: *lifecycle.Stamp(in.Now),
	})
	lifecycle.ZeroActive(job)
	job.Status.TrainerStatus = nil
	p.Status = job.Status
	return raiseAttempt(p)
}
