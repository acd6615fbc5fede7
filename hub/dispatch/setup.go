package dispatch

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	mcbuilder "sigs.k8s.io/multicluster-runtime/pkg/builder"
	mchandler "sigs.k8s.io/multicluster-runtime/pkg/handler"
	mcmanager "sigs.k8s.io/multicluster-runtime/pkg/manager"
	"sigs.k8s.io/multicluster-runtime/pkg/multicluster"
	mcreconcile "sigs.k8s.io/multicluster-runtime/pkg/reconcile"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/hub/internal/queue"
	"github.com/trainyard-dev/trainyard/hub/internal/recovery"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/snapshot"
	"github.com/trainyard-dev/trainyard/internal/status"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// workers is enough for ten clusters to hang at once, each holding all its slots, with some to spare.
const workers = 10*clusters.MaxCallers + 8

// Setup adds the controller to the hub's manager.
func (c *Controller) Setup(ctx context.Context, mgr mcmanager.Manager) (err error) {
	local := mgr.GetLocalManager()
	if c.status, err = status.NewWriter(ctx, local, c.Client, api.HubName); err != nil {
		return err
	}
	c.clock, c.fleet, c.queue = clock.RealClock{}, connectedFleet{c.Fleet}, queue.New(c.Client, c.Kueue, c.Policy, c.wake)
	c.Kueue.WakeJobs(c.Client, c.wake)
	c.Fleet.OnChange(c.queue.SetWorker)
	c.Fleet.OnChange(func(before, after *clusters.Member) { c.wakeJobsOn(ctx, before, after) })

	if c.Nominator != nil {
		if err := c.Nominator.Setup(local, c.queue, c.status); err != nil {
			return err
		}
	}
	return errors.Join(
		snapshot.WakeJobs(ctx, local, c.wake),
		c.watchPropagated(ctx, local),
		recovery.OnChange(ctx, local.GetCache(), func() { c.wakeAll(ctx) }),
		watch.OnChange(ctx, local.GetCache(), &corev1.Namespace{}, func(namespace *corev1.Namespace) { c.wakeUnfinished(ctx, namespace.Name) }),
		c.queue.WatchPriorities(ctx, local.GetCache()),
		local.Add(manager.RunnableFunc(c.queue.KeepTime)),
		local.Add(manager.RunnableFunc(func(ctx context.Context) error {
			if c.Fleet.Loaded(ctx) == nil {
				c.queue.Open(ctx, c.Fleet.Members)
			}
			return nil
		})),
		mcbuilder.ControllerManagedBy(mgr).Named("trainjob").
			For(&trainerv1.TrainJob{}, mcbuilder.WithEngageWithLocalCluster(true), mcbuilder.WithEngageWithProviderClusters(false)).
			Watches(&trainerv1.TrainJob{}, c.copyHandler).
			WatchesRawSource(&c.waker).
			WithClusterNotFoundWrapper(false).
			WithOptions(requeue.FairOptions(workers, func(request mcreconcile.Request) string { return request.Namespace })).
			Complete(c),
	)
}

func (c *Controller) copyHandler(multicluster.ClusterName, cluster.Cluster) handler.TypedEventHandler[client.Object, mcreconcile.Request] {
	return mchandler.TypedEnqueueRequestsFromMapFuncWithClusterPreservation(func(_ context.Context, jobCopy client.Object) []mcreconcile.Request {
		key := client.ObjectKeyFromObject(jobCopy)
		c.copyChangedAt.LoadOrStore(key, c.clock.Now())
		return []mcreconcile.Request{requestFor(key)}
	})
}

// wakeJobsOn wakes the jobs on a worker whose health or spec has changed. A changed report
// wakes none. Events of a new connection's copies can come before the connection is known, and a
// copy deleted while it was down brings none at all.
func (c *Controller) wakeJobsOn(ctx context.Context, before, after *clusters.Member) {
	if before == nil || after != nil && before.Connection == after.Connection && before.NotReady() == after.NotReady() &&
		before.Object.Generation == after.Object.Generation && before.Forced() == after.Forced() {
		return
	}
	wake := func(job *trainerv1.TrainJob) { c.wake(client.ObjectKeyFromObject(job)) }
	watch.EachJob(ctx, c.Client, wake, client.MatchingFields{clusters.ByCluster: before.Name()})
	for _, m := range []*clusters.Member{before, after} {
		if m != nil && m.Connection != nil {
			m.Connection.EachCopy(ctx, wake)
		}
	}
}

func (c *Controller) wakeAll(ctx context.Context) {
	wake := func(job *trainerv1.TrainJob) { c.wake(client.ObjectKeyFromObject(job)) }
	watch.EachJob(ctx, c.Client, wake)
	for _, m := range c.fleet.Members() {
		if m.Connection != nil {
			m.Connection.EachCopy(ctx, wake)
		}
	}
}

func (c *Controller) wakeUnfinished(ctx context.Context, namespace string) {
	watch.EachJob(ctx, c.Client, func(job *trainerv1.TrainJob) {
		if !lifecycle.Finished(job) {
			c.wake(client.ObjectKeyFromObject(job))
		}
	}, client.InNamespace(namespace))
}

// watchPropagated needs a cache of its own, as the manager's selects these kinds by other rules.
func (c *Controller) watchPropagated(ctx context.Context, mgr manager.Manager) error {
	propagated, err := watch.NewLabelled(mgr, api.LabelPropagate)
	if err != nil {
		return err
	}
	c.propagatedCache, c.watches = propagated, propagated.Health
	for _, kind := range []string{jobsets.KindSecret, jobsets.KindConfigMap} {
		if err := watch.OnChange(ctx, propagated, watch.Metadata(corev1.SchemeGroupVersion.WithKind(kind)), func(object *metav1.PartialObjectMetadata) {
			c.wakeUnfinished(ctx, object.Namespace)
		}); err != nil {
			return err
		}
	}
	return nil
}
