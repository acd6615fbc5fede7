// Package jobs runs the TrainJobs of a worker, copies and standalone jobs alike, as JobSets.
package jobs

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/status"
	"github.com/trainyard-dev/trainyard/internal/watch"
	"github.com/trainyard-dev/trainyard/worker/progress"
)

const (
	// dispatchGrace is how long a new copy may be held before the worker takes note. The hub
	// releases most in milliseconds, and a status write would only get in its way.
	dispatchGrace = 5 * time.Second
	// dependencyRecheck paces the search for what a job lacks, which no cache watches.
	dependencyRecheck = 3 * time.Second
	logsRecheck       = 50 * time.Millisecond
)

// Controller reconciles a worker's TrainJobs.
type Controller struct {
	Client   client.Client
	Live     client.Reader
	Renderer *render.Renderer
	JobSets  *watch.Optional
	Kueue    queueing.Kueue
	Reports  *progress.Reports
	// Namespace holds the hubs' Leases.
	Namespace string
	// SDKStatus leaves Pending and Running off standalone jobs.
	SDKStatus bool
	// PackPods steers the small pods of copies onto nodes that are partly used.
	PackPods bool
	// HideOutput keeps what containers write out of every job's status.
	HideOutput bool
	// BesideHub is true in the hub's own cluster. Client and Live must then have scheme.BesideHub.
	BesideHub bool
	// AwaitsLogs, if set, tells whether a job's pods should stay a moment longer, for their logs to be read.
	AwaitsLogs func(context.Context, *trainerv1.TrainJob, []corev1.Pod) bool

	logs       corev1client.PodsGetter
	podTimes   podTimes
	clock      clock.PassiveClock
	status     *status.Writer
	podHistory podHistory
	waker      requeue.Waker[reconcile.Request]
	watchdog   requeue.Watchdog
}

// Reconcile implements reconcile.Reconciler.
func (c *Controller) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	defer c.watchdog.Progressed()
	key, job := request.NamespacedName, &trainerv1.TrainJob{}
	err := c.Client.Get(ctx, key, job)
	// A job with a placement is a hub's, and so is running somewhere else.
	if apierrors.IsNotFound(err) || job.DeletionTimestamp != nil || job.Status.Placement != nil {
		c.forgetPods(key)
		c.status.Written.Forget(key)
		job = nil
	} else if err != nil || c.status.Written.Stale(key, job) {
		return reconcile.Result{}, err
	}
	if c.BesideHub {
		if ready, err := c.prepareBesideHub(ctx, key, job); !ready {
			return requeue.Result(ctx, time.Time{}, time.Time{}, err)
		}
	}
	if job == nil {
		return reconcile.Result{}, nil
	}

	alarm := &lifecycle.Alarm{Now: c.clock.Now()}
	switch {
	case lifecycle.RoleOf(job) == lifecycle.RoleMultiKueue:
		err = c.status.DeleteIfExpired(ctx, job, lifecycle.PolicyOf(job, nil), alarm)
	case job.Annotations[api.AnnotationHold] == api.HoldDispatch && !alarm.Passed(job.CreationTimestamp.Add(dispatchGrace)):
	default:
		err = c.run(ctx, job, alarm)
	}
	return requeue.Result(ctx, c.clock.Now(), alarm.Next(), err)
}

func (c *Controller) run(ctx context.Context, before *trainerv1.TrainJob, alarm *lifecycle.Alarm) error {
	seen, err := c.observe(ctx, before, alarm)
	if err != nil {
		return err
	}
	p := decide(before, seen, alarm.Now)
	if saysNothingNew(before, seen, p, alarm) {
		return nil
	}
	job := before.DeepCopy()
	p.status.DeepCopyInto(&job.Status)
	// After a result the hub may collect the job at once. A fence must not wait.
	if c.AwaitsLogs != nil && (p.state.Final() || p.jobSet == suspend && !job.Status.Execution.Fenced) && c.AwaitsLogs(ctx, job, seen.Pods) {
		alarm.In(logsRecheck)
		return nil
	}
	alarm.By(p.wakeAt)

	var actErr error
	if !lifecycle.Finished(job) {
		p.state, actErr = c.act(ctx, job, seen, p, alarm)
		if p.state.Final() {
			c.Reports.Merge(job)
			p.state = c.explainFailure(ctx, job, seen, p.state)
		}
		c.countUsage(ctx, job, seen, p.state.Final(), alarm.Now)
		lifecycle.Enter(job, p.state, alarm.Now)
		if c.SDKStatus && lifecycle.RoleOf(job) == lifecycle.RoleOwn {
			lifecycle.HideWaitingAndRunning(job)
			if p.state.Is(api.ConditionPending, api.ReasonResourcesCreationFailed) {
				c.status.Emit(job, p.state)
			}
		}
	}
	if err := c.status.Write(ctx, before, job); err != nil {
		return err
	}

	if lifecycle.Finished(job) {
		c.forgetPods(client.ObjectKeyFromObject(job))
		return errors.Join(c.stopPods(ctx, job, seen.JobSet), c.releasePodGroups(ctx, job, seen.JobSet), c.status.DeleteIfExpired(ctx, job, seen.policy, alarm))
	}
	return actErr
}

func (c *Controller) forgetPods(job client.ObjectKey) {
	c.podHistory.forget(job)
	c.podTimes.forget(job)
}
