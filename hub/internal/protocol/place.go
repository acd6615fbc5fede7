package protocol

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

const (
	// A cluster that a job left unstarted is avoided for a time that doubles with each departure,
	// so that the job neither bounces between clusters nor ignores one that has been put right.
	firstAvoidance    = 30 * time.Second
	longestAvoidance  = 10 * time.Minute
	obstacleRecheck   = 3 * time.Second
	connectingRecheck = 10 * time.Second
	createRetry       = 200 * time.Millisecond
)

const earlierCopy = "an earlier job of this name is still being removed there"

// place says why a job without a copy waits, or finds it a cluster and creates its copy there, held.
func place(in Input, p Plan) Plan {
	if why := whyNotPlaced(in, p.Status, &p.alarm); why.Type != "" {
		if in.suspended() {
			p.Memory.Eligible = time.Time{}
		}
		return p.settle(why)
	}
	if p.Booking.Line = true; p.Memory.Eligible.IsZero() {
		p.Memory.Eligible = in.Now
	}

	seek, reason := seekFor(in, &p.alarm)
	sought := last[Seek](in)
	switch {
	case sought == nil:
		return p.take(seek)
	case sought.Offer.Why != "" && lifecycle.Current(in.Job).Is(api.ConditionPending, reason) && len(in.Job.Status.Refusals) > 0 &&
		slices.ContainsFunc(in.Workers, func(w Worker) bool { return w.NotReady == api.ReasonConnecting }):
		// A new leader would otherwise rewrite every waiting job for each worker that it hears from.
		p.alarm.In(connectingRecheck)
		return p
	case sought.Offer.Why != "":
		return p.settle(lifecycle.Pending(reason, sought.Offer.Why))
	case sought.Offer.Cluster == "":
		return p
	}

	w := in.worker(sought.Offer.Cluster)
	created := last(in, func(c Create) bool { return c.Cluster == w.Name })
	_, avoided := seek.Refusals[w.Name]
	_, knewToAvoid := sought.Step.(Seek).Refusals[w.Name]
	switch {
	case created == nil && w.takesJobs():
		return p.take(createFor(in, w))
	case created == nil || created.Err == nil:
		// The scheduler has newer word of the cluster than this reconcile.
	case errors.Is(created.Err, ErrBusy):
		// The job is moments from its turn, and a status for this instant would be a wasted write.
		p.Status = in.Job.Status
		return p
	case lifecycle.StateAfter(created.Err).Final():
		return p.settle(jobsync.On(w.Name, lifecycle.StateAfter(created.Err)))
	case avoided && !knewToAvoid:
		return p.take(seek)
	}
	p.alarm.In(createRetry)
	return p
}

func createFor(in Input, w Worker) Create {
	create := Create{Cluster: w.Name, Attempt: attemptOf(in.Job.Status)}
	if _, create.Recheck = in.Memory.createFailures[w.Name]; in.Info.Settings.Reschedule {
		create.FenceAfter = w.LostAfter
	}
	return create
}

// whyNotPlaced returns the job's state if anything but a free cluster decides it.
func whyNotPlaced(in Input, status trainerv1.TrainJobStatus, alarm *lifecycle.Alarm) lifecycle.State {
	var why lifecycle.State
	switch obstacle := in.Info.Obstacle; {
	case in.Info.Recovery.Paused:
		return paused
	case in.Info.Policy.Overdue(in.jobWith(status), alarm):
		return in.Info.Policy.DeadlineExceeded()
	case obstacle != nil && lifecycle.StateAfter(obstacle).Final():
		return lifecycle.StateAfter(obstacle)
	case in.suspended():
		return in.Info.Suspension
	case obstacle != nil:
		alarm.In(obstacleRecheck)
		return lifecycle.StateAfter(obstacle)
	}
	for _, c := range in.Copies {
		switch marks := jobsync.MarksOf(c.TrainJob); {
		case marks.Hub != in.Info.Hub && !in.ignores(c) && (!in.mayTake(c) || marks.Hold != api.HoldDispatch):
			return lifecycle.Pending(api.ReasonNameInUse, fmt.Sprintf(
				"%s holds a job of this name from another hub, or from before this hub was rebuilt, which may be this same job; "+
					"delete it there, give this one another name, or see kubectl trainyard recovery", c.Cluster))
		// A worker that never lets it go must not keep the job from the others.
		case in.isLeftover(c) && !alarm.Passed(cmp.Or(in.Memory.leftoverSince, in.Now).Add(in.Info.GracePeriod+in.Info.FenceMargin+moveTime)):
			why = lifecycle.Pending(api.ReasonRestarting, "waiting for the last attempt to be removed from "+c.Cluster)
		}
	}
	return why
}

// seekFor returns the job's request, and the reason to show if it then has to wait.
func seekFor(in Input, alarm *lifecycle.Alarm) (_ Seek, reason string) {
	seek, reason, status := Seek{Refusals: map[string]string{}}, api.ReasonWaitingForCluster, in.Job.Status
	for i, departure := range departuresOf(status) {
		if seek.Previous = departure.Cluster; !couldNotStart(departure.Reason) {
			continue
		}
		if seek.Previous = ""; !alarm.Passed(departure.Time.Add(min(firstAvoidance<<i, longestAvoidance))) {
			seek.Refusals[departure.Cluster] = departure.Message
		}
	}
	if left := departuresOf(status); len(left) > 0 && left[len(left)-1].Reason == api.MoveRequested && !lifecycle.IsPlaced(in.Job) && in.Info.Settings.Move.CopyUID != "" {
		seek.Only, seek.Refusals = in.Info.Settings.Move.To, map[string]string{seek.Previous: "the job was asked to leave it"}
	}
	for _, w := range in.Workers {
		if failure, found := in.Memory.createFailures[w.Name]; found && !alarm.Passed(failure.avoidUntil) {
			seek.Refusals[w.Name], reason = failure.state.Message, failure.state.Reason
		}
	}
	for _, c := range in.Copies {
		if claimOf(in, c) == claimNone {
			seek.Refusals[c.Cluster] = earlierCopy
		}
	}
	return seek, reason
}

// checkCreated fails unless what has the copy's name is the copy that was asked for.
func checkCreated(in Input, create Create, found *trainerv1.TrainJob) error {
	switch marks := jobsync.MarksOf(found); {
	case marks.Hub != in.Info.Hub:
		return lifecycle.Blocked(lifecycle.Pending(api.ReasonNameInUse, "a TrainJob of this name that is not this hub's exists there; delete it or rename this job"))
	case marks.Job != in.Job.UID || marks.Attempt != create.Attempt || found.DeletionTimestamp != nil:
		return lifecycle.Blocked(lifecycle.Pending(api.ReasonWaitingForCluster, earlierCopy))
	}
	return nil
}
