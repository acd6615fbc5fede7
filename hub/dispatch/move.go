package dispatch

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// considerMove records the intent to move, if there is cause. It returns true if that depends on
// whether another cluster has room, which is not known yet.
func considerMove(job *trainerv1.TrainJob, seen *observation, alarm *lifecycle.Alarm) (needsOffer bool) {
	placed, state := job.Status.Placement, lifecycle.Current(seen.copy)
	var reason, message string
	switch {
	case executionOf(seen.copy).Fenced && placed.FenceAfter != nil:
		beginMove(job, api.MoveFenced, fmt.Sprintf("the worker stopped it after %s without word from the hub", placed.FenceAfter.Duration))
		return false
	case !seen.ready || placed.Started && placed.FenceAfter == nil:
		return false
	case seen.draining:
		beginMove(job, api.MoveDrain, "the cluster is being drained")
		return false
	case seen.suspension.Type != "" || state.Type == api.ConditionRunning:
		return false
	case !placed.Started && (state.Is(api.ConditionPending, api.ReasonMissingDependency) || state.Is(api.ConditionPending, api.ReasonNameInUse)):
		reason, message = state.Reason, state.Message
	case placed.Started && state.Reason != api.ReasonUnschedulable && state.Reason != api.ReasonWaitingForQuota:
		return false
	case alarm.Passed(waitingSince(job, alarm.Now).Add(seen.startTimeout)):
		reason, message = api.MoveStartTimeout, fmt.Sprintf("did not start within %s: %s", seen.startTimeout, cmp.Or(state.Message, "the worker said nothing"))
	default:
		return false
	}
	if ptr.Deref(seen.elsewhere, false) {
		beginMove(job, reason, message)
	}
	return seen.elsewhere == nil
}

// waitingSince returns when the job last began to wait on this worker.
func waitingSince(job *trainerv1.TrainJob, now time.Time) time.Time {
	since := job.Status.Placement.Time.Time
	if job.Status.StartTime != nil && job.Status.StartTime.After(since) {
		since = job.Status.StartTime.Time
	}
	if job.Status.Placement.Started {
		pending := meta.FindStatusCondition(job.Status.Conditions, api.ConditionPending)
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

// continueMove takes a move one step on, or gives it up and returns false.
func continueMove(job *trainerv1.TrainJob, seen *observation) (_ plan, continues bool) {
	placed, jobCopy := job.Status.Placement, seen.copy
	move, reschedule := placed.Move, placed.FenceAfter != nil
	stopped := jobCopy.Annotations[api.AnnotationHold] == move.Token && executionOf(jobCopy).StoppedFor == move.Token
	p := plan{state: moving(placed)}
	switch {
	case jobCopy.DeletionTimestamp != nil:
	case placed.Started && !reschedule, move.Reason == api.MoveDrain && !seen.draining && !move.Confirmed && !executionOf(jobCopy).Fenced:
		placed.Move = nil
		return plan{}, false
	case stopped || move.Confirmed && reschedule:
		move.Confirmed, p.step = true, remove
	default:
		move.Confirmed, p.step, p.hold = false, follow, move.Token
	}
	return p, true
}

func beginMove(job *trainerv1.TrainJob, reason, message string) {
	// The job's version makes the token one that no earlier move of this job has used.
	job.Status.Placement.Move = &trainerv1.Move{Token: api.HoldMovePrefix + job.ResourceVersion, Reason: reason, Message: text.Line(message, maxMoveMessage)}
}

// confirmMove is for a job that may be rescheduled, which needs no word from its worker to move.
func confirmMove(job *trainerv1.TrainJob, reason, message string) {
	beginMove(job, reason, message)
	job.Status.Placement.Move.Confirmed = true
}

func moving(placed *trainerv1.Placement) lifecycle.State {
	reason := api.ReasonWaitingForCluster
	switch {
	case placed.Move.Reason == api.MoveMissingDependency || placed.Move.Reason == api.MoveNameInUse:
		reason = placed.Move.Reason
	case placed.Started:
		reason = api.ReasonRestarting
	}
	return lifecycle.Pending(reason, fmt.Sprintf("leaving %s: %s", placed.Cluster, placed.Move.Message))
}

func leave(job *trainerv1.TrainJob, reason, message string, alarm *lifecycle.Alarm) plan {
	placed := job.Status.Placement
	beginMove(job, reason, message)
	state := moving(placed)
	depart(job, reason, message, alarm.Now)
	return plan{state: state}
}
