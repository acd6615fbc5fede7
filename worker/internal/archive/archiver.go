// Package archive follows the containers of the hub's jobs from their start, and uploads their logs.
package archive

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/logarchive"
	"github.com/trainyard-dev/trainyard/internal/objectstore"
	"github.com/trainyard-dev/trainyard/internal/pods"
)

const (
	// maxBuffered bounds the compressed chunks that wait for the bucket. Past it, reading waits too.
	maxBuffered = 64 << 20
	// maxCatchingUp bounds the reads of containers that had ended before this process began.
	maxCatchingUp = 8
	// longestWait is how long a job's result or suspension may wait for its logs to be read.
	longestWait = 5 * time.Second
)

// Archiver runs on the leader.
type Archiver struct {
	Client client.Reader
	Store  *objectstore.Store
	// MaxJobBytes bounds the logs of one attempt.
	MaxJobBytes int64

	core       corev1client.PodsGetter
	clusterID  types.UID
	interval   time.Duration
	buffered   *semaphore.Weighted
	catchingUp *semaphore.Weighted
	health     health

	// started is closed once running and inherited are set.
	started chan struct{}
	running context.Context
	// inherited are the pods whose logs an earlier leader may have begun.
	inherited sets.Set[types.UID]

	mu       sync.Mutex
	attempts map[types.UID]*attempt
	pods     map[client.ObjectKey]*podLogs
}

// attempt is what the pods of one copy share.
type attempt struct {
	folder string
	bytes  atomic.Int64
	// pods and waitingSince are under the Archiver's lock.
	pods         int
	waitingSince time.Time

	loading sync.Mutex
	stored  map[logarchive.Run]*logarchive.Log
}

type podLogs struct {
	copyUID types.UID
	runs    map[logarchive.Run]*follower
}

// Setup adds the archiver to a manager.
func (a *Archiver) Setup(ctx context.Context, mgr manager.Manager) error {
	core, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	system, err := core.Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if err != nil {
		return fmt.Errorf("reading the cluster's identity: %w", err)
	}
	a.init(core, system.UID)
	return cmp.Or(a.health.register(), mgr.Add(a), builder.ControllerManagedBy(mgr).Named("archive").
		For(&corev1.Pod{}, builder.WithPredicates(predicate.NewPredicateFuncs(func(pod client.Object) bool { return pod.GetLabels()[jobset.JobSetUIDKey] != "" }))).
		Complete(a))
}

func (a *Archiver) init(core corev1client.PodsGetter, clusterID types.UID) {
	a.core, a.clusterID, a.interval, a.started = core, clusterID, uploadInterval, make(chan struct{})
	a.buffered, a.catchingUp = semaphore.NewWeighted(maxBuffered), semaphore.NewWeighted(maxCatchingUp)
	a.attempts, a.pods, a.inherited = map[types.UID]*attempt{}, map[client.ObjectKey]*podLogs{}, sets.New[types.UID]()
}

