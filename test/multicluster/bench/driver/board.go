package driver

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
)

// stallLimit is how long a wait may go without any job's advancing.
const stallLimit = 3 * time.Minute

// Stage is a point in a job's life that can be seen from outside.
type Stage string

// The stages. A job that finds room at once is never Waiting.
const (
	// Waiting is when the hub's job says that it waits for a cluster.
	Waiting Stage = "waiting"
	// Runnable is when a worker has the job's JobSet, not suspended.
	Runnable Stage = "runnable"
	// Finished is when the hub's job is Complete or, without a hub, its JobSet.
	Finished Stage = "finished"
)

// sighting is the little that the driver decodes of a TrainJob or a JobSet.
type sighting struct {
	Metadata struct {
		Name            string `json:"name"`
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Spec struct {
		Suspend bool `json:"suspend"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

type arrival struct {
	job   string
	stage Stage
}

// board records when each job first reached each stage.
type board struct {
	// direct is true if there are no TrainJobs, only JobSets.
	direct bool
	fail   func(error)

	mu       sync.Mutex
	arrivals map[arrival]time.Time
	workerOf map[string]string
	started  []string       // The runnable jobs, in order.
	edits    map[string]int // Changes to each of the hub's jobs.
	changed  chan struct{}  // Closed and replaced at each arrival.
}

func newBoard(direct bool, fail func(error)) *board {
	return &board{
		direct: direct, fail: fail, changed: make(chan struct{}),
		arrivals: map[arrival]time.Time{}, workerOf: map[string]string{}, edits: map[string]int{},
	}
}

func (b *board) sawJob(job *sighting, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	name, conditions := job.Metadata.Name, job.Status.Conditions
	b.edits[name]++
	if c := meta.FindStatusCondition(conditions, api.ConditionPending); c != nil && c.Reason == api.ReasonWaitingForCluster {
		b.arrive(name, Waiting, now)
	}
	if meta.IsStatusConditionTrue(conditions, api.ConditionComplete) {
		b.arrive(name, Finished, now)
	}
	if meta.IsStatusConditionTrue(conditions, api.ConditionFailed) {
		b.fail(fmt.Errorf("job %s failed: %s", name, meta.FindStatusCondition(conditions, api.ConditionFailed).Message))
	}
}

func (b *board) sawJobSet(worker string, set *sighting, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	name := set.Metadata.Name
	if !set.Spec.Suspend {
		if b.arrive(name, Runnable, now) {
			b.workerOf[name], b.started = worker, append(b.started, name)
		} else if first := b.workerOf[name]; first != worker {
			b.fail(fmt.Errorf("job %s became runnable on both %s and %s", name, first, worker))
		}
	}
	if b.direct && meta.IsStatusConditionTrue(set.Status.Conditions, string(jobset.JobSetCompleted)) {
		b.arrive(name, Finished, now)
	}
}

func (b *board) arrive(job string, stage Stage, now time.Time) (first bool) {
	if _, seen := b.arrivals[arrival{job, stage}]; seen {
		return false
	}
	b.arrivals[arrival{job, stage}] = now
	close(b.changed)
	b.changed = make(chan struct{})
	return true
}

// await blocks until check, which runs under the lock, reports nothing missing.
func (b *board) await(ctx context.Context, missing func() string) error {
	for {
		b.mu.Lock()
		what, changed := missing(), b.changed
		b.mu.Unlock()
		if what == "" {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(stallLimit):
			return fmt.Errorf("no job has advanced for %s, while waiting for %s", stallLimit, what)
		}
	}
}

// Await waits for jobs to reach a stage, and returns when the last did.
func (b *board) Await(ctx context.Context, stage Stage, jobs []string) (last time.Time, err error) {
	err = b.await(ctx, func() string {
		for ; len(jobs) > 0; jobs = jobs[1:] {
			at, seen := b.arrivals[arrival{jobs[0], stage}]
			if !seen {
				return jobs[0] + " to be " + string(stage)
			}
			if at.After(last) {
				last = at
			}
		}
		return ""
	})
	return last, err
}

// NextStart calls cause, and returns the next job to become runnable and how long that took.
func (b *board) NextStart(ctx context.Context, cause func() error) (job string, took time.Duration, err error) {
	b.mu.Lock()
	next := len(b.started)
	b.mu.Unlock()
	began := time.Now()
	if err := cause(); err != nil {
		return "", 0, err
	}
	err = b.await(ctx, func() string {
		if len(b.started) == next {
			return "another job to be runnable"
		}
		job = b.started[next]
		took = b.arrivals[arrival{job, Runnable}].Sub(began)
		return ""
	})
	return job, took, err
}

// TakeEdits returns how often each of the hub's jobs has changed since the last call.
func (b *board) TakeEdits() map[string]int {
	b.mu.Lock()
	defer b.mu.Unlock()
	edits := b.edits
	b.edits = map[string]int{}
	return edits
}

func (b *board) worker(job string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.workerOf[job]
}
