// Package protocol makes every decision about a hub's job, as pure functions.
//
// Its safety rests on one order of writes: a copy is created held, then recorded in the job's
// status under an optimistic lock, and only the recorded copy is ever released. Likewise a move is
// on record before the copy is held, and confirmed on record before the copy is deleted.
package protocol

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/usage"
)

// Plan is what to do next.
type Plan struct {
	// Next is nil to write Status if it differs, and end the reconcile.
	Next    Step
	Status  trainerv1.TrainJobStatus
	Memory  Memory
	Booking Booking
	// Warning is trouble that deserves an event, but does not change the job's state.
	Warning lifecycle.State
	// WakeAt is the earliest time that the plan depends on, or zero.
	WakeAt time.Time

	// state is the one to enter, or zero to keep the job's.
	state lifecycle.State
	// hold is what the recorded copy should be held under.
	hold string
	// note is added to the message of a job that stays where it is.
	note string
	// settled leaves later stages out.
	settled bool
	alarm   lifecycle.Alarm
}

// Booking is what the scheduler should hold for the job.
type Booking struct {
	// Room counts the job against its recorded cluster.
	Room bool
	// Idle counts it among that cluster's jobs, but takes no room.
	Idle bool
	// Line keeps its place in line, or the room that it was offered, if it has either.
	Line bool
}

// A stage is one step of the protocol. It replaces the parts of the plan that it changes.
type stage func(Input, Plan) Plan

// stagesFor returns the stages that apply to the job, in the order in which they are asked.
func stagesFor(job *trainerv1.TrainJob) []stage {
	switch {
	case job == nil || lifecycle.RoleOf(job) != lifecycle.RoleOwn:
		return nil
	case lifecycle.AwaitsAdoption(job):
		return []stage{adopt}
	case lifecycle.Finished(job):
		return nil
	case lifecycle.IsPlaced(job):
		return []stage{own, follow, pause, lost, move, awaitRoom, release}
	case lifecycle.ExecutionOf(job).JobSetUID != "":
		return []stage{inherit}
	}
	return []stage{record, place}
}

// Decide returns the next step. Take it, and ask again with After, until there is none.
func Decide(in Input) Plan {
	p := Plan{Memory: in.Memory, alarm: lifecycle.Alarm{Now: in.Now}}
	if in.Job != nil {
		p.Status = in.Job.Status
	}
	stages := stagesFor(in.Job)
	running := len(stages) > 0 && !lifecycle.Finished(in.Job)
	if running && lifecycle.IsPlaced(in.Job) && !in.suspended() {
		p.Booking.Room = usesRoom(in)
		p.Booking.Idle = !p.Booking.Room
	}

	switch written := last[Record](in); {
	case in.Job != nil && in.Info.Recovery.Restoring && lifecycle.AwaitsAdoption(in.Job):
	case outdated(in):
		p.Booking.Line = running
	case written != nil && written.Err != nil:
		p.Booking.Line = running
		p = sweep(in, p)
	default:
		p = advance(in, p, stages)
		p.Booking.Line = running && (p.Booking.Line || p.Next != nil)
		if p.Next != nil {
			break
		}
		if p = collect(in, p); p.Next == nil {
			p = sweep(in, p)
		}
		// The status does not wait for a deletion, which may hang or take the job with it.
		if p.Next != nil && in.Job != nil && written == nil && !equality.Semantic.DeepEqual(&in.Job.Status, &p.Status) {
			p.Next = Record{}
		}
	}
	p.WakeAt = p.alarm.Next()
	return p
}

// outdated tells whether a step has shown that the input is behind.
func outdated(in Input) bool {
	if len(in.Done) == 0 {
		return false
	}
	err := in.Done[len(in.Done)-1].Err
	return err != nil && (errors.Is(err, ErrStale) || apierrors.IsConflict(err))
}

