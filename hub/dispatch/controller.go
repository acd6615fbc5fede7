// Package dispatch runs each of the hub's jobs on one worker at a time. One reconciler, keyed by
// namespace and name, sees the job and every copy of that name in the fleet.
//
// Its safety rests on one order of writes: a copy is created held, then recorded in the job's
// status under an optimistic lock, and only the recorded copy is ever released. Likewise a move is
// on record before the copy is held, and confirmed on record before the copy is deleted.
package dispatch

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	mcreconcile "sigs.k8s.io/multicluster-runtime/pkg/reconcile"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/snapshot"
	"github.com/trainyard-dev/trainyard/internal/status"
	"github.com/trainyard-dev/trainyard/internal/watch"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// Controller reconciles the hub's TrainJobs.
type Controller struct {
	Client   client.Client
	Live     client.Reader
	Renderer *render.Renderer
	Fleet    *clusters.Fleet
	Kueue    queueing.Kueue
	// FenceMargin is added to the wait for a lost worker to have stopped its pods.
	FenceMargin time.Duration

	status    *status.Writer
	scheduler *placement.Scheduler
	waker     requeue.Waker[mcreconcile.Request]
	warmUp    warmUp
	// travelling caches the metadata of the Secrets and ConfigMaps that are labelled to propagate.
	travelling client.Reader
	// memos holds a *memo for each unfinished job, and heard the time of each unread change to a copy.
	memos, heard sync.Map
	copyWrites   watch.OwnWrites[client.ObjectKey]
}

// pass is one reconcile of one name.
type pass struct {
	*Controller
	key   client.ObjectKey
	alarm *lifecycle.Alarm
	// job is nil if there is none, or it is being deleted.
	job    *trainerv1.TrainJob
	copies []located
	// fresh is true if a write or a live read has shown job to be current since copies were read.
	fresh bool
	// slots are the workers that this pass may call.
	slots []*clusters.Connection
}

// located is a copy, of any hub's, and where it is.
type located struct {
	*trainerv1.TrainJob
	member *clusters.Member
}

// Reconcile implements reconcile.TypedReconciler.
func (c *Controller) Reconcile(ctx context.Context, request mcreconcile.Request) (reconcile.Result, error) {
	if err := c.Fleet.Loaded(ctx); err != nil {
		return reconcile.Result{}, err
	}
	p := &pass{Controller: c, key: request.NamespacedName, alarm: &lifecycle.Alarm{Now: time.Now()}}
	ctx = log.IntoContext(ctx, log.FromContext(ctx).WithValues("job", p.key.String()))
	defer c.warmUp.seen(p.key)
	defer p.leaveSlots()

	err := p.run(ctx)
	if errors.Is(err, clusters.ErrBusy) {
		err = nil
	}
	return requeue.Result(ctx, time.Now(), p.alarm.Next(), err)
}

func (p *pass) run(ctx context.Context) error {
	job := &trainerv1.TrainJob{}
	switch err := p.Client.Get(ctx, p.key, job); {
	case apierrors.IsNotFound(err) || job.DeletionTimestamp != nil:
		p.status.Written.Forget(p.key)
	case err != nil:
		return err
	case p.status.Written.Stale(p.key, job):
		return nil
	default:
		p.job = job
	}
	for _, member := range p.Fleet.Members() {
		if member.Connection != nil {
			if found := member.Connection.Copy(ctx, p.key); found != nil {
				p.copies = append(p.copies, located{found, member})
			}
		}
	}

	var err error
	switch {
	case p.job == nil:
		p.forget()
	case lifecycle.RoleOf(job) != lifecycle.RoleOwn:
		p.forget()
		err = p.status.DeleteIfExpired(ctx, job, lifecycle.PolicyOf(job, nil), p.alarm)
	default:
		err = p.manage(ctx)
	}
	if apierrors.IsConflict(err) {
		return err
	}
	return errors.Join(err, p.sweep(ctx))
}

