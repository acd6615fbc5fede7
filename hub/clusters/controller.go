package clusters

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// ByCluster indexes the hub's unfinished jobs by the cluster that they are placed on.
const ByCluster = "unfinishedOn"

const (
	// figuresPeriod is the least time between two writes that change only counts.
	figuresPeriod   = time.Second
	deletionRecheck = 2 * time.Second
)

// Controller writes each WorkerCluster's status, and lets it go once it holds no copy.
type Controller struct {
	Client client.Client
	Fleet  *Fleet

	// counted holds when each cluster's figures were last taken.
	counted sync.Map
	// forced holds, by UID, when each cluster was first seen forced.
	forced sync.Map
}

// Setup adds the controller to a manager.
func (c *Controller) Setup(ctx context.Context, mgr manager.Manager) error {
	waker := &requeue.Waker[reconcile.Request]{}
	c.Fleet.OnChange(func(_, after *Member) {
		if after != nil {
			waker.Wake(reconcile.Request{NamespacedName: client.ObjectKey{Name: after.Name()}})
		}
	})
	return errors.Join(
		mgr.GetFieldIndexer().IndexField(ctx, &trainerv1.TrainJob{}, ByCluster, unfinishedOn),
		builder.ControllerManagedBy(mgr).For(&yardv1.WorkerCluster{}).
			Watches(&trainerv1.TrainJob{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, job client.Object) (requests []reconcile.Request) {
				for _, name := range unfinishedOn(job) {
					requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Name: name}})
				}
				return requests
			})).
			WatchesRawSource(waker).
			WithOptions(controller.Options{MaxConcurrentReconciles: 8, RateLimiter: requeue.Backoff[reconcile.Request]()}).
			Complete(c),
	)
}

func unfinishedOn(object client.Object) []string {
	job := object.(*trainerv1.TrainJob)
	if p := job.Status.Placement; p != nil && p.Cluster != "" && !lifecycle.Finished(job) {
		return []string{p.Cluster}
	}
	return nil
}

// Reconcile implements reconcile.Reconciler.
func (c *Controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	m := c.Fleet.Member(request.Name)
	if m == nil {
		c.counted.Delete(request.Name)
		return reconcile.Result{}, nil
	}
	alarm := &lifecycle.Alarm{Now: c.Fleet.clock.Now()}
	err := client.IgnoreNotFound(c.reconcile(ctx, m, alarm))
	return requeue.Result(ctx, c.Fleet.clock.Now(), alarm.Next(), err)
}

func (c *Controller) reconcile(ctx context.Context, m *Member, alarm *lifecycle.Alarm) error {
	object := m.Object.DeepCopy()
	if object.DeletionTimestamp == nil && controllerutil.AddFinalizer(object, api.FinalizerCopies) {
		return c.patchFinalizers(ctx, m.Object, object)
	}

	setStatus(object, m)
	was, now := &m.Object.Status, &object.Status
	urgent := was.Identity != now.Identity || was.Scheduling != now.Scheduling || !equality.Semantic.DeepEqual(was.Conditions, now.Conditions)
	if last, known := c.counted.Load(m.Name()); known && !urgent && !alarm.Passed(last.(time.Time).Add(figuresPeriod)) {
		return nil
	}
	c.counted.Store(m.Name(), alarm.Now)
	now.Jobs = 0
	watch.EachJob(ctx, c.Client, func(*trainerv1.TrainJob) { now.Jobs++ }, client.MatchingFields{ByCluster: m.Name()})

	if object.DeletionTimestamp != nil {
		var forcedFor time.Duration
		if m.Forced() {
			since, _ := c.forced.LoadOrStore(object.UID, alarm.Now)
			forcedFor = alarm.Now.Sub(since.(time.Time))
		}
		copies, err := c.liveCopies(ctx, m)
		switch waitsFor := obstacleToDeletion(m, copies, int(now.Jobs), forcedFor); {
		case errors.Is(err, ErrBusy):
		case err != nil:
			setCondition(object, api.ConditionDeleting, metav1.ConditionTrue, m.Connection.diagnose(err))
		case waitsFor != nil:
			setCondition(object, api.ConditionDeleting, metav1.ConditionTrue, *waitsFor)
		default:
			c.forced.Delete(object.UID)
			controllerutil.RemoveFinalizer(object, api.FinalizerCopies)
			object.Status = *was
			return c.patchFinalizers(ctx, m.Object, object)
		}
		alarm.In(deletionRecheck)
	}
	if equality.Semantic.DeepEqual(was, now) {
		return nil
	}
	return c.Client.Status().Update(ctx, object)
}

func (c *Controller) patchFinalizers(ctx context.Context, before, after *yardv1.WorkerCluster) error {
	if len(before.Finalizers) == len(after.Finalizers) {
		return nil
	}
	return c.Client.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// liveCopies lists this hub's copies on a worker, if that can be asked.
func (c *Controller) liveCopies(ctx context.Context, m *Member) ([]metav1.PartialObjectMetadata, error) {
	if m.Connection == nil {
		return nil, nil
	}
	// A deletion is looked at again soon in any case, so it needs no waking.
	if err := m.Connection.Enter(client.ObjectKey{Name: m.Name()}, func(client.ObjectKey) {}); err != nil {
		return nil, err
	}
	defer m.Connection.Leave()
	var copies metav1.PartialObjectMetadataList
	copies.SetGroupVersionKind(m.Connection.endpoint.Copies.GroupVersionKind)
	err := m.Connection.Client.List(ctx, &copies, client.MatchingLabels{api.LabelHub: string(c.Fleet.Hub)})
	return copies.Items, err
}
