// Package report publishes the worker's WorkerReport: its heartbeat, and its room for jobs.
package report

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/text"
	"github.com/trainyard-dev/trainyard/internal/version"
	"github.com/trainyard-dev/trainyard/internal/watch"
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
	// Check, if set, says why the worker makes no progress.
	Check func() error
	// ArchiveProblem, if set, says why uploads are late.
	ArchiveProblem func() string
	// PacksPods is true if the job controller steers small pods.
	PacksPods bool
	// BesideHub is true in the hub's own cluster.
	BesideHub bool
	// LastOutput is true if a failed container's output may be in its job's status.
	LastOutput bool
	// Tunnel, if set, describes the worker's connections to the hub.
	Tunnel func() yardv1.TunnelStatus

	devices    *watch.Optional
	rejections rejections

	changed requeue.Signal
	// greeted is set when a hub connects, which then waits for a heartbeat to come through its watch.
	greeted  atomic.Bool
	sessions sync.Map
	// last is the report as it was last written, and room the latest that was gathered.
	last *yardv1.WorkerReport
	room atomic.Pointer[room]
	// gathered is raised with each new room.
	gathered requeue.Signal
	// pods are the cache's own.
	pods toolscache.Store
}

// Setup adds the publisher to a manager.
func (p *Publisher) Setup(ctx context.Context, mgr manager.Manager) (err error) {
	if p.devices, err = watch.NewOptional(mgr, resourcev1.SchemeGroupVersion.WithResource("resourceslices"), func() cache.Options { return cache.Options{} }); err != nil {
		return err
	}
	pods, err := mgr.GetCache().GetInformer(ctx, &corev1.Pod{})
	if err != nil {
		return err
	}
	p.pods = pods.(toolscache.SharedIndexInformer).GetStore()
	p.changed, p.gathered = requeue.NewSignal(), requeue.NewSignal()
	follow := func(ctx context.Context, informers cache.Cache, kinds ...client.Object) (err error) {
		for _, kind := range kinds {
			err = errors.Join(err, watch.OnChange(ctx, informers, kind, func(client.Object) { p.changed.Raise() }))
		}
		return err
	}
	p.Kueue.Setup(func(ctx context.Context, queues cache.Cache) error {
		return follow(ctx, queues, &kueue.LocalQueue{}, &kueue.ClusterQueue{}, &kueue.ResourceFlavor{})
	})
	p.devices.Setup(func(ctx context.Context, devices cache.Cache) error {
		return follow(ctx, devices, &resourcev1.DeviceClass{}, &resourcev1.ResourceSlice{}, &resourcev1.ResourceClaim{}, &resourcev1.ResourceClaimTemplate{})
	})
	for _, optional := range []*watch.Optional{p.Kueue, p.JobSets, p.devices} {
		optional.OnToggle(func(context.Context) { p.changed.Raise() })
	}
	return errors.Join(
		follow(ctx, mgr.GetCache(), &corev1.Node{}, &corev1.Namespace{}, &rbacv1.RoleBinding{},
			&corev1.LimitRange{}, &corev1.ResourceQuota{}, &nodev1.RuntimeClass{}, &schedulingv1.PriorityClass{}),
		watch.OnChange(ctx, mgr.GetCache(), &corev1.Pod{}, func(pod *corev1.Pod) {
			p.rejections.see(pod)
			p.changed.Raise()
		}),
		watch.OnChange(ctx, mgr.GetCache(), &coordinationv1.Lease{}, func(lease *coordinationv1.Lease) {
			session := ptr.Deref(lease.Spec.HolderIdentity, "")
			if previous, _ := p.sessions.Swap(lease.Name, session); previous != session {
				p.greeted.Store(true)
				p.gathered.Raise()
			}
		}),
		mgr.Add(p),
	)
}

