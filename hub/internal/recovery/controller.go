package recovery

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// The workers' copies and Leases are looked at again this often: in a recovery, and after one.
const busyPeriod, idlePeriod = time.Second, 30 * time.Second

// Controller writes the Recovery's status, and acts on its spec.
type Controller struct {
	Client client.Client
	Fleet  *clusters.Fleet

	seen map[leaseKey]sighting
}

// Setup adds the controller to a manager.
func (c *Controller) Setup(mgr manager.Manager) error {
	c.seen = map[leaseKey]sighting{}
	waker := &requeue.Waker[reconcile.Request]{}
	c.Fleet.OnChange(func(before, after *clusters.Member) {
		if before == nil || after == nil || before.Connection != after.Connection {
			waker.Wake(reconcile.Request{NamespacedName: client.ObjectKey{Name: yardv1.RecoveryName}})
		}
	})
	return builder.ControllerManagedBy(mgr).For(&yardv1.Recovery{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		WatchesRawSource(waker).WithOptions(controller.Options{RateLimiter: requeue.Backoff[reconcile.Request]()}).Complete(c)
}

// Reconcile implements reconcile.Reconciler.
func (c *Controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	before := State{&yardv1.Recovery{}}
	if err := errors.Join(c.Fleet.Loaded(ctx), c.Client.Get(ctx, request.NamespacedName, before.Recovery)); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	members, next := c.Fleet.Members(), State{before.DeepCopy()}
	next.Status = yardv1.RecoveryStatus{ObservedGeneration: before.Generation, Clusters: c.takeOver(ctx, before, members, time.Now())}
	watch.EachJob(ctx, c.Client, func(job *trainerv1.TrainJob) {
		if lifecycle.AwaitsAdoption(job) {
			next.Status.RestoredJobsWaiting++
		}
	})
	var runs []yardv1.OrphanedRun
	for i, m := range members {
		runs = append(runs, c.settleRuns(ctx, next, m, &next.Status.Clusters[i])...)
	}
	next.Status.Runs = runs[:min(len(runs), yardv1.MaxListedRuns)]
	next.Status.OmittedRuns = int32(len(runs) - len(next.Status.Runs))

	period := idlePeriod
	if next.Orders().Paused || next.Status.RestoredJobsWaiting > 0 || len(next.Spec.BringBack)+len(next.Spec.Delete) > 0 ||
		slices.ContainsFunc(members, func(m *clusters.Member) bool { _, pending := next.On(m.Name()); return pending && m.Connection != nil }) {
		period = busyPeriod
	}
	var err error
	if !equality.Semantic.DeepEqual(&before.Status, &next.Status) {
		err = c.Client.Status().Update(ctx, next.Recovery)
	}
	if err == nil {
		err = c.dropDone(ctx, next.Recovery, runs)
	}
	return requeue.Result(ctx, time.Now(), time.Now().Add(period), err)
}

// dropDone removes the orders that have been carried out, and the clusters that have answered after all.
func (c *Controller) dropDone(ctx context.Context, recovery *yardv1.Recovery, runs []yardv1.OrphanedRun) error {
	next := recovery.DeepCopy()
	done := func(uid types.UID) bool {
		return !slices.ContainsFunc(runs, func(run yardv1.OrphanedRun) bool { return run.CopyUID == uid })
	}
	next.Spec.BringBack, next.Spec.Delete = slices.DeleteFunc(next.Spec.BringBack, done), slices.DeleteFunc(next.Spec.Delete, done)
	next.Spec.Unanswered = slices.DeleteFunc(next.Spec.Unanswered, func(name string) bool {
		return slices.ContainsFunc(next.Status.Clusters, func(c yardv1.RecoveryCluster) bool { return c.Name == name && c.Answered }) &&
			!slices.ContainsFunc(runs, func(run yardv1.OrphanedRun) bool { return run.Cluster == name })
	})
	if equality.Semantic.DeepEqual(&recovery.Spec, &next.Spec) {
		return nil
	}
	return c.Client.Patch(ctx, next, client.MergeFromWithOptions(recovery, client.MergeFromWithOptimisticLock{}))
}
