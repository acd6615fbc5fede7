// Package dispatch runs each of the hub's jobs on one worker at a time. One reconciler, keyed by
// namespace and name, observes the job and every copy of that name in the fleet, and takes the
// steps that hub/internal/protocol decides on.
package dispatch

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	mcreconcile "sigs.k8s.io/multicluster-runtime/pkg/reconcile"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/hub/internal/multikueue"
	"github.com/trainyard-dev/trainyard/hub/internal/protocol"
	"github.com/trainyard-dev/trainyard/hub/internal/queue"
	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/settings"
	"github.com/trainyard-dev/trainyard/internal/status"
	"github.com/trainyard-dev/trainyard/internal/watch"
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
	Policy      placement.Policy
	// HideOutput keeps what containers write out of every job's status.
	HideOutput bool
	// Nominator, if set, shares the scheduler, for the jobs that MultiKueue dispatches.
	Nominator *multikueue.Dispatcher
	// Recorded, if set, tells whether the history has a finished job, which its TTL waits a little for.
	Recorded func(*trainerv1.TrainJob) bool

	clock  clock.PassiveClock
	fleet  fleet
	status *status.Writer
	queue  *queue.Queue
	waker  requeue.Waker[mcreconcile.Request]
	// propagatedCache holds the metadata of the Secrets and ConfigMaps that are labelled to propagate.
	propagatedCache client.Reader
	// kept holds a *kept for each unfinished job, and copyChangedAt the time of each unread change to a copy.
	kept, copyChangedAt sync.Map
	copyWrites          watch.OwnWrites[copyKey]
	watchdog            requeue.Watchdog
	// watches are those of propagatedCache.
	watches *watch.Health
}

// copyKey keeps what one worker says of a copy apart from what another does.
type copyKey struct {
	cluster string
	client.ObjectKey
}

// fleet is what the controller reads of a clusters.Fleet.
type fleet interface {
	Loaded(context.Context) error
	Members() []*clusters.Member
	LastRenewal(types.UID) time.Time
	CopyOn(context.Context, *clusters.Member, client.ObjectKey) *trainerv1.TrainJob
}

type connectedFleet struct{ *clusters.Fleet }

func (connectedFleet) CopyOn(ctx context.Context, m *clusters.Member, key client.ObjectKey) *trainerv1.TrainJob {
	return m.Connection.Copy(ctx, key)
}

// Reconcile implements reconcile.TypedReconciler.
func (c *Controller) Reconcile(ctx context.Context, request mcreconcile.Request) (reconcile.Result, error) {
	if err := c.fleet.Loaded(ctx); err != nil {
		return reconcile.Result{}, err
	}
	defer c.watchdog.Progressed()
	key := request.NamespacedName
	if c.queue.PutOff(ctx, key) {
		return reconcile.Result{}, nil
	}
	ctx = log.IntoContext(ctx, log.FromContext(ctx).WithValues("job", key.String()))
	defer c.queue.Reconciled(key)

	in, s, err := c.observe(ctx, key)
	if errors.Is(err, protocol.ErrStale) {
		return reconcile.Result{}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	defer s.leaveSlots()
	s.retry = errors.Join(s.retry, c.followSuspend(ctx, in.Job))
	for {
		plan := protocol.Decide(in)
		c.queue.Book(key, in.Job, s.needs, plan.Booking)
		if plan.Next == nil {
			return c.finish(ctx, s, in, plan)
		}
		in = in.After(plan, c.act(ctx, s, in, plan))
	}
}

// followSuspend takes a job out of the hub's Kueue while it has the annotation. Its user may not
// write the Workload, and this gives them no more than stopping their own job.
func (c *Controller) followSuspend(ctx context.Context, job *trainerv1.TrainJob) error {
	if job == nil || lifecycle.Finished(job) || !slices.ContainsFunc(job.Spec.RuntimePatches, patches.IsKueue) {
		return nil
	}
	admission, err := c.Kueue.Observe(ctx, job)
	if err != nil {
		return err
	}
	suspend, _ := settings.Bool(job.Annotations[api.AnnotationSuspend])
	return admission.Hold(ctx, c.Client, suspend)
}

// Check fails if no reconcile has ended for this long, or a watch has been broken.
func (c *Controller) Check(limit time.Duration) error {
	return errors.Join(c.watches.Check(limit), c.watchdog.Check(c.clock.Now(), limit, func() bool { return c.waker.Wake(mcreconcile.Request{}) }))
}

func (c *Controller) wake(job client.ObjectKey) {
	if !c.Nominator.Wake(job) {
		c.waker.Wake(requestFor(job))
	}
}

// requestFor names no cluster, so that one job has one key whichever cluster an event came from.
func requestFor(job client.ObjectKey) mcreconcile.Request {
	return mcreconcile.Request{Request: reconcile.Request{NamespacedName: job}}
}
