package jobs

import (
	"context"
	"errors"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/snapshot"
	"github.com/trainyard-dev/trainyard/internal/status"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

const (
	byJobSet  = "jobSetUID"
	bySubject = "subjectUID"
	workers   = 16
)

// Setup adds the controller to a manager.
func (c *Controller) Setup(ctx context.Context, mgr manager.Manager) (err error) {
	if c.status, err = status.NewWriter(ctx, mgr, c.Client, api.WorkerName); err != nil {
		return err
	}
	if c.logs, err = corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient()); err != nil {
		return err
	}
	c.clock = clock.RealClock{}
	wake := func(job client.ObjectKey) { c.waker.Wake(reconcile.Request{NamespacedName: job}) }

	c.Kueue.WakeJobs(c.Client, wake)
	c.JobSets.Setup(func(ctx context.Context, jobSets cache.Cache) error {
		return watch.OnChange(ctx, jobSets, &jobset.JobSet{}, func(set *jobset.JobSet) { wake(client.ObjectKeyFromObject(set)) })
	})
	c.JobSets.OnToggle(func(ctx context.Context) {
		watch.EachJob(ctx, c.Client, func(job *trainerv1.TrainJob) { wake(client.ObjectKeyFromObject(job)) })
	})

	ofJobSet := func(child client.Object) []string {
		if uid := child.GetLabels()[jobset.JobSetUIDKey]; uid != "" {
			return []string{uid}
		}
		return nil
	}
	indexer := mgr.GetFieldIndexer()
	return errors.Join(
		snapshot.WakeJobs(ctx, mgr, wake),
		watch.OnEvent(ctx, mgr.GetCache(), &corev1.Pod{}, func(pod *corev1.Pod, gone bool) {
			// The reconcile counts the pods that are there. Only the leader has any to forget them again.
			if name := pod.Labels[jobset.JobSetNameKey]; gone && name != "" && c.waker.Wake(reconcile.Request{}) {
				c.timePod(ctx, pod, true)
				wake(client.ObjectKey{Namespace: pod.Namespace, Name: name})
			}
		}),
		indexer.IndexField(ctx, &batchv1.Job{}, byJobSet, ofJobSet),
		indexer.IndexField(ctx, &corev1.Pod{}, byJobSet, ofJobSet),
		indexer.IndexField(ctx, &corev1.Event{}, bySubject, func(event client.Object) []string {
			return []string{string(event.(*corev1.Event).InvolvedObject.UID)}
		}),
		builder.ControllerManagedBy(mgr).Named("trainjob").
			For(&trainerv1.TrainJob{}).
			Watches(&batchv1.Job{}, handler.EnqueueRequestsFromMapFunc(c.jobOfChild)).
			Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(c.jobOfChild)).
			Watches(&corev1.Event{}, handler.EnqueueRequestsFromMapFunc(c.jobOfEvent)).
			WatchesRawSource(&c.waker).
			WithOptions(requeue.FairOptions(workers, func(request reconcile.Request) string { return request.Namespace })).
			Complete(c),
	)
}

// Check fails if no reconcile has ended for this long.
func (c *Controller) Check(limit time.Duration) error {
	return c.watchdog.Check(c.clock.Now(), limit, func() bool { return c.waker.Wake(reconcile.Request{}) })
}

// jobOfChild maps a Job or pod to its TrainJob, which has the name of their JobSet.
func (c *Controller) jobOfChild(_ context.Context, child client.Object) []reconcile.Request {
	key := client.ObjectKey{Namespace: child.GetNamespace(), Name: child.GetLabels()[jobset.JobSetNameKey]}
	if key.Name == "" {
		return nil
	}
	if pod, ok := child.(*corev1.Pod); ok {
		c.podHistory.see(key, pod)
	}
	return []reconcile.Request{{NamespacedName: key}}
}

func (c *Controller) jobOfEvent(ctx context.Context, event client.Object) []reconcile.Request {
	about := event.(*corev1.Event).InvolvedObject
	key := client.ObjectKey{Namespace: event.GetNamespace(), Name: about.Name}
	var child client.Object
	switch about.Kind {
	case "JobSet":
		return []reconcile.Request{{NamespacedName: key}}
	case "Job":
		child = &batchv1.Job{}
	case "Pod":
		child = &corev1.Pod{}
	}
	if child == nil || c.Client.Get(ctx, key, child) != nil {
		return nil
	}
	return c.jobOfChild(ctx, child)
}