// advance asks each stage until one has a step, has settled the job's state, or has changed what
// must be on record before anything acts on it.
func advance(in Input, p Plan, stages []stage) Plan {
	if len(stages) == 0 {
		return p
	}
	job := in.jobWith(p.Status)
	lifecycle.UpdateTimes(job, in.clock(), in.Now)
	p.Status = job.Status
	for _, stage := range stages {
		if p = stage(in, p); p.Next != nil {
			return p
		} else if p.settled || mustRecord(in.Job.Status, p.Status) {
			break
		}
	}
	if p = enterState(in, p); p.state.Final() || mustRecord(in.Job.Status, p.Status) {
		p.Next = Record{}
	}
	return p
}

// mustRecord tells whether the recorded copy, the attempt or the move has changed, or the job has
// been adopted.
func mustRecord(before, after trainerv1.TrainJobStatus) bool {
	was, now := before.Placement, after.Placement
	switch {
	case before.AdoptedUID != after.AdoptedUID:
		return true
	case was == nil || now == nil:
		return was != now
	case was.Move == nil || now.Move == nil:
		return was.CopyUID != now.CopyUID || was.Attempt != now.Attempt || was.Move != now.Move
	}
	return was.CopyUID != now.CopyUID || was.Attempt != now.Attempt || *was.Move != *now.Move
}

// enterState puts the plan's state into its status. Only a result outranks a suspension.
func enterState(in Input, p Plan) Plan {
	job := in.jobWith(*p.Status.DeepCopy())
	switch {
	case p.state.Final() && job.Status.Placement != nil:
		job.Status.Placement.Move = nil
	case !p.state.Final() && in.suspended() && (p.state.Reason == api.ReasonRecovering || p.state.Reason == api.ReasonSuperseded):
		p.state.Type, p.state.Reason, p.state.Message = in.Info.Suspension.Type, in.Info.Suspension.Reason, in.Info.Suspension.Message+"; "+p.state.Message
	case !p.state.Final() && in.suspended():
		p.state = in.Info.Suspension
		if _, active := lifecycle.ActiveJob(job); active && lifecycle.IsPlaced(job) && lifecycle.IsPlaced(in.Job) && silentTooLong(in, &p.alarm) {
			p.state.Message += fmt.Sprintf("; %s is out of touch, so its pods there may still be running", job.Status.Placement.Cluster)
		}
	}
	if p.state.Final() {
		usage.Close(&job.Status, in.Now)
	} else if lifecycle.IsPlaced(in.Job) && lifecycle.IsPlaced(job) && p.state.Type != "" && (in.suspended() || job.Status.Placement.Move != nil) {
		if w, c := in.recorded(); c.TrainJob != nil && lifecycle.ExecutionOf(c.TrainJob).Lingering != "" {
			p.state.Message += "; on " + w.Name + ": " + c.Status.Execution.Lingering
		}
	}
	if p = stateAfterFailedWrite(in, p); p.state.Type != "" {
		job.Status.Refusals, job.Status.OmittedRefusals, job.Status.Scheduling = nil, 0, in.Info.Scheduling
	}
	if sought := last[Seek](in); sought != nil && sought.Offer.Why != "" && sought.Offer.Why == p.state.Message {
		job.Status.Refusals, job.Status.OmittedRefusals = sought.Offer.Refusals, sought.Offer.Omitted
		job.Status.Scheduling.RoomHeldOn = sought.Offer.HeldOn
	}
	lifecycle.Enter(job, p.state, in.Now)
	p.Status = job.Status
	return p
}

// settle ends the decision with this state, or with the zero state keeps the job's.
func (p Plan) settle(state lifecycle.State) Plan {
	p.state, p.settled = state, true
	return p
}

// take ends the decision with a step, or with nil ends it as it is.
func (p Plan) take(step Step) Plan {
	p.Next, p.settled = step, true
	return p
}

// withPlacement changes a copy of the plan's placement.
func (p Plan) withPlacement(change func(*trainerv1.Placement)) Plan {
	placed := *p.Status.Placement
	change(&placed)
	p.Status.Placement = &placed
	return p
}