// Start implements manager.Runnable. What is not uploaded when it ends, the next leader reads again.
func (a *Archiver) Start(ctx context.Context) error {
	var all corev1.PodList
	if err := a.Client.List(ctx, &all, client.HasLabels{jobset.JobSetUIDKey}, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	for i := range all.Items {
		a.inherited.Insert(all.Items[i].UID)
	}
	a.running = ctx
	close(a.started)
	<-ctx.Done()
	return nil
}

// Reconcile implements reconcile.Reconciler, for a pod.
func (a *Archiver) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var pod corev1.Pod
	var job trainerv1.TrainJob
	if err := a.Client.Get(ctx, request.NamespacedName, &pod); err != nil {
		a.forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	err := a.Client.Get(ctx, client.ObjectKey{Namespace: pod.Namespace, Name: pod.Labels[jobset.JobSetNameKey]}, &job)
	switch uid := lifecycle.ExecutionOf(&job).JobSetUID; {
	case err != nil || lifecycle.RoleOf(&job) != lifecycle.RoleCopy:
	case pods.OfJobSet(&pod, uid):
		a.see(ctx, &job, &pod)
	case uid == "" && !pods.Ended(pod.Status.Phase):
		return reconcile.Result{RequeueAfter: time.Second}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

// see follows each run of the pod's containers, once. It tells whether a node has lines that are not being read.
func (a *Archiver) see(ctx context.Context, job *trainerv1.TrainJob, pod *corev1.Pod) (unread bool) {
	select {
	case <-a.started:
	case <-ctx.Done():
		return false
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	key := client.ObjectKeyFromObject(pod)
	if a.attempts[job.UID] == nil {
		a.attempts[job.UID] = &attempt{folder: logarchive.Folder(a.clusterID, client.ObjectKeyFromObject(job), job.UID)}
	}
	if a.pods[key] == nil {
		a.pods[key] = &podLogs{job.UID, map[logarchive.Run]*follower{}}
		a.attempts[job.UID].pods++
	}
	replica, _ := strconv.Atoi(pod.Labels[jobset.JobIndexKey])
	run := logarchive.Run{Created: pod.CreationTimestamp.Unix(), Step: pod.Labels[jobset.ReplicatedJobNameKey], Replica: replica, Rank: int(pods.Rank(pod)), Pod: pod.Name}
	for i, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if !pods.Started(status) {
			continue
		}
		run.Container, run.Init = status.Name, i < len(pod.Status.InitContainerStatuses)
		// A node keeps the logs of a container's last two runs.
		for run.Restart = max(status.RestartCount-1, 0); run.Restart <= status.RestartCount; run.Restart++ {
			running, f := runs(pod, status, run.Restart), a.pods[key].runs[run]
			if f == nil {
				f = a.follow(a.attempts[job.UID], pod, run, running)
				a.pods[key].runs[run] = f
			}
			if !running {
				f.stop()
			}
			unread = unread || f.unread(running)
		}
	}
	return unread
}

func (a *Archiver) forget(pod client.ObjectKey) {
	a.mu.Lock()
	defer a.mu.Unlock()
	logs := a.pods[pod]
	if logs == nil {
		return
	}
	for _, f := range logs.runs {
		f.stop()
	}
	delete(a.pods, pod)
	if a.attempts[logs.copyUID].pods--; a.attempts[logs.copyUID].pods == 0 {
		delete(a.attempts, logs.copyUID)
	}
}

// Awaits tells whether a job's pods should stay a moment longer, for their logs to be read. It
// never waits for an upload, nor at all while the bucket is late.
func (a *Archiver) Awaits(ctx context.Context, job *trainerv1.TrainJob, all []corev1.Pod) bool {
	if lifecycle.RoleOf(job) != lifecycle.RoleCopy {
		return false
	}
	unread := false
	for i := range all {
		// The pod may have gone since it was listed, and would then never be forgotten.
		if unread = a.see(ctx, job, &all[i]) || unread; a.Client.Get(ctx, client.ObjectKeyFromObject(&all[i]), &corev1.Pod{}, client.UnsafeDisableDeepCopy) != nil {
			a.forget(client.ObjectKeyFromObject(&all[i]))
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.attempts[job.UID]
	if t == nil {
		return false
	}
	if !unread || a.health.lag() > 2*a.interval {
		t.waitingSince = time.Time{}
		return false
	}
	t.waitingSince = cmp.Or(t.waitingSince, time.Now())
	return time.Since(t.waitingSince) < longestWait
}

// Problem says why uploads are late, or is empty.
func (a *Archiver) Problem() string { return a.health.problem() }

// load returns what the archive had of the attempt before this process wrote to it.
func (t *attempt) load(ctx context.Context, store *objectstore.Store) (map[logarchive.Run]*logarchive.Log, error) {
	t.loading.Lock()
	defer t.loading.Unlock()
	if t.stored != nil {
		return t.stored, nil
	}
	logs, err := logarchive.List(ctx, store, t.folder)
	if err != nil {
		return nil, err
	}
	t.stored = map[logarchive.Run]*logarchive.Log{}
	for _, log := range logs {
		if t.stored[log.Run] = log; len(log.Chunks) > 0 {
			log.Chunks = []int64{log.Chunks[len(log.Chunks)-1]}
			t.bytes.Add(log.Chunks[0])
		}
	}
	return t.stored, nil
}