// manage takes the hub's own job as far as it can go now.
func (p *pass) manage(ctx context.Context) error {
	runtime, runtimeErr := snapshot.Store{Client: p.Client, Live: p.Live}.Ensure(ctx, p.job)
	if lifecycle.Finished(p.job) {
		return errors.Join(runtimeErr, p.keepFinished(ctx, lifecycle.PolicyOf(p.job, runtime)))
	}
	f := p.gather(ctx, runtime, runtimeErr)
	var err error
	// A step that changes the placement only records it. The next acts on the record.
	for again := true; again && err == nil && !lifecycle.Finished(p.job); {
		before := p.job.DeepCopy()
		lifecycle.UpdateTimes(p.job, p.alarm.Now)
		var state lifecycle.State
		if isPlaced(p.job) {
			state, err = p.supervise(ctx, f, before)
		} else {
			state, err = p.place(ctx, f)
		}
		if errors.Is(err, clusters.ErrBusy) && !isPlaced(before) {
			// The job is moments from its turn, and a status for this instant would be a wasted write.
			return err
		}
		lifecycle.Enter(p.job, state, p.alarm.Now)
		if saveErr := p.save(ctx, before); saveErr != nil {
			return saveErr
		}
		again = placementChanged(before, p.job)
	}
	if lifecycle.Finished(p.job) {
		return errors.Join(err, p.keepFinished(ctx, f.policy))
	}
	return err
}

func (p *pass) save(ctx context.Context, before *trainerv1.TrainJob) error {
	heard, wasHeard := p.heard.LoadAndDelete(p.key)
	if err := p.status.Write(ctx, before, p.job); err != nil {
		p.job = before
		return err
	}
	if p.job.ResourceVersion == before.ResourceVersion {
		return nil
	}
	p.fresh = true
	if wasHeard && isPlaced(before) {
		statusLatency.Observe(time.Since(heard.(time.Time)).Seconds())
	}
	if isPlaced(before) && !isPlaced(p.job) {
		p.announceDeparture(ctx)
	}
	return nil
}

// keepFinished takes a progress report that was still on its way, and applies the TTL.
func (p *pass) keepFinished(ctx context.Context, policy lifecycle.Policy) error {
	p.forget()
	before := p.job.DeepCopy()
	lifecycle.UpdateTimes(p.job, p.alarm.Now)
	if recorded := p.recordedCopy(); recorded != nil {
		jobsync.FoldProgress(p.job, recorded)
	}
	if err := p.save(ctx, before); err != nil {
		return err
	}
	return p.status.DeleteIfExpired(ctx, p.job, policy, p.alarm)
}

// forget drops what is kept in memory for an unfinished job.
func (p *pass) forget() {
	p.scheduler.Withdraw(p.key)
	p.scheduler.Unbook(p.key)
	p.memos.Delete(p.key)
	p.heard.Delete(p.key)
	if len(p.copies) == 0 {
		p.copyWrites.Forget(p.key)
	}
}

// worker returns a worker's client, once this pass has a slot to call it.
func (p *pass) worker(member *clusters.Member) (client.Client, error) {
	connection := member.Connection
	if connection == nil {
		return nil, errors.New("the connection to " + member.Name() + " is down")
	}
	if !slices.Contains(p.slots, connection) {
		if err := connection.Enter(p.key, p.wake); err != nil {
			return nil, err
		}
		p.slots = append(p.slots, connection)
	}
	return connection.Client, nil
}

func (p *pass) leaveSlots() {
	for _, connection := range p.slots {
		connection.Leave()
	}
}

func (c *Controller) wake(job client.ObjectKey) { c.waker.Wake(requestFor(job)) }

// requestFor names no cluster, so that one job has one key whichever cluster an event came from.
func requestFor(job client.ObjectKey) mcreconcile.Request {
	return mcreconcile.Request{Request: reconcile.Request{NamespacedName: job}}
}
