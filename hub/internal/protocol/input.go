package protocol

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/settings"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// Input is all that one reconcile knows of a job's name. Nothing that it refers to is ever changed.
type Input struct {
	Now time.Time
	// Job is nil if there is none, or it is being deleted.
	Job     *trainerv1.TrainJob
	Info    JobInfo
	Workers []Worker
	// Copies are all of this name, of any hub's.
	Copies []Copy
	// Done are the steps of this reconcile, in order.
	Done   []Outcome
	Memory Memory
}

// JobInfo is what the hub alone knows of the job.
type JobInfo struct {
	Hub      types.UID
	Policy   lifecycle.Policy
	Settings settings.Settings
	// Suspension is the job's state if it is suspended, and otherwise zero.
	Suspension lifecycle.State
	// KeepsClock is true if the suspension counts towards the deadline.
	KeepsClock bool
	// Obstacle keeps the job from being placed. It does not disturb one that is placed already.
	Obstacle error
	// GracePeriod is the longest that one of the job's pods may take to stop.
	GracePeriod time.Duration
	// Scheduling has the job's size and priority, once they are known.
	Scheduling trainerv1.Scheduling
	// Gated is true if its pods have scheduling gates.
	Gated bool
	// Wanted is true if its pods are stuck on a cluster where a waiting job lacks only room.
	Wanted bool
	// FenceMargin is added to the wait for a lost worker to have stopped its pods.
	FenceMargin time.Duration
	// LastRenewal is the latest time at which the hub may have renewed its Lease on the recorded cluster.
	LastRenewal time.Time
	Recovery    Recovery
	// HideOutput keeps what containers write out of the status.
	HideOutput bool
	// Unrecorded is true while the history has yet to store the finished job.
	Unrecorded bool
}

// Recovery is what an administrator has said about a hub that lost state.
type Recovery struct {
	// Paused is true while nothing may be started, stopped or deleted.
	Paused bool
	// Restoring is true while restored jobs may still lack their status.
	Restoring bool
	// Unanswered are the clusters that restored jobs do not wait for.
	Unanswered []string
}

// Worker is one WorkerCluster.
type Worker struct {
	Name string
	ID   types.UID
	// Reachable is true if its API answers. Only then does no copy there mean that it has none.
	Reachable bool
	// NotReady is the reason of its Ready condition, or empty if that is true.
	NotReady string
	// Closed is true if it is cordoned, draining or being deleted, and Forced if it is being deleted by force.
	Closed, Draining, Forced bool

	// Autoscales is true if it may buy nodes, and Revised if it knows the protocol's first revision.
	Autoscales, Revised bool

	LastHeard               time.Time
	LostAfter, StartTimeout time.Duration

	// Excluded is true if a selector keeps the job off it. Nothing that it says of the job counts then.
	Excluded bool
	// TakenOver are the earlier hubs whose runs there are this hub's, and TakingOver is true while one is missing.
	TakenOver  []types.UID
	TakingOver bool
	// removed stands for a recorded cluster that is no longer registered.
	removed bool
}

func (w Worker) ready() bool     { return w.Reachable && w.NotReady == "" }
func (w Worker) takesJobs() bool { return w.ready() && !w.Closed }

// Copy is a TrainJob on a worker.
type Copy struct {
	*trainerv1.TrainJob
	Cluster string
	// Stale is true if the hub has changed or deleted it since this version.
	Stale bool
}

func (in Input) worker(name string) Worker {
	if i := slices.IndexFunc(in.Workers, func(w Worker) bool { return w.Name == name }); i >= 0 {
		return in.Workers[i]
	}
	return Worker{Name: name, removed: true}
}

// recorded returns the worker of a placed job, whatever it is called now, and its copy if that was seen.
func (in Input) recorded() (Worker, Copy) {
	placed := in.Job.Status.Placement
	w := in.worker(placed.Cluster)
	// A WorkerCluster that was restored has no identity until it is reached.
	if w.ID != placed.ClusterID && (w.ID != "" || w.removed) {
		w = Worker{Name: placed.Cluster, removed: true}
		if i := slices.IndexFunc(in.Workers, func(w Worker) bool { return w.ID == placed.ClusterID }); i >= 0 {
			w = in.Workers[i]
		}
	}
	for _, c := range in.Copies {
		if c.UID == placed.CopyUID && c.Cluster == w.Name && !w.removed {
			return w, c
		}
	}
	return w, Copy{}
}

func (in Input) suspended() bool { return in.Info.Suspension.Type != "" }

func (in Input) clock() lifecycle.Clock { return lifecycle.ClockOf(in.suspended(), in.Info.KeepsClock) }

// jobWith returns the job under another status, with which it shares everything.
func (in Input) jobWith(status trainerv1.TrainJobStatus) *trainerv1.TrainJob {
	job := *in.Job
	job.Status = status
	return &job
}

// mayTake tells whether a copy is of this hub, or of one that it has taken over from there.
func (in Input) mayTake(c Copy) bool {
	hub := jobsync.MarksOf(c.TrainJob).Hub
	return hub == in.Info.Hub || slices.Contains(in.worker(c.Cluster).TakenOver, hub)
}

// ignores tells whether a copy is on a cluster that has no say about the job. In recovery every
// cluster has, as the selectors may be out of date.
func (in Input) ignores(c Copy) bool {
	return in.worker(c.Cluster).Excluded && !in.Info.Recovery.Paused
}
