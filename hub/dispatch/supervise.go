package dispatch

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// noticeTime is how long a worker is given to notice a dependency that the hub has just written.
const noticeTime = 5 * time.Second

// supervise follows a job that has a recorded copy, and returns its state.
func (p *pass) supervise(ctx context.Context, f *facts, before *trainerv1.TrainJob) (lifecycle.State, error) {
	placed := p.job.Status.Placement
	member := p.Fleet.Identified(placed.Cluster, placed.ClusterID)
	if member != nil {
		placed.Cluster = member.Name()
	}
	if f.demand != nil && !lifecycle.IsSuspended(p.job) {
		p.scheduler.Book(p.key, placed.Cluster, placed.CopyUID, p.load(f))
	} else {
		p.scheduler.Unbook(p.key)
	}
	seen := p.observe(f, member)
	if seen.copy != nil && p.copyWrites.Stale(p.key, seen.copy) {
		// The event is on its way, unless the link has just failed.
		p.alarm.In(time.Second)
		return lifecycle.State{}, nil
	}

	next, err := p.decide(ctx, f, member, seen)
	if seen.elsewhere == nil && isPlaced(p.job) && p.job.Status.Placement.Move == nil {
		p.scheduler.Withdraw(p.key)
	}
	if err != nil || placementChanged(before, p.job) {
		return next.state, err
	}
	switch next.step {
	case follow:
		err = p.follow(ctx, f, member, seen.copy, next.hold)
	case remove:
		err = p.remove(ctx, located{seen.copy, member}, true)
	default:
	}
	if err == nil || errors.Is(err, clusters.ErrBusy) || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return next.state, err
	}
	return p.hampered(next, seen, member, err), err
}

// hampered says in the job's state that the hub cannot make the worker do what the state implies.
func (p *pass) hampered(next plan, seen *observation, member *clusters.Member, err error) lifecycle.State {
	problem := stateAfter(member, err)
	switch held := seen.copy.Annotations[api.AnnotationHold]; {
	case next.state.Reason == api.ReasonWorkerUnreachable:
	case next.step == follow && next.hold == "" && held != "":
		// The copy may yet be released by another means, so even an invalid patch is no result.
		return jobsync.On(member.Name(), lifecycle.Pending(api.ReasonResourcesCreationFailed, problem.Message))
	case next.step == remove || next.hold != held:
		next.state.Message += fmt.Sprintf("; %s has not been told yet: %s", member.Name(), problem.Message)
	default:
		p.status.Emit(p.job, jobsync.On(member.Name(), lifecycle.Pending(api.ReasonResourcesCreationFailed, problem.Message)))
	}
	return next.state
}

func (p *pass) observe(f *facts, member *clusters.Member) *observation {
	placed := p.job.Status.Placement
	seen := &observation{policy: f.policy, lastRenewal: p.Fleet.LastRenewal(placed.ClusterID), fenceMargin: p.FenceMargin}
	if lifecycle.IsSuspended(p.job) {
		seen.suspension = f.kueue.WhySuspended(p.job)
	}
	if member == nil {
		seen.gone, seen.trouble = true, "its WorkerCluster was removed"
		return seen
	}
	seen.trouble, seen.lastHeard, seen.lostAfter, seen.startTimeout = member.NotReady(), member.LastHeard, member.LostAfter(), member.StartTimeout()
	seen.ready, seen.reachable, seen.copy = seen.trouble == "", member.Connection != nil, p.recordedCopy()
	seen.draining, seen.forced = member.Object.Spec.Drain, member.Forced() && seen.trouble != api.ReasonConnecting
	if placed.FenceAfter != nil {
		seen.lostAfter = placed.FenceAfter.Duration
	}
	return seen
}

// decide observes whatever more the decision asks for.
func (p *pass) decide(ctx context.Context, f *facts, member *clusters.Member, seen *observation) (next plan, err error) {
	for err == nil {
		switch next = decidePlaced(p.job, seen, p.alarm); next.step {
		case needLook:
			err = p.look(ctx, f, member, seen)
		case needOffer:
			err = p.askElsewhere(ctx, f, member, seen)
		default:
			return next, nil
		}
	}
	return next, err
}

