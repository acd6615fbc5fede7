// Package report publishes the worker's WorkerReport: its heartbeat, and its room for jobs.
package report

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/version"
	"github.com/trainyard-dev/trainyard/internal/watch"
	"github.com/trainyard-dev/trainyard/worker/access"
)

const (
	// settleTime lets a burst of changes make one report, and still wakes a waiting job well within a second.
	settleTime     = 200 * time.Millisecond
	publishTimeout = 10 * time.Second
)

// Publisher writes the report when the room changes, and at least once every Interval.
type Publisher struct {
	Client    client.Client
	Live      client.Reader
	JobSets   *watch.Optional
	Kueue     *watch.Optional
	Namespace string
	Interval  time.Duration
	// NewNamespaceLabels is nil unless the hub may create namespaces.
	NewNamespaceLabels map[string]string

	changed requeue.Signal
	// greeted is set when a hub connects, which then waits for a heartbeat to come through its watch.
	greeted  atomic.Bool
	sessions sync.Map
	last     *yardv1.WorkerReport
}

// Setup adds the publisher to a manager.
func (p *Publisher) Setup(ctx context.Context, mgr manager.Manager) error {
	p.changed = requeue.NewSignal()
	follow := func(ctx context.Context, informers cache.Cache, kinds ...client.Object) (err error) {
		for _, kind := range kinds {
			err = errors.Join(err, watch.OnChange(ctx, informers, kind, func(client.Object) { p.changed.Raise() }))
		}
		return err
	}
	p.Kueue.Setup(func(ctx context.Context, queues cache.Cache) error {
		return follow(ctx, queues, &kueue.LocalQueue{}, &kueue.ClusterQueue{}, &kueue.ResourceFlavor{})
	})
	for _, optional := range []*watch.Optional{p.Kueue, p.JobSets} {
		optional.OnToggle(func(context.Context) { p.changed.Raise() })
	}
	return errors.Join(
		follow(ctx, mgr.GetCache(), &corev1.Node{}, &corev1.Pod{}, &corev1.Namespace{}, &rbacv1.RoleBinding{}),
		watch.OnChange(ctx, mgr.GetCache(), &coordinationv1.Lease{}, func(lease *coordinationv1.Lease) {
			session := ptr.Deref(lease.Spec.HolderIdentity, "")
			if previous, _ := p.sessions.Swap(lease.Name, session); previous != session {
				p.greeted.Store(true)
				p.changed.Raise()
			}
		}),
		mgr.Add(p),
	)
}

// Start implements manager.Runnable.
func (p *Publisher) Start(ctx context.Context) error {
	for due := time.Now(); ; {
		began := time.Now()
		switch wrote, err := p.publish(ctx, p.greeted.Swap(false) || !began.Before(due)); {
		case err != nil && ctx.Err() == nil:
			log.FromContext(ctx).Error(err, "Cannot publish the WorkerReport")
			due = time.Now().Add(time.Second)
		case wrote:
			due = began.Add(p.Interval)
		}
		// In a large cluster a report takes a while, and may use at most a fifth of one core.
		select {
		case <-time.After(min(max(settleTime, 4*time.Since(began)), time.Until(due))):
		case <-ctx.Done():
		}
		select {
		case <-p.changed:
		case <-time.After(time.Until(due)):
		case <-ctx.Done():
			return nil
		}
	}
}

func (p *Publisher) publish(ctx context.Context, always bool) (wrote bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	status, err := p.gather(ctx)
	if err != nil {
		return false, err
	}
	report := p.last
	if report != nil && !always && status.JobSet == report.Status.JobSet && equality.Semantic.DeepEqual(&status.Room, &report.Status.Room) {
		return false, nil
	}
	if !status.JobSet && (report == nil || report.Status.JobSet) {
		log.FromContext(ctx).Info("JobSet is not installed in this cluster, so no job can run; install it, and the worker carries on by itself")
	}

	p.last = nil
	if report == nil {
		report = &yardv1.WorkerReport{ObjectMeta: metav1.ObjectMeta{Name: yardv1.WorkerReportName}}
		if err := p.Live.Get(ctx, client.ObjectKeyFromObject(report), report); err != nil && !apierrors.IsNotFound(err) {
			return false, err
		}
	}
	report.Status = status
	if report.ResourceVersion == "" {
		err = p.Client.Create(ctx, report)
	} else {
		err = p.Client.Update(ctx, report)
	}
	if err != nil {
		return false, err
	}
	p.last = report
	return true, nil
}

func (p *Publisher) gather(ctx context.Context) (yardv1.WorkerReportStatus, error) {
	status := yardv1.WorkerReportStatus{
		HeartbeatTime: metav1.NowMicro(), HeartbeatInterval: metav1.Duration{Duration: p.Interval},
		Version: version.Version, Protocol: yardv1.Protocol, LeaseNamespace: p.Namespace,
		Room: yardv1.Room{NewNamespaceLabels: maps.Clone(p.NewNamespaceLabels)},
	}
	var nodes corev1.NodeList
	var pods corev1.PodList
	jobSetCache, jobSetErr := p.JobSets.Reader(ctx)
	kueueCache, kueueErr := p.Kueue.Reader(ctx)
	open, err := access.OpenNamespaces(ctx, p.Client)
	if err := errors.Join(err, jobSetErr, kueueErr,
		p.Client.List(ctx, &nodes, client.UnsafeDisableDeepCopy), p.Client.List(ctx, &pods, client.UnsafeDisableDeepCopy)); err != nil {
		return status, fmt.Errorf("reading the caches: %w", err)
	}
	status.Namespaces = open[:min(len(open), yardv1.MaxNamespaces)]
	status.NodeShapes, status.OmittedLabels = describeNodes(nodes.Items, pods.Items)

	if status.JobSet = jobSetCache != nil; status.JobSet && len(pods.Items) > 0 {
		var jobSets jobset.JobSetList
		if err := jobSetCache.List(ctx, &jobSets, client.UnsafeDisableDeepCopy); err != nil {
			return status, err
		}
		status.Counted = countedJobs(jobSets.Items, pods.Items)
	}
	if status.Kueue = kueueCache != nil; status.Kueue {
		status.Queues, err = describeQueues(ctx, kueueCache, open)
	}
	return status, err
}
