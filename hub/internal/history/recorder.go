package history

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/objectstore"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

const (
	// batchTime gathers records for one write of the index, and retryTime follows a failure.
	batchTime, retryTime = 250 * time.Millisecond, 3 * time.Second
	// maxPending bounds the deleted jobs that wait in memory for the bucket.
	maxPending = 10_000
	writers    = 8
)

var lagDesc = prometheus.NewDesc("trainyard_history_lag_seconds", "How long the hub has been unable to write its records to the archive.", nil, nil)

// Recorder writes the history. It runs on the leader, which is so the only writer of the index.
type Recorder struct {
	Cache cache.Cache
	Store *objectstore.Store

	changed requeue.Signal

	mu      sync.Mutex
	pending map[types.UID]change
	// written is the last version that the archive has of each job that the hub has.
	written map[types.UID]*trainerv1.TrainJobStatus
	// running are the IDs in the folder of that name. Only Start uses it.
	running      sets.Set[string]
	failingSince time.Time
}

// change is a job as the cache has it, and the time of its deletion or zero.
type change struct {
	job     *trainerv1.TrainJob
	deleted time.Time
}

// Start implements manager.Runnable.
func (r *Recorder) Start(ctx context.Context) error {
	r.init()
	if err := watch.OnEvent(ctx, r.Cache, &trainerv1.TrainJob{}, r.see); err != nil {
		return err
	}
	for recovered, pause := false, time.Duration(0); ; {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil
		}
		var err error
		if !recovered {
			present := sets.New[string]()
			watch.EachJob(ctx, r.Cache, func(job *trainerv1.TrainJob) { present.Insert(idOf(job)) })
			err = r.recover(ctx, present)
			recovered = err == nil
		}
		if pause = retryTime; r.note(ctx, cmp.Or(err, r.flush(ctx))) {
			select {
			case <-r.changed:
				pause = batchTime
			case <-ctx.Done():
			}
		}
	}
}

func (r *Recorder) init() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changed, r.pending, r.written, r.running = requeue.NewSignal(), map[types.UID]change{}, map[types.UID]*trainerv1.TrainJobStatus{}, sets.New[string]()
}

func (r *Recorder) see(job *trainerv1.TrainJob, gone bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c, was := change{job: job}, r.written[job.UID]
	if gone {
		c.deleted = time.Now()
		delete(r.written, job.UID)
	}
	switch _, waits := r.pending[job.UID]; {
	case lifecycle.AwaitsAdoption(job) && !gone:
		return
	case gone && !waits && len(r.pending) >= maxPending:
		log.Log.Info("The archive is behind, so a deleted job gets no record", "job", job.Namespace+"/"+job.Name)
		return
	case lifecycle.Finished(job):
		// A last progress report may follow the result.
		if was != nil && was.CompletionTime != nil && equality.Semantic.DeepEqual(was.TrainerStatus, job.Status.TrainerStatus) {
			return
		}
	case !gone && (len(job.Status.Attempts) == 0 || was != nil && equality.Semantic.DeepEqual(was.Attempts, job.Status.Attempts)):
		return
	}
	r.pending[job.UID] = c
	r.changed.Raise()
}

// Recorded tells whether the archive has a finished job.
func (r *Recorder) Recorded(job *trainerv1.TrainJob) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.written[job.UID] != nil && r.written[job.UID].CompletionTime != nil
}

// recover ends the records of jobs that were deleted while no hub was there to see it. Their pods ran until now.
func (r *Recorder) recover(ctx context.Context, present sets.Set[string]) error {
	keys, err := r.Store.List(ctx, runningFolder, "")
	if err != nil {
		return err
	}
	for record, err := range objectstore.Each(ctx, keys, func(ctx context.Context, key string) (*logsv1.Record, error) { return getRecord(ctx, r.Store, key) }) {
		if errors.Is(err, errUnreadable) || errors.Is(err, objectstore.ErrNotFound) {
			log.FromContext(ctx).Error(err, "Passing over the record of a running job")
			continue
		} else if err != nil {
			return err
		}
		r.mu.Lock()
		_, seen := r.pending[record.Job.UID]
		if r.running.Insert(record.ID); !seen && !present.Has(record.ID) {
			r.pending[record.Job.UID] = change{record.Job, time.Now()}
		}
		r.mu.Unlock()
	}
	return nil
}

