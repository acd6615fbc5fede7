// Package multikueue makes the hub MultiKueue's external dispatcher: it nominates the clusters that
// Kueue offers a Workload to, and sees that an evicted job is queued again. Kueue does the rest.
package multikueue

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/protocol"
	"github.com/trainyard-dev/trainyard/hub/internal/queue"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/settings"
	"github.com/trainyard-dev/trainyard/internal/snapshot"
	"github.com/trainyard-dev/trainyard/internal/status"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

const (
	// keyPrefix keeps a Workload's place in the scheduler apart from any job's.
	keyPrefix = "workload/"
	// roomTime is how long a Workload keeps its room once a cluster has admitted it, for its pods to show in the report.
	roomTime = 5 * time.Second
	// recheck paces a pending Workload's look at what has no watch here, such as a cluster's labels.
	recheck = 10 * time.Second
)

// Dispatcher reconciles Workloads.
type Dispatcher struct {
	Client   client.Client
	Live     client.Reader
	Renderer *render.Renderer
	Kueue    queueing.Kueue
	// WidenAfter is how long a TrainJob waits for the one best cluster before it gets all that it allows.
	WidenAfter time.Duration

	queue  *queue.Queue
	events *status.Writer
	waker  requeue.Waker[reconcile.Request]
}

// Setup adds the dispatcher to the manager of the hub that has this queue.
func (d *Dispatcher) Setup(mgr manager.Manager, jobs *queue.Queue, events *status.Writer) error {
	if d.WidenAfter <= 0 {
		return errors.New("--multikueue-widen-after must be a duration such as 5m")
	}
	d.queue, d.events = jobs, events
	changed := requeue.NewSignal()
	d.Kueue.OnToggle(func(context.Context) { changed.Raise() })
	d.Kueue.Setup(func(ctx context.Context, objects cache.Cache) (err error) {
		for _, kind := range []client.Object{&kueue.AdmissionCheck{}, &kueue.MultiKueueConfig{}, &kueue.MultiKueueCluster{}} {
			err = errors.Join(err, watch.OnChange(ctx, objects, kind, func(client.Object) { changed.Raise() }))
		}
		return errors.Join(err, watch.OnChange(ctx, objects, &kueue.Workload{}, d.wakeWorkload))
	})
	return builder.ControllerManagedBy(mgr).Named("multikueue").
		WatchesRawSource(source.Func(func(ctx context.Context, requests workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			defer func() { go d.wakeAll(ctx, changed) }()
			return d.waker.Start(ctx, requests)
		})).
		WithOptions(requeue.FairOptions(8, func(request reconcile.Request) string { return request.Namespace })).
		Complete(d)
}

func (d *Dispatcher) wakeWorkload(workload *kueue.Workload) {
	d.waker.Wake(reconcile.Request{NamespacedName: client.ObjectKeyFromObject(workload)})
}

func (d *Dispatcher) wakeAll(ctx context.Context, again requeue.Signal) {
	for {
		var workloads kueue.WorkloadList
		if cached, _ := d.Kueue.Reader(ctx); cached != nil && cached.List(ctx, &workloads, client.UnsafeDisableDeepCopy) == nil {
			for i := range workloads.Items {
				d.wakeWorkload(&workloads.Items[i])
			}
		}
		select {
		case <-again:
		case <-ctx.Done():
			return
		}
	}
}

// Wake takes the scheduler's word for a Workload, and tells whether the key was one's. The dispatcher may be nil.
func (d *Dispatcher) Wake(key client.ObjectKey) bool {
	name, ours := strings.CutPrefix(key.Name, keyPrefix)
	return ours && d.waker.Wake(reconcile.Request{NamespacedName: client.ObjectKey{Namespace: key.Namespace, Name: name}})
}

// Reconcile implements reconcile.Reconciler.
func (d *Dispatcher) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	alarm, place := &lifecycle.Alarm{Now: time.Now()}, client.ObjectKey{Namespace: request.Namespace, Name: keyPrefix + request.Name}
	inLine, err := d.reconcile(ctx, request.NamespacedName, place, alarm)
	if !inLine {
		d.queue.Withdraw(place)
	}
	return requeue.Result(ctx, time.Now(), alarm.Next(), client.IgnoreNotFound(err))
}

