package dispatch

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

const longestGracePeriod = 365 * 24 * time.Hour

// facts are what the hub alone knows of an unfinished job.
type facts struct {
	*memo
	// runtime is nil, or the memo has no demand, only with an obstacle.
	runtime *trainerv1.TrainingRuntime
	// obstacle keeps the job from being placed. It does not disturb one that is placed already.
	obstacle error
	policy   lifecycle.Policy
	settings settings.Settings
	kueue    queueing.Admission
}

// memo is what passes keep for one job, to save work. Losing it does no harm.
type memo struct {
	uid types.UID
	// eligible is when the job was first seen waiting for a cluster.
	eligible time.Time

	// The rendering of this generation of the job.
	generation    int64
	demand        *placement.Demand
	references    jobsets.References
	gracePeriod   time.Duration
	priorityClass string

	// workloadPriority is the value of the WorkloadPriorityClass of that name, if it exists.
	workloadPriorityClass string
	workloadPriority      *int32

	// setbacks are the clusters where creating a copy has failed.
	setbacks map[string]setback
	// propagated identifies the versions of the Secrets and ConfigMaps that were sent to a copy.
	propagated string
	// supplied is when something was last written for the copy, which its worker has yet to notice.
	supplied time.Time
	// resupplied is the version of the copy whose missing dependency was last looked into.
	resupplied string
	// missingSince is when the copy was first found absent.
	missingSince time.Time
}

func (p *pass) gather(ctx context.Context, runtime *trainerv1.TrainingRuntime, runtimeErr error) *facts {
	f := &facts{runtime: runtime, obstacle: runtimeErr, policy: lifecycle.PolicyOf(p.job, runtime)}
	if known, found := p.memos.Load(p.key); found && known.(*memo).uid == p.job.UID {
		f.memo = known.(*memo)
	} else {
		p.forget()
		f.memo = &memo{uid: p.job.UID}
		p.memos.Store(p.key, f.memo)
	}
	if runtime != nil && (f.demand == nil || f.generation != p.job.Generation) {
		f.obstacle = p.render(ctx, f)
	}

	var err error
	if f.settings, err = settings.Of(p.job, runtime); err != nil && f.obstacle == nil {
		f.obstacle = lifecycle.Blocked(lifecycle.Pending(api.ReasonWaitingForCluster, err.Error()))
	}
	if !lifecycle.IsSuspended(p.job) {
		return f
	}
	// Kueue only words the suspension, so trouble with its API must not keep the pods running.
	if f.kueue, err = p.Kueue.Observe(ctx, p.job); err != nil {
		log.FromContext(ctx).Error(err, "Cannot tell how Kueue sees the job")
		f.kueue.Installed = true
		p.alarm.In(lifecycle.LongestBackoff)
	}
	return f
}

func (p *pass) render(ctx context.Context, f *facts) error {
	// The flavor that the hub's Kueue chose describes no worker's nodes, and does not travel.
	job := *p.job
	job.Spec.RuntimePatches = patches.UserPatches(p.job)
	objects, err := p.Renderer.Render(ctx, &job, f.runtime)
	if err != nil {
		return err
	}
	spec := &objects.JobSet.Spec
	f.generation, f.demand, f.references, f.gracePeriod = job.Generation, placement.DemandOf(spec), objects.References(), gracePeriodOf(spec)
	f.priorityClass = jobsets.Main(spec)[0].Template.Spec.Template.Spec.PriorityClassName
	return nil
}

func gracePeriodOf(spec *jobset.JobSetSpec) time.Duration {
	var seconds int64
	for i := range spec.ReplicatedJobs {
		pod := &spec.ReplicatedJobs[i].Template.Spec.Template.Spec
		seconds = max(seconds, ptr.Deref(pod.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds))
	}
	return time.Duration(min(seconds, int64(longestGracePeriod/time.Second))) * time.Second
}

// priority is that of the job's WorkloadPriorityClass on the hub, else of its pods' PriorityClass
// there, else 0: the order in which Kueue looks.
func (p *pass) priority(ctx context.Context, f *facts) (int32, error) {
	if name := p.job.Labels[kueueconstants.WorkloadPriorityClassLabel]; name != f.workloadPriorityClass {
		f.workloadPriority = nil
		if name != "" {
			var class kueue.WorkloadPriorityClass
			if err := p.Live.Get(ctx, client.ObjectKey{Name: name}, &class); err == nil {
				f.workloadPriority = &class.Value
			} else if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
				return 0, fmt.Errorf("reading WorkloadPriorityClass %s: %w", name, err)
			}
		}
		f.workloadPriorityClass = name
	}
	if f.workloadPriority != nil || f.priorityClass == "" {
		return ptr.Deref(f.workloadPriority, 0), nil
	}
	var class schedulingv1.PriorityClass
	err := p.Client.Get(ctx, client.ObjectKey{Name: f.priorityClass}, &class)
	return class.Value, client.IgnoreNotFound(err)
}

func (p *pass) load(f *facts) placement.Load {
	return placement.Load{Demand: f.demand, Namespace: p.job.Namespace, Queue: queueing.Queue(p.job)}
}