// flush writes what is pending. One hour's trouble does not hold up the others.
func (r *Recorder) flush(ctx context.Context) (errs error) {
	r.mu.Lock()
	byIndex := map[string][]change{}
	for _, c := range r.pending {
		key := ""
		if ended := cmp.Or(summaryOf(c.job).Ended.Time, c.deleted); !ended.IsZero() {
			key = indexKey(ended)
		}
		byIndex[key] = append(byIndex[key], c)
	}
	r.mu.Unlock()
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(byIndex))) {
		if err := r.write(ctx, key, byIndex[key]); err != nil {
			if errs = errors.Join(errs, err); !errors.Is(err, errUnreadable) {
				break
			}
			continue
		}
		r.mu.Lock()
		for _, c := range byIndex[key] {
			if now := r.pending[c.job.UID]; now.deleted.IsZero() {
				r.written[c.job.UID] = &trainerv1.TrainJobStatus{Attempts: c.job.Status.Attempts}
				if result := lifecycle.Result(c.job); result != nil {
					r.written[c.job.UID].CompletionTime, r.written[c.job.UID].TrainerStatus = &result.LastTransitionTime, c.job.Status.TrainerStatus
				}
			}
			if r.pending[c.job.UID] == c {
				delete(r.pending, c.job.UID)
			}
		}
		r.mu.Unlock()
	}
	return errs
}

// write stores the jobs that ended in one hour, or with no index those that run. A line in the
// index comes after its record, and so spares a new leader from writing that again.
func (r *Recorder) write(ctx context.Context, index string, changes []change) error {
	var content []byte
	if index != "" {
		var err error
		if content, _, err = r.Store.Get(ctx, index, maxIndex); err != nil && !errors.Is(err, objectstore.ErrNotFound) {
			return err
		}
	}
	lines, size := sets.New[string](), len(content)
	for line := range bytes.Lines(content) {
		lines.Insert(string(line))
	}
	var ended []string
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for _, c := range changes {
		record := recordOf(c.job, c.deleted)
		// A summary has nothing that JSON cannot encode.
		line, _ := json.Marshal(record.PastJob)
		line, key := append(line, '\n'), recordKey(&record.PastJob)
		switch indexed := lines.Has(string(line)); {
		case index == "":
			r.running.Insert(record.ID)
			key = runningKey(record.ID)
		case indexed && !r.Recorded(c.job):
			key, ended = "", append(ended, record.ID)
		case !indexed:
			content, ended = append(content, line...), append(ended, record.ID)
		}
		if key != "" {
			group.Go(func() error { return putRecord(groupCtx, r.Store, key, record) })
		}
	}
	err := group.Wait()
	if err == nil && len(content) > size {
		err = r.Store.Put(ctx, index, objectstore.Compress(content, ""))
	}
	for _, id := range ended {
		if err == nil && r.running.Has(id) {
			if err = r.Store.Delete(ctx, runningKey(id)); err == nil {
				r.running.Delete(id)
			}
		}
	}
	return err
}

// note tells whether the archive has all that it should.
func (r *Recorder) note(ctx context.Context, err error) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.failingSince = time.Time{}
	} else if r.failingSince.IsZero() && ctx.Err() == nil {
		r.failingSince = time.Now()
		log.FromContext(ctx).Error(err, "Cannot write the history to the archive")
	}
	return err == nil
}

// Describe implements prometheus.Collector.
func (*Recorder) Describe(descriptions chan<- *prometheus.Desc) { descriptions <- lagDesc }

// Collect implements prometheus.Collector.
func (r *Recorder) Collect(samples chan<- prometheus.Metric) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	samples <- prometheus.MustNewConstMetric(lagDesc, prometheus.GaugeValue, now.Sub(cmp.Or(r.failingSince, now)).Seconds())
}