func (d *Dispatcher) reconcile(ctx context.Context, key, place client.ObjectKey, alarm *lifecycle.Alarm) (inLine bool, _ error) {
	cached, err := d.Kueue.Reader(ctx)
	if cached == nil {
		return false, err
	}
	var workload kueue.Workload
	if err := cached.Get(ctx, key, &workload); err != nil {
		return false, err
	}
	check, err := checkOf(ctx, cached, &workload)
	if check == nil {
		return false, err
	}
	job, err := d.jobOf(ctx, &workload)
	if err != nil {
		return false, err
	}
	if job != nil && abandoned(&workload, job, check.allConnected, alarm) {
		return false, d.markStopped(ctx, job, alarm.Now)
	}
	if workload.Status.ClusterName != nil {
		return !alarm.Passed(check.LastTransitionTime.Add(roomTime)), nil
	}
	since, waits := awaitsNomination(&workload, check)
	if !waits {
		return false, nil
	}
	alarm.In(recheck)
	clusters := check.connected
	if job != nil {
		if clusters, inLine, err = d.choose(ctx, place, job, clusters, alarm.Passed(since.Add(d.WidenAfter))); err != nil {
			return false, err
		}
	}
	if clusters = clusters[:min(len(clusters), maxNominated)]; !slices.Equal(clusters, workload.Status.NominatedClusterNames) {
		err = nominate(ctx, d.Client, d.Live, &workload, clusters)
	}
	return inLine, err
}

// jobOf returns nil for a Workload of another kind.
func (d *Dispatcher) jobOf(ctx context.Context, workload *kueue.Workload) (*trainerv1.TrainJob, error) {
	owner := metav1.GetControllerOfNoCopy(workload)
	if owner == nil || owner.Kind != trainerv1.TrainJobKind {
		return nil, nil
	}
	job := &trainerv1.TrainJob{}
	return job, d.Client.Get(ctx, client.ObjectKey{Namespace: workload.Namespace, Name: owner.Name}, job)
}

// choose returns the one cluster that fits a job, or none yet. Once widened, or if the hub knows the room of none, it returns all that the job allows.
func (d *Dispatcher) choose(ctx context.Context, place client.ObjectKey, job *trainerv1.TrainJob, candidates []string, widened bool) (_ []string, inLine bool, _ error) {
	runtime, err := snapshot.Runtime(ctx, d.Client, job)
	if err != nil {
		return nil, false, err
	}
	chosen, err := settings.Of(job, runtime)
	var fleet yardv1.WorkerClusterList
	if err := errors.Join(err, d.Client.List(ctx, &fleet, client.UnsafeDisableDeepCopy)); err != nil {
		return nil, false, err
	}
	allowed, others := allowedOf(candidates, fleet.Items, chosen.Selector)
	if widened || len(others) == len(fleet.Items) {
		if len(allowed) == 0 {
			d.events.Emit(job, lifecycle.Pending(api.ReasonWaitingForCluster, "none of MultiKueue's connected clusters is open and matches the job's cluster-selector"))
		}
		return allowed, false, nil
	}
	needs, err := queue.Needs{}.Updated(ctx, d.Renderer, job, runtime)
	if err != nil {
		return allowed, false, nil // The worker that admits the job will say what is wrong with it.
	}
	scheduling, err := d.queue.Scheduling(ctx, job, needs)
	if err != nil {
		return nil, false, err
	}
	seeker := *job
	seeker.Name = place.Name
	offer, err := d.queue.Seek(ctx, &seeker, needs, protocol.JobInfo{Settings: chosen, Scheduling: scheduling}, protocol.Seek{Refusals: others})
	if offer.Why != "" {
		d.events.Emit(job, lifecycle.Pending(api.ReasonWaitingForCluster, offer.Why))
	}
	return strings.Fields(offer.Cluster), true, err
}
