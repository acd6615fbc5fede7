package dispatch

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

const (
	// A cluster that a job left unstarted is avoided for a time that doubles with each departure,
	// so that the job neither bounces between clusters nor ignores one that has been put right.
	firstAvoidance   = 30 * time.Second
	longestAvoidance = 10 * time.Minute
	obstacleRecheck  = 3 * time.Second
)

const earlierCopy = "an earlier job of this name is still being removed there"

// place takes a job that has no recorded copy towards having one.
func (p *pass) place(ctx context.Context, f *facts) (lifecycle.State, error) {
	p.scheduler.Unbook(p.key)
	if state, settled := decideUnplaced(p.job, f, p.copies, p.Fleet.Hub, p.alarm); settled {
		if !isPlaced(p.job) {
			p.scheduler.Withdraw(p.key)
		}
		if _, explained := errors.AsType[*lifecycle.StateError](f.obstacle); explained {
			return state, nil
		}
		return state, f.obstacle
	}
	if f.eligible.IsZero() {
		f.eligible = p.alarm.Now
	}
	for {
		refusals, reason := p.refusals(f)
		outcome, err := p.seek(ctx, f, refusals, false)
		switch {
		case err != nil || outcome == placement.Outcome{}:
			return lifecycle.State{}, err
		case outcome.Cluster == "":
			return lifecycle.Pending(reason, outcome.Why), nil
		}
		member := p.Fleet.Member(outcome.Cluster)
		if member == nil {
			p.alarm.In(retryDelay)
			return lifecycle.State{}, nil
		}
		created, err := p.createCopy(ctx, f, member)
		switch {
		case err == nil:
			p.note(member, created)
			record(p.job, located{created, member}, f.gracePeriod, p.alarm.Now)
			return jobsync.StateOf(created, member.Name()), nil
		case errors.Is(err, clusters.ErrBusy):
			return lifecycle.State{}, err
		}
		state := stateAfter(member, err)
		if state.Final() {
			return jobsync.On(member.Name(), state), nil
		}
		if !f.noteSetback(member.Name(), state, p.alarm.Now) {
			p.alarm.In(retryDelay)
			return lifecycle.State{}, nil
		}
	}
}

// decideUnplaced settles the job's state if anything but a free cluster decides it. That includes
// recording a copy that an earlier pass created.
func decideUnplaced(job *trainerv1.TrainJob, f *facts, copies []located, hub types.UID, alarm *lifecycle.Alarm) (_ lifecycle.State, settled bool) {
	var unrecorded, blocking *located
	for i := range copies {
		found, marks := &copies[i], jobsync.MarksOf(copies[i].TrainJob)
		ours := marks.Hub == hub && marks.Job == job.UID
		switch {
		case ours && marks.Attempt >= attemptOf(job) && found.DeletionTimestamp == nil:
			// One that is released was recorded once, in a status that the hub has since lost.
			if unrecorded == nil || marks.Hold != api.HoldDispatch {
				unrecorded = found
			}
		case marks.Hub != hub, ours && marks.Hold != api.HoldDispatch:
			blocking = found
		}
	}

	switch {
	case unrecorded != nil && unrecorded.Annotations[api.AnnotationHold] != api.HoldDispatch:
	case f.policy.Overdue(job, alarm):
		return f.policy.DeadlineExceeded(), true
	case f.obstacle != nil && lifecycle.StateAfter(f.obstacle).Final():
		return lifecycle.StateAfter(f.obstacle), true
	case lifecycle.IsSuspended(job):
		if f.eligible = (time.Time{}); unrecorded != nil {
			raiseAttempt(job)
		}
		return f.kueue.WhySuspended(job), true
	case f.obstacle != nil:
		alarm.In(obstacleRecheck)
		return lifecycle.StateAfter(f.obstacle), true
	case blocking != nil && jobsync.MarksOf(blocking.TrainJob).Hub != hub:
		if unrecorded != nil {
			raiseAttempt(job)
		}
		return lifecycle.Pending(api.ReasonNameInUse, fmt.Sprintf(
			"%s holds a job of this name from another hub, or from before this hub was rebuilt, which may be this same job; "+
				"delete it there, or give this one another name", blocking.member.Name())), true
	case blocking != nil:
		return lifecycle.Pending(api.ReasonRestarting, "waiting for the last attempt to be removed from "+blocking.member.Name()), true
	case unrecorded == nil || unrecorded.member.NotReady() == api.ReasonConnecting:
		return lifecycle.State{}, false
	case unrecorded.member.NotReady() != "" || unrecorded.member.Object.Scheduling() != yardv1.SchedulingOpen:
		raiseAttempt(job)
		return lifecycle.State{}, true
	}
	record(job, *unrecorded, f.gracePeriod, alarm.Now)
	return jobsync.On(unrecorded.member.Name(), lifecycle.Pending(api.ReasonStarting, lifecycle.StartingMessage)), true
}

// refusals returns the clusters that the job must avoid for now, and the reason to show if it
// then has to wait.
func (p *pass) refusals(f *facts) (_ map[string]string, reason string) {
	refusals, reason := map[string]string{}, api.ReasonWaitingForCluster
	for i, departure := range departuresOf(p.job) {
		if couldNotStart(departure.Reason) && !p.alarm.Passed(departure.Time.Add(min(firstAvoidance<<i, longestAvoidance))) {
			refusals[departure.Cluster] = departure.Message
		}
	}
	for _, member := range p.Fleet.Members() {
		if s, found := f.setbacks[member.Name()]; found && !p.alarm.Passed(s.until) {
			refusals[member.Name()], reason = s.state.Message, s.state.Reason
		}
	}
	for _, found := range p.copies {
		if p.job.Status.Placement == nil || found.UID != p.job.Status.Placement.CopyUID {
			if marks := jobsync.MarksOf(found.TrainJob); marks.Job != p.job.UID || marks.Attempt < attemptOf(p.job) || found.DeletionTimestamp != nil {
				refusals[found.member.Name()] = earlierCopy
			}
		}
	}
	return refusals, reason
}

func (p *pass) seek(ctx context.Context, f *facts, refusals map[string]string, needsRoom bool) (placement.Outcome, error) {
	priority, err := p.priority(ctx, f)
	if err != nil {
		return placement.Outcome{}, err
	}
	var namespace corev1.Namespace
	if err := p.Client.Get(ctx, client.ObjectKey{Name: p.job.Namespace}, &namespace); err != nil {
		return placement.Outcome{}, fmt.Errorf("reading the job's namespace: %w", err)
	}
	request := &placement.Request{Load: p.load(f), NamespaceLabels: namespace.Labels, Selector: f.settings.Selector, Refusals: refusals, NeedsRoom: needsRoom}
	if departures := departuresOf(p.job); len(departures) > 0 && !couldNotStart(departures[len(departures)-1].Reason) {
		request.Previous = departures[len(departures)-1].Cluster
	}
	return p.scheduler.Seek(p.key, placement.Rank{Priority: priority, Created: p.job.CreationTimestamp.Time}, request), nil
}

// couldNotStart tells whether a job left a cluster because of something wrong between the two.
func couldNotStart(moveReason string) bool {
	return moveReason == api.MoveMissingDependency || moveReason == api.MoveNameInUse || moveReason == api.MoveStartTimeout
}