// Start implements manager.Runnable. The room is gathered apart, so that no heartbeat waits for it.
func (p *Publisher) Start(ctx context.Context) error {
	var gathering sync.WaitGroup
	defer gathering.Wait()
	gathering.Go(func() { p.keepGathering(ctx) })
	for due := time.Now().Add(p.Interval); ; {
		select {
		case <-p.gathered:
		case <-time.After(time.Until(due)):
		case <-ctx.Done():
			return nil
		}
		began := time.Now()
		switch wrote, err := p.publish(ctx, p.greeted.Swap(false) || !began.Before(due)); {
		case err != nil && ctx.Err() == nil:
			log.FromContext(ctx).Error(err, "Cannot publish the WorkerReport")
			due = time.Now().Add(time.Second)
		case wrote:
			due = began.Add(p.Interval)
		case !began.Before(due):
			due = time.Now().Add(settleTime)
		}
	}
}

func (p *Publisher) publish(ctx context.Context, always bool) (wrote bool, err error) {
	current := p.room.Load()
	if current == nil {
		return false, nil
	}
	status := yardv1.WorkerReportStatus{
		HeartbeatTime: metav1.NowMicro(), HeartbeatInterval: metav1.Duration{Duration: p.Interval}, Version: version.Version,
		Protocol: yardv1.Protocol, Revision: yardv1.Revision, LeaseNamespace: p.Namespace, SharedOwners: !p.BesideHub, BesideHub: p.BesideHub,
		LastOutput: p.LastOutput, JobSet: current.jobSet, Room: current.Room,
	}
	if p.Tunnel != nil {
		status.Tunnel = p.Tunnel()
	}
	if p.ArchiveProblem != nil {
		status.Archives, status.ArchiveProblem = true, p.ArchiveProblem()
	}
	problem := current.problem
	if p.Check != nil {
		problem = errors.Join(problem, p.Check())
	}
	if problem != nil {
		status.Stalled = text.Line(problem.Error(), 500)
	}
	if p.last != nil && !always && status.JobSet == p.last.Status.JobSet && equality.Semantic.DeepEqual(&status.Room, &p.last.Status.Room) {
		return false, nil
	}
	if !status.JobSet && status.Stalled == "" && (p.last == nil || p.last.Status.JobSet) {
		log.FromContext(ctx).Info("JobSet is not installed in this cluster, so no job can run; install it, and the worker carries on by itself")
	}
	if err = p.write(ctx, status); !tooLargeOrInvalid(err) {
		return err == nil, err
	}
	log.FromContext(ctx).Error(err, "The WorkerReport is refused, so only the heartbeat is sent")
	status.Room = yardv1.Room{Namespaces: status.Namespaces, Omitted: []string{"all nodes and queues, as the API server refuses them"}}
	err = p.write(ctx, status)
	return err == nil, err
}

// tooLargeOrInvalid also knows etcd's limits, which the API server passes on only in words.
func tooLargeOrInvalid(err error) bool {
	return err != nil && (apierrors.IsRequestEntityTooLargeError(err) || apierrors.IsInvalid(err) ||
		strings.Contains(err.Error(), "too large") || strings.Contains(err.Error(), "larger than max"))
}

func (p *Publisher) write(ctx context.Context, status yardv1.WorkerReportStatus) (err error) {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	// The reply is decoded into the report, so it may share nothing with the room.
	report := &yardv1.WorkerReport{ObjectMeta: metav1.ObjectMeta{Name: yardv1.WorkerReportName}, Status: *status.DeepCopy()}
	if p.last != nil {
		report.ObjectMeta, p.last = p.last.ObjectMeta, nil
	} else {
		// Only the metadata, so that a report which does not decode can be replaced.
		stored := watch.Metadata(yardv1.GroupVersion.WithKind("WorkerReport"))
		if err = p.Live.Get(ctx, client.ObjectKeyFromObject(report), stored); err == nil {
			report.ObjectMeta = stored.ObjectMeta
		} else if !apierrors.IsNotFound(err) {
			return err
		}
	}
	if report.ResourceVersion == "" {
		err = p.Client.Create(ctx, report)
	} else {
		err = p.Client.Update(ctx, report)
	}
	if err == nil {
		p.last = report
	}
	return err
}
