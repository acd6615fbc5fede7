package protocol

import (
	"fmt"
	"time"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/text"
	"github.com/trainyard-dev/trainyard/internal/usage"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

const (
	maxDepartures  = 8
	maxMoveMessage = 400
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
	confirmed := stopped || intent.Confirmed && (lifecycle.MayReschedule(placed) || wasRejected(c))
	p.state = moving(placed, intent)
	switch {
	case c.DeletionTimestamp != nil:
		return p.take(nil)
	case !lifecycle.MayMove(placed) && (intent.Reason != api.MoveRequested || !w.Revised),
		intent.Reason == api.MoveDrain && !w.Draining && !intent.Confirmed && !execution.Fenced:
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

// keepsOffer tells whether a job that is moving may keep the room that it is moving to, which is
// only while the move makes headway.
func keepsOffer(in Input, w Worker, alarm *lifecycle.Alarm) bool {
	return w.ready() && !in.suspended() && !alarm.Passed(in.Memory.offeredAt.Add(in.Info.GracePeriod+moveTime))
}

func intendMove(in Input, p Plan, reason, message string) Plan {
	// The job's version makes the token one that no earlier move of this job has used.
	intent := trainerv1.Move{Token: api.HoldMovePrefix + in.Job.ResourceVersion, Reason: reason, Message: text.Line(message, maxMoveMessage)}
	if reason == api.MoveRequested {
		intent.Token = api.HoldRequestedMovePrefix + in.Job.ResourceVersion
	}
	return p.withPlacement(func(placed *trainerv1.Placement) { placed.Move = &intent }).settle(moving(p.Status.Placement, intent))
}

// confirmMove is for a job that may be rescheduled or was rejected, which needs no more word from its worker to move.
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
	usage.Close(&job.Status, in.Now)
	job.Status.TrainerStatus = nil
	p.Status = job.Status
	return raiseAttempt(p)
}