// askElsewhere finds out whether another cluster would take the job now, and keeps the room if so.
func (p *pass) askElsewhere(ctx context.Context, f *facts, member *clusters.Member, seen *observation) error {
	if seen.elsewhere = new(false); f.obstacle != nil {
		return nil
	}
	state := lifecycle.Current(seen.copy)
	if state.Reason == api.ReasonMissingDependency {
		if err := p.resupply(ctx, f, member, seen.copy); err != nil || !p.alarm.Passed(f.supplied.Add(noticeTime)) {
			return err
		}
	}
	refusals, _ := p.refusals(f)
	refusals[member.Name()] = "the job is there now"
	outcome, err := p.seek(ctx, f, refusals, state.Reason != api.ReasonMissingDependency && state.Reason != api.ReasonNameInUse)
	*seen.elsewhere = outcome.Cluster != ""
	return err
}

// resupply writes again what the hub is to provide, in case that is what the worker misses.
func (p *pass) resupply(ctx context.Context, f *facts, member *clusters.Member, jobCopy *trainerv1.TrainJob) error {
	if f.runtime == nil {
		return nil
	}
	if f.resupplied != jobCopy.ResourceVersion {
		if _, err := p.ensureRuntime(ctx, f, member, true); err != nil {
			return err
		}
		f.resupplied, f.propagated = jobCopy.ResourceVersion, ""
	}
	return p.propagate(ctx, f, member, jobCopy)
}

// follow passes the job's hold, patches and dependencies on to its copy.
func (p *pass) follow(ctx context.Context, f *facts, member *clusters.Member, jobCopy *trainerv1.TrainJob, hold string) error {
	if hold == "" {
		supply := p.propagate
		if lifecycle.Current(jobCopy).Reason == api.ReasonMissingDependency {
			supply = p.resupply
		}
		if err := supply(ctx, f, member, jobCopy); err != nil {
			return err
		}
		// What was written before the release cannot be news to the worker.
		if jobCopy.Annotations[api.AnnotationHold] != "" {
			f.supplied = time.Time{}
		}
	}
	next, changed := jobsync.Follow(p.job, jobCopy, hold, f.settings.StallTimeout)
	if !changed {
		return nil
	}
	worker, err := p.worker(member)
	if err != nil {
		return err
	}
	// The job is read after the copy, and the patch is locked to the copy, so a stale cache or a
	// deposed leader cannot undo a later decision.
	if current, err := p.isCurrent(ctx); !current {
		return err
	}
	next = next.DeepCopy()
	// Nobody applies a copy. One empty entry ends field tracking, which makes each later write cheaper.
	next.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	if err := worker.Patch(ctx, next, client.MergeFromWithOptions(jobCopy, client.MergeFromWithOptimisticLock{})); err != nil {
		if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && f.runtime != nil {
			// Kueue refuses every change to a job whose runtime is gone.
			_, runtimeErr := p.ensureRuntime(ctx, f, member, true)
			log.FromContext(ctx).V(1).Info("Checked the copy's runtime after a refused patch", "error", runtimeErr)
		}
		return fmt.Errorf("updating the job's copy: %w", err)
	}
	p.copyWrites.Wrote(p.key, next)
	p.note(member, next)
	if hold == "" && !f.eligible.IsZero() {
		dispatchLatency.Observe(time.Since(f.eligible).Seconds())
		f.eligible, f.setbacks = time.Time{}, nil
	}
	return nil
}

// isCurrent tells whether the job that this pass has is the one in the API server.
func (p *pass) isCurrent(ctx context.Context) (bool, error) {
	if p.fresh {
		return true, nil
	}
	var live metav1.PartialObjectMetadata
	live.SetGroupVersionKind(trainerv1.GroupVersion.WithKind(trainerv1.TrainJobKind))
	switch err := p.Live.Get(ctx, p.key, &live); {
	case client.IgnoreNotFound(err) != nil:
		return false, fmt.Errorf("reading the job: %w", err)
	case p.job == nil:
		p.fresh = err != nil || live.DeletionTimestamp != nil
	default:
		p.fresh = live.ResourceVersion == p.job.ResourceVersion
	}
	return p.fresh, nil
}
