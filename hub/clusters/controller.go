package clusters

import (
	"context"
	"errors"
	"fmt"
	"slices"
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
	"github.com/trainyard-dev/trainyard/internal/text"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// ByCluster indexes the hub's unfinished jobs by the cluster that they are placed on.
const ByCluster = "unfinishedOn"

const (
	// figuresPeriod is the least time between two writes that change only counts.
	figuresPeriod   = time.Second
	deletionRecheck = 2 * time.Second
	// forceGrace covers a pod's default grace period. A job that is seen to stop need not wait out the fence.
	forceGrace = 45 * time.Second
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
	alarm := &lifecycle.Alarm{Now: time.Now()}
	err := client.IgnoreNotFound(c.reconcile(ctx, m, alarm))
	return requeue.Result(ctx, time.Now(), alarm.Next(), err)
}

func (c *Controller) reconcile(ctx context.Context, m *Member, alarm *lifecycle.Alarm) error {
	object := m.Object.DeepCopy()
	if object.DeletionTimestamp == nil && controllerutil.AddFinalizer(object, api.FinalizerCopies) {
		return c.patchFinalizers(ctx, m.Object, object)
	}

	setStatus(object, m, int(object.Status.Jobs))
	was, now := &m.Object.Status, &object.Status
	urgent := was.Identity != now.Identity || was.Scheduling != now.Scheduling || !equality.Semantic.DeepEqual(was.Conditions, now.Conditions)
	if last, known := c.counted.Load(m.Name()); known && !urgent && !alarm.Passed(last.(time.Time).Add(figuresPeriod)) {
		return nil
	}
	c.counted.Store(m.Name(), alarm.Now)
	now.Jobs = 0
	watch.EachJob(ctx, c.Client, func(*trainerv1.TrainJob) { now.Jobs++ }, client.MatchingFields{ByCluster: m.Name()})

	if object.DeletionTimestamp != nil {
		waitsFor := c.obstacleToDeletion(ctx, m, int(now.Jobs))
		if waitsFor == nil {
			c.forced.Delete(object.UID)
			controllerutil.RemoveFinalizer(object, api.FinalizerCopies)
			object.Status = *was
			return c.patchFinalizers(ctx, m.Object, object)
		}
		setCondition(object, api.ConditionDeleting, metav1.ConditionTrue, *waitsFor)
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

// obstacleToDeletion returns nil once the cluster may go. The dispatcher removes the copies on a
// cluster that is forced.
func (c *Controller) obstacleToDeletion(ctx context.Context, m *Member, jobs int) *Finding {
	force := fmt.Sprintf("to give them up, run kubectl trainyard leave %s --force", m.Name())
	switch {
	case m.Object.Status.Identity == "":
		return nil
	case m.Connection == nil && m.Forced() && m.Health.Reason != api.ReasonConnecting:
		return nil
	case m.Connection == nil:
		return &Finding{api.ReasonUnreachable, "the worker cannot be asked whether it still holds jobs of this hub; " + force}
	}

	var copies metav1.PartialObjectMetadataList
	copies.SetGroupVersionKind(trainerv1.GroupVersion.WithKind(trainerv1.TrainJobKind + "List"))
	if err := m.Connection.Client.List(ctx, &copies, client.MatchingLabels{api.LabelHub: string(c.Fleet.Hub)}); err != nil {
		return m.Connection.diagnose(err)
	}
	var names []string
	for i := range copies.Items {
		// Force does not wait for copies that are on their way out, or that the hub may no longer delete.
		item := &copies.Items[i]
		if !m.Forced() || item.DeletionTimestamp == nil && (m.Report == nil || slices.Contains(m.Report.Namespaces, item.Namespace)) {
			names = append(names, item.Namespace+"/"+item.Name)
		}
	}
	switch {
	case len(names) > 0:
		return &Finding{api.ReasonCopiesRemain, fmt.Sprintf("the worker still holds %s of this hub (%s), which go when the jobs are deleted; %s",
			text.Count(len(names), "job"), text.Line(text.List(names, 5), 700), force)}
	case jobs > 0 && !m.Forced():
		return &Finding{api.ReasonCopiesRemain, fmt.Sprintf("waiting for %s to leave; %s", text.Count(jobs, "job"), force)}
	case jobs > 0 && c.forcedFor(m) < forceGrace:
		return &Finding{api.ReasonCopiesRemain, fmt.Sprintf("waiting up to %s for the pods of %s to stop", forceGrace, text.Count(jobs, "job"))}
	}
	return nil
}

func (c *Controller) forcedFor(m *Member) time.Duration {
	since, _ := c.forced.LoadOrStore(m.Object.UID, time.Now())
	return time.Since(since.(time.Time))
}
