package protocol

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

const (
	// noticeTime is how long a worker is given to notice what the hub has just written.
	noticeTime = 5 * time.Second
	// pullRetry lets a kubelet try an image or a container a second time.
	pullRetry = 15 * time.Second
	// firstPatience is how long a job waits for a scheduler, a webhook or Kueue while another cluster has
	// room. It doubles with each move, for what is merely slow everywhere.
	firstPatience = 30 * time.Second
)

// cause is why a job should leave its cluster.
type cause struct {
	reason, message string
	// Either no other cluster need take the job, or one must have room for it, or one's queue will do.
	regardless, needsRoom bool
}

// considerMove records the intent to move, if there is cause.
func considerMove(in Input, p Plan) Plan {
	w, c := in.recorded()
	placed := p.Status.Placement
	switch {
	case lifecycle.ExecutionOf(c.TrainJob).Fenced && lifecycle.MayReschedule(placed):
		return intendMove(in, p, api.MoveFenced, fmt.Sprintf("the worker stopped it after %s without word from the hub", placed.FenceAfter.Duration))
	case !w.ready():
		return p
	case w.Draining && lifecycle.MayMove(placed):
		return intendMove(in, p, api.MoveDrain, "the cluster is being drained")
	case in.suspended():
		return p
	}
	why := causeToMove(in, p.Status, &p.alarm)
	switch requested := why.reason == api.MoveRequested; {
	case requested && !w.Revised && !lifecycle.MayMove(placed):
		p.note = "; it cannot be moved until that worker is upgraded"
		return p
	case why.regardless:
		return intendMove(in, p, why.reason, why.message)
	case why.reason == "" || in.Info.Obstacle != nil:
		return p
	case lifecycle.Current(c.TrainJob).Reason == api.ReasonMissingDependency:
		// What the worker misses may be what the hub is to provide.
		if supplied := supplyOf(in); supplied == nil {
			return p.take(supplyFor(in, c))
		} else if supplied.Err != nil || !p.alarm.Passed(in.Memory.suppliedAt.Add(noticeTime)) {
			return p
		}
	}

	p.Booking.Line = true
	seek, _ := seekFor(in, &p.alarm)
	if seek.Refusals[w.Name], seek.NeedsRoom = "the job is there now", why.needsRoom; why.reason == api.MoveRequested {
		seek.Only, seek.Refusals = in.Info.Settings.Move.To, map[string]string{w.Name: seek.Refusals[w.Name]}
	}
	switch sought := last[Seek](in); {
	case sought == nil:
		return p.take(seek)
	case sought.Offer.Cluster != "":
		return intendMove(in, p, why.reason, why.message)
	case why.reason == api.MoveRequested && sought.Offer.Why != "":
		p.note = "; it was asked to move, but " + sought.Offer.Why
	}
	return p
}

// causeToMove returns the zero cause for a job that stays.
func causeToMove(in Input, status trainerv1.TrainJobStatus, alarm *lifecycle.Alarm) cause {
	w, c := in.recorded()
	placed, state, execution := status.Placement, lifecycle.Current(c.TrainJob), lifecycle.ExecutionOf(c.TrainJob)
	since := waitingSince(status, in.Now)
	waited := func(d time.Duration) bool {
		return alarm.Passed(since.Add(d)) && alarm.Passed(in.Memory.releasedAt.Add(d))
	}
	if execution.Stuck != "" {
		// Nothing says when a job comes to want the room.
		alarm.In(obstacleRecheck)
	}
	patience := w.StartTimeout
	if state.Reason == api.ReasonWaitingForQuota || !placed.Started && (blocked(state) || state.Reason == api.ReasonUnschedulable && !w.Autoscales) {
		patience = min(patience, firstPatience<<len(placed.Departures))
	}

	switch {
	case in.Info.Settings.Move.CopyUID == placed.CopyUID:
		return cause{reason: api.MoveRequested, message: "a user asked for it to move", needsRoom: true}
	case !lifecycle.MayMove(placed) || state.Type == api.ConditionRunning || needsRoom(c):
	case !placed.Started && (lacks(state) || state.Reason == api.ReasonPodRejected || state.Reason == api.ReasonPodCreationFailed && waited(noticeTime)):
		return cause{reason: state.Reason, message: state.Message}
	case execution.QuotaRefused:
		return cause{reason: api.MoveWaitingForQuota, message: state.Message, needsRoom: true}
	case in.Info.Wanted && couldNotStart(execution.Stuck) && waited(min(pullRetry, w.StartTimeout)):
		return cause{reason: execution.Stuck, message: state.Message, regardless: true}
	case placed.Started && execution.IdleGPUs == 0 && state.Reason != api.ReasonUnschedulable && state.Reason != api.ReasonWaitingForQuota:
	case waited(patience):
		message := fmt.Sprintf("did not start within %s: %s", patience, cmp.Or(state.Message, "the worker said nothing"))
		return cause{reason: api.MoveStartTimeout, message: message, needsRoom: true, regardless: placed.Started && execution.IdleGPUs > 0}
	}
	return cause{}
}

// couldNotStart tells whether a job left a cluster because of something wrong between the two.
func couldNotStart(moveReason string) bool {
	return slices.Contains([]string{
		api.MoveMissingDependency, api.MoveNameInUse, api.MoveStartTimeout, api.MoveWaitingForQuota,
		api.MovePodCreationFailed, api.MovePodRejected, api.MoveImagePullFailed, api.MoveContainerConfigError,
	}, moveReason)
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
