// Package queue puts the hub's jobs and workers before the placement.Scheduler.
package queue

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/hub/internal/protocol"
	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// Queue is the leader's one scheduler.
type Queue struct {
	hub       client.Reader
	kueue     queueing.Kueue
	wake      func(client.ObjectKey)
	scheduler *placement.Scheduler
	pack      bool
	warmUp    warmUp
}

// New returns a queue that makes no offer until Open. Wake must not block.
func New(hub client.Reader, kueue queueing.Kueue, policy placement.Policy, wake func(client.ObjectKey)) *Queue {
	q := &Queue{hub: hub, kueue: kueue, wake: wake, scheduler: placement.NewScheduler(wake), pack: policy.Pack}
	q.scheduler.SetPolicy(policy)
	return q
}

// KeepTime tells the scheduler the time until the context ends.
func (q *Queue) KeepTime(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(context.Context) { q.scheduler.Advance(time.Now()) }, 250*time.Millisecond)
	return nil
}

// WatchPriorities ranks the waiting jobs again when a priority class comes, goes or changes.
func (q *Queue) WatchPriorities(ctx context.Context, informers cache.Informers) error {
	q.kueue.Setup(func(ctx context.Context, kueueCache cache.Cache) error {
		return watch.OnChange(ctx, kueueCache, &kueue.WorkloadPriorityClass{}, func(*kueue.WorkloadPriorityClass) { q.scheduler.WakeWaiting() })
	})
	return watch.OnChange(ctx, informers, &schedulingv1.PriorityClass{}, func(*schedulingv1.PriorityClass) { q.scheduler.WakeWaiting() })
}

// SetWorker passes on every change to a worker but a bare heartbeat.
func (q *Queue) SetWorker(before, after *clusters.Member) {
	switch {
	case after == nil:
		q.scheduler.SetCluster(before.Name(), nil)
	case before == nil || before.NotReady() != after.NotReady() || before.Object.Generation != after.Object.Generation ||
		!maps.Equal(before.Object.Labels, after.Object.Labels) || before.Report != after.Report && !equality.Semantic.DeepEqual(roomOf(before), roomOf(after)):
		q.scheduler.SetCluster(after.Name(), placement.NewCluster(after.Object, after.NotReady(), roomOf(after)))
	}
}

func roomOf(m *clusters.Member) *yardv1.Room {
	if m.Report == nil {
		return &yardv1.Room{}
	}
	return &m.Report.Room
}

var noPods = placement.NewDemand()

// Book makes the scheduler hold for a job, which is nil if it is gone, no more than the booking says.
func (q *Queue) Book(key client.ObjectKey, job *trainerv1.TrainJob, needs Needs, booking protocol.Booking) {
	switch {
	case booking.Room && needs.demand != nil:
		q.scheduler.Book(key, job.Status.Placement.Cluster, job.Status.Placement.CopyUID, loadOf(job, needs))
	case booking.Idle:
		q.scheduler.Book(key, job.Status.Placement.Cluster, job.Status.Placement.CopyUID, placement.Load{Demand: noPods})
	default:
		q.scheduler.Unbook(key)
	}
	if !booking.Line {
		q.scheduler.Withdraw(key)
	}
}

// Withdraw gives up a place in line, or the room that was offered for it.
func (q *Queue) Withdraw(key client.ObjectKey) { q.scheduler.Withdraw(key) }

// Scheduling returns the job's size and priority, which stay as they were while they cannot be read.
func (q *Queue) Scheduling(ctx context.Context, job *trainerv1.TrainJob, needs Needs) (trainerv1.Scheduling, error) {
	priority, err := q.priority(ctx, job, needs)
	if err != nil || needs.demand == nil {
		return trainerv1.Scheduling{GPUs: job.Status.Scheduling.GPUs, Priority: job.Status.Scheduling.Priority}, err
	}
	return trainerv1.Scheduling{GPUs: needs.demand.GPUs(), Priority: priority}, nil
}

// Wanted tells whether a waiting job lacks only room on this cluster.
func (q *Queue) Wanted(cluster string) bool { return q.scheduler.Wanted(cluster) }

// Seek asks for a cluster among those that the job's selector matches.
func (q *Queue) Seek(ctx context.Context, job *trainerv1.TrainJob, needs Needs, info protocol.JobInfo, seek protocol.Seek) (protocol.Offer, error) {
	var namespace corev1.Namespace
	if err := q.hub.Get(ctx, client.ObjectKey{Name: job.Namespace}, &namespace); err != nil {
		return protocol.Offer{}, fmt.Errorf("reading the job's namespace: %w", err)
	}
	rank := placement.Rank{Priority: info.Scheduling.Priority, Created: job.CreationTimestamp.Time}
	load := loadOf(job, needs)
	if load.Demand == nil {
		// Only a job that has a copy seeks without having been rendered, and it must still resume.
		load.Demand, seek.Only = noPods, seek.Previous
	}
	answer := q.scheduler.Ask(client.ObjectKeyFromObject(job), rank, &placement.Request{
		Load: load, NamespaceLabels: namespace.Labels, Selector: info.Settings.Selector, Preferences: info.Settings.Preferences, Pack: q.pack,
		Previous: seek.Previous, Resumes: seek.Resumes, Only: seek.Only, Refusals: seek.Refusals, NeedsRoom: seek.NeedsRoom,
		Since: ptr.Deref(job.Status.StartTime, job.CreationTimestamp).Time,
	})
	return protocol.Offer{Cluster: answer.Cluster, Why: answer.Why, Refusals: answer.Refusals, Omitted: answer.Omitted, HeldOn: answer.HeldOn}, nil
}

// Excludes tells whether the job's selector, or the cluster's own, keeps the job off that cluster.
func (q *Queue) Excludes(ctx context.Context, cluster *yardv1.WorkerCluster, job *trainerv1.TrainJob, selector labels.Selector) bool {
	if !selector.Matches(cluster.SelectorLabels()) {
		return true
	}
	var namespace corev1.Namespace
	namespaces, err := metav1.LabelSelectorAsSelector(cmp.Or(cluster.Spec.NamespaceSelector, &metav1.LabelSelector{}))
	return err == nil && q.hub.Get(ctx, client.ObjectKey{Name: job.Namespace}, &namespace) == nil && !namespaces.Matches(labels.Set(namespace.Labels))
}

// priority is that of the job's WorkloadPriorityClass on the hub, else of its pods' PriorityClass
// there, else 0: the order in which Kueue looks.
func (q *Queue) priority(ctx context.Context, job *trainerv1.TrainJob, needs Needs) (int32, error) {
	if name := job.Labels[kueueconstants.WorkloadPriorityClassLabel]; name != "" {
		var class kueue.WorkloadPriorityClass
		classes, err := q.kueue.Reader(ctx)
		if classes != nil {
			err = classes.Get(ctx, client.ObjectKey{Name: name}, &class)
		}
		if class.Name != "" || client.IgnoreNotFound(err) != nil {
			return class.Value, err
		}
	}
	if needs.priorityClass == "" {
		return 0, nil
	}
	var class schedulingv1.PriorityClass
	err := q.hub.Get(ctx, client.ObjectKey{Name: needs.priorityClass}, &class)
	return class.Value, client.IgnoreNotFound(err)
}

func loadOf(job *trainerv1.TrainJob, needs Needs) placement.Load {
	return placement.Load{Demand: needs.demand, Namespace: job.Namespace, Queue: queueing.Queue(job)}
}
