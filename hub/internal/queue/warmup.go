package queue

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

const (
	// connectGrace is how long a new leader waits for every worker before it places jobs on some.
	connectGrace = 3 * time.Second
	// stuckAfter is how long it waits when no more jobs get reconciled, so that none can hold it up.
	stuckAfter = 5 * time.Second
	warmUpPoll = 20 * time.Millisecond
	// Once a warm-up has seen crowd jobs, finished ones are put off. Afterwards they come back a batch each poll.
	crowd, batch = 1000, 40
)

// warmUp tracks which of the jobs that a new leader found have yet to be reconciled. Until all
// have, the scheduler knows neither what room is taken nor who is first in line.
type warmUp struct {
	mu      sync.Mutex
	visited sets.Set[client.ObjectKey]
	putOff  sets.Set[client.ObjectKey]
	over    bool
}

// PutOff tells whether a job is a finished one that should wait for a long warm-up, which then wakes it.
func (q *Queue) PutOff(ctx context.Context, key client.ObjectKey) bool {
	w := &q.warmUp
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.visited) < crowd {
		return false
	}
	var job trainerv1.TrainJob
	if q.hub.Get(ctx, key, &job, client.UnsafeDisableDeepCopy) != nil || !lifecycle.Finished(&job) {
		return false
	}
	w.putOff.Insert(key)
	return true
}

// Reconciled notes that a job has told the scheduler where it is.
func (q *Queue) Reconciled(job client.ObjectKey) {
	w := &q.warmUp
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.over {
		if w.visited == nil {
			w.visited, w.putOff = sets.New[client.ObjectKey](), sets.New[client.ObjectKey]()
		}
		w.visited.Insert(job)
	}
}

// unseen returns those of the jobs that have yet to be reconciled.
func (w *warmUp) unseen(jobs []client.ObjectKey) []client.ObjectKey {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.DeleteFunc(jobs, func(job client.ObjectKey) bool { return w.visited.Has(job) || w.putOff.Has(job) })
}

func (w *warmUp) end() (putOff []client.ObjectKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	putOff, w.over, w.visited, w.putOff = w.putOff.UnsortedList(), true, nil, nil
	return putOff
}

// Open waits out the warm-up of a new leader, whose fleet has loaded, and starts making offers.
func (q *Queue) Open(ctx context.Context, members func() []*clusters.Member) {
	var jobs []client.ObjectKey
	watch.EachJob(ctx, q.hub, func(job *trainerv1.TrainJob) {
		if !lifecycle.Finished(job) {
			jobs = append(jobs, client.ObjectKeyFromObject(job))
		}
	})
	// A job deleted before the controller's watch began would otherwise never be seen.
	began, reminded, progressed := time.Now(), time.Now(), time.Now()
	if wait.PollUntilContextCancel(ctx, warmUpPoll, true, func(context.Context) (bool, error) {
		before := len(jobs)
		if jobs = q.warmUp.unseen(jobs); len(jobs) < before {
			progressed = time.Now()
		}
		if time.Since(reminded) > connectGrace {
			reminded = time.Now()
			for _, job := range jobs {
				q.wake(job)
			}
		}
		connecting := slices.ContainsFunc(members(), func(m *clusters.Member) bool { return m.NotReady() == api.ReasonConnecting })
		return (len(jobs) == 0 || time.Since(progressed) > stuckAfter) && (!connecting || time.Since(began) > connectGrace), nil
	}) == nil {
		q.scheduler.Open()
	}
	for jobs := range slices.Chunk(q.warmUp.end(), batch) {
		for _, job := range jobs {
			q.wake(job)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(warmUpPoll):
		}
	}
}
