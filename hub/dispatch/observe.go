package dispatch

import (
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/hub/internal/protocol"
	"github.com/trainyard-dev/trainyard/hub/internal/queue"
	"github.com/trainyard-dev/trainyard/hub/internal/recovery"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/settings"
	"github.com/trainyard-dev/trainyard/internal/snapshot"
)

// scope is what the steps of one reconcile need, and no decision does.
type scope struct {
	*kept
	key client.ObjectKey
	// runtime is the job's snapshot, or nil.
	runtime *trainerv1.TrainingRuntime
	members []*clusters.Member
	// slots are the workers that this reconcile may call.
	slots []*clusters.Connection
	// retry is trouble that did not stop the reconcile, but calls for another.
	retry error
}

// kept is what reconciles keep for one job, to save work. Losing it does no harm.
type kept struct {
	uid    types.UID
	memory protocol.Memory
	needs  queue.Needs
	// propagated identifies the versions of the Secrets and ConfigMaps that were sent to a copy.
	propagated string
}

// observe reads the caches, and takes the job's snapshot if it has none. It returns
// protocol.ErrStale if the cache has yet to show the controller's own write.
func (c *Controller) observe(ctx context.Context, key client.ObjectKey) (protocol.Input, *scope, error) {
	in := protocol.Input{Now: c.clock.Now(), Info: protocol.JobInfo{Hub: c.Fleet.Hub, FenceMargin: c.FenceMargin, HideOutput: c.HideOutput}}
	job := &trainerv1.TrainJob{}
	switch err := c.Client.Get(ctx, key, job); {
	case apierrors.IsNotFound(err) || job.DeletionTimestamp != nil:
		c.status.Written.Forget(key)
	case err != nil:
		return in, nil, err
	case c.status.Written.Stale(key, job):
		return in, nil, protocol.ErrStale
	default:
		in.Job = dropCopyLabels(job)
	}
	said, err := recovery.Read(ctx, c.Client)
	if err != nil {
		return in, nil, err
	}
	in.Info.Recovery = said.Orders()

	s := &scope{key: key, kept: &kept{uid: job.UID}, members: c.fleet.Members()}
	in.Workers = make([]protocol.Worker, len(s.members))
	for i, m := range s.members {
		in.Workers[i] = workerOf(m)
		if in.Workers[i].TakenOver, in.Workers[i].TakingOver = said.On(m.Name()); m.Connection == nil {
			continue
		}
		if found := c.fleet.CopyOn(ctx, m, key); found != nil {
			in.Copies = append(in.Copies, protocol.Copy{TrainJob: found, Cluster: m.Name(), Stale: c.copyWrites.Stale(copyKey{m.Name(), key}, found)})
		}
	}
	if in.Job == nil || in.Info.Recovery.Restoring && lifecycle.AwaitsAdoption(job) {
		return in, s, nil
	}

	in.Info.Unrecorded = c.Recorded != nil && !c.Recorded(job)
	known, seenBefore := c.kept.Load(key)
	if seenBefore = seenBefore && known.(*kept).uid == job.UID; seenBefore {
		s.kept, in.Memory = known.(*kept), known.(*kept).memory
	}
	own, snapshots := lifecycle.RoleOf(job) == lifecycle.RoleOwn, snapshot.Store{Client: c.Client, Live: c.Live}
	if own && lifecycle.Restored(job) {
		if err := snapshots.Claim(ctx, job); err != nil {
			return in, nil, err
		}
	}
	if own && seenBefore && len(job.Status.Conditions) == 0 {
		// Ensure would take the job for new, and create a snapshot that the cache has yet to show.
		s.runtime, _ = snapshots.Read(ctx, job)
	}
	if own && s.runtime == nil {
		s.runtime, in.Info.Obstacle = snapshots.Ensure(ctx, job)
	}
	if in.Info.Policy = lifecycle.PolicyOf(job, s.runtime); own && !lifecycle.Finished(job) {
		in.Info = c.observeUnfinished(ctx, s, job, in.Info)
		for _, found := range in.Copies {
			in.Info.Wanted = in.Info.Wanted || lifecycle.ExecutionOf(found.TrainJob).Stuck != "" && c.queue.Wanted(found.Cluster)
		}
		for i, m := range s.members {
			if !lifecycle.IsPlaced(job) && slices.ContainsFunc(in.Copies, func(found protocol.Copy) bool { return found.Cluster == m.Name() }) {
				in.Workers[i].Excluded = c.queue.Excludes(ctx, m.Object, job, in.Info.Settings.Selector)
			}
		}
	}
	if _, explained := errors.AsType[*lifecycle.StateError](in.Info.Obstacle); !explained {
		s.retry = errors.Join(s.retry, in.Info.Obstacle)
	}
	return in, s, nil
}

func (c *Controller) observeUnfinished(ctx context.Context, s *scope, job *trainerv1.TrainJob, info protocol.JobInfo) protocol.JobInfo {
	if s.runtime != nil {
		s.needs, info.Obstacle = s.needs.Updated(ctx, c.Renderer, job, s.runtime)
	}
	var err error
	if info.Settings, err = settings.Of(job, s.runtime); err != nil && info.Obstacle == nil {
		info.Obstacle = lifecycle.Blocked(lifecycle.Pending(api.ReasonWaitingForCluster, err.Error()))
	}
	info.Scheduling, s.retry = c.queue.Scheduling(ctx, job, s.needs)
	if info.GracePeriod, info.Gated = s.needs.GracePeriod, s.needs.Gated; lifecycle.IsPlaced(job) {
		info.LastRenewal = c.fleet.LastRenewal(job.Status.Placement.ClusterID)
	}
	// A job that runs is Kueue's to stop. Any other starts only once admitted, whatever its spec says.
	if !lifecycle.IsSuspended(job) && lifecycle.IsPlaced(job) && lifecycle.Current(job).Type != api.ConditionSuspended {
		return info
	}
	// Trouble with Kueue's API must not keep pods running, nor let a queued job start.
	admission, err := c.Kueue.Observe(ctx, job)
	admission.Installed, s.retry = admission.Installed || err != nil, errors.Join(s.retry, err)
	if lifecycle.IsSuspended(job) || !admission.Admitted(job) {
		info.Suspension, info.KeepsClock = admission.WhySuspended(job), admission.KeepsClock()
	}
	return info
}

// dropCopyLabels keeps labels that got past admission from freeing a job from the hub.
func dropCopyLabels(job *trainerv1.TrainJob) *trainerv1.TrainJob {
	for _, key := range lifecycle.CopyLabels {
		delete(job.Labels, key)
	}
	return job
}

func workerOf(m *clusters.Member) protocol.Worker {
	return protocol.Worker{
		Name: m.Name(), ID: m.Identity, Reachable: m.Connection != nil, NotReady: m.NotReady(),
		Closed: m.Object.Scheduling() != yardv1.SchedulingOpen, Draining: m.Object.Spec.Drain, Forced: m.Forced(),
		Autoscales: len(m.Object.Spec.AutoscaleTo) > 0, Revised: m.Report != nil && m.Report.Revision >= 1,
		LastHeard: m.LastHeard, LostAfter: m.LostAfter(), StartTimeout: m.StartTimeout(),
	}
}
