package history

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/objectstore"
	"github.com/trainyard-dev/trainyard/internal/usage"
)

// Reader answers from the hub's own jobs and from the archive, on any replica.
type Reader struct {
	Hub client.Reader
	// Store is nil without an archive.
	Store *objectstore.Store
}

// Record returns the hub's job of a name, or else the latest past one. With an ID, only one whose ID
// starts with that counts. It returns nil if there is none.
func (r Reader) Record(ctx context.Context, key client.ObjectKey, id string) (*logsv1.Record, error) {
	var job trainerv1.TrainJob
	if err := r.Hub.Get(ctx, key, &job); err == nil && strings.HasPrefix(idOf(&job), id) {
		return recordOf(&job, time.Time{}), nil
	} else if client.IgnoreNotFound(err) != nil || r.Store == nil {
		return nil, client.IgnoreNotFound(err)
	}
	keys, err := r.Store.List(ctx, jobsFolder+key.String()+"/", "")
	for _, stored := range slices.Backward(keys) {
		if _, rest, _ := strings.Cut(path.Base(stored), "_"); strings.HasPrefix(rest, id) {
			return getRecord(ctx, r.Store, stored)
		}
	}
	return nil, err
}

// History lists the jobs that have ended, of a namespace or with "" of all.
func (r Reader) History(ctx context.Context, namespace string, o logsv1.HistoryOptions) (logsv1.History, error) {
	history := logsv1.History{Jobs: []logsv1.PastJob{}, Archived: r.Store != nil}
	archived := 0
	for job, err := range r.jobs(ctx, namespace, o) {
		if err != nil {
			return logsv1.History{}, err
		}
		if job.State == "" || job.Ended.Time.Before(o.From) || !o.To.IsZero() && !job.Ended.Time.Before(o.To) {
			continue
		}
		// The archive gives the latest first, so the rest are all older.
		if history.Jobs = append(history.Jobs, job.PastJob); job.archived {
			if archived++; archived > o.Limit {
				break
			}
		}
	}
	slices.SortFunc(history.Jobs, latestFirst)
	history.Jobs, history.More = history.Jobs[:min(len(history.Jobs), o.Limit)], len(history.Jobs) > o.Limit
	return history, nil
}

func latestFirst(a, b logsv1.PastJob) int {
	return cmp.Or(b.Ended.Compare(a.Ended.Time), cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
}

// Usage sums the GPU time of a period, of running jobs too.
func (r Reader) Usage(ctx context.Context, namespace string, o logsv1.HistoryOptions, now time.Time) (logsv1.Usage, error) {
	if o.To.IsZero() || o.To.After(now) {
		o.To = now
	}
	report := logsv1.Usage{From: metav1.NewTime(o.From), To: metav1.NewTime(o.To), By: o.By, Rows: []logsv1.UsageRow{}, Archived: r.Store != nil}
	seconds, jobs, steps := map[string]float64{}, map[string]int{}, map[string][]float64{}
	// A job that ended after the period may have run in it.
	everLater := o
	everLater.To = time.Time{}
	for job, err := range r.jobs(ctx, namespace, everLater) {
		if err != nil {
			return logsv1.Usage{}, err
		}
		var counted []string
		for _, attempt := range job.Attempts {
			for _, span := range attempt.Usage {
				used := usage.Seconds(span, o.From, o.To)
				if used == 0 || o.Cluster != "" && o.Cluster != attempt.Cluster {
					continue
				}
				name := map[string]string{logsv1.ByNamespace: job.Namespace, logsv1.ByUser: job.SubmittedBy, logsv1.ByCluster: attempt.Cluster, logsv1.ByModel: span.Model}[o.By]
				if seconds[name] += used; !slices.Contains(counted, name) {
					counted = append(counted, name)
					jobs[name]++
				}
				if steps[name] == nil {
					steps[name] = make([]float64, o.Steps)
				}
				usage.Spread(steps[name], span, o.From, o.To)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(seconds)) {
		whole := func(seconds float64) int64 { return int64(math.Round(min(seconds, 1e18))) }
		row := logsv1.UsageRow{Name: name, Jobs: jobs[name], GPUSeconds: whole(seconds[name])}
		for _, step := range steps[name] {
			row.Steps = append(row.Steps, whole(step))
		}
		report.Rows = append(report.Rows, row)
	}
	slices.SortStableFunc(report.Rows, func(a, b logsv1.UsageRow) int { return cmp.Compare(b.GPUSeconds, a.GPUSeconds) })
	return report, nil
}

type entry struct {
	logsv1.PastJob
	archived bool
}

// jobs yields each job that matches once: the hub's, and then those of the period's hours, the latest first.
func (r Reader) jobs(ctx context.Context, namespace string, o logsv1.HistoryOptions) iter.Seq2[entry, error] {
	return func(yield func(entry, error) bool) {
		var own trainerv1.TrainJobList
		hours, err := r.hours(ctx, o)
		if err := cmp.Or(err, r.Hub.List(ctx, &own, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)); err != nil {
			yield(entry{}, err)
			return
		}
		seen := sets.New[string]()
		offer := func(job logsv1.PastJob, archived bool) bool {
			if seen.Has(job.ID) {
				return true
			}
			seen.Insert(job.ID)
			return !matches(&job, o) || yield(entry{job, archived}, nil)
		}
		for i := range own.Items {
			if !offer(summaryOf(&own.Items[i]), false) {
				return
			}
		}
		for jobs, err := range objectstore.Each(ctx, hours, func(ctx context.Context, key string) ([]logsv1.PastJob, error) {
			return r.readIndex(ctx, key, namespace)
		}) {
			if err != nil {
				yield(entry{}, err)
				return
			}
			for _, job := range jobs {
				if !offer(job, true) {
					return
				}
			}
		}
	}
}

func matches(job *logsv1.PastJob, o logsv1.HistoryOptions) bool {
	named, _ := path.Match(cmp.Or(o.Name, "*"), job.Name)
	return named && (o.User == "" || o.User == job.SubmittedBy) && (o.State == "" || strings.EqualFold(o.State, job.State)) &&
		(o.Cluster == "" || slices.ContainsFunc(job.Attempts, func(a trainerv1.Attempt) bool { return a.Cluster == o.Cluster }))
}

func (r Reader) hours(ctx context.Context, o logsv1.HistoryOptions) ([]string, error) {
	if r.Store == nil {
		return nil, nil
	}
	keys, err := r.Store.List(ctx, indexFolder, o.From.UTC().Format(hourFormat))
	keys = slices.DeleteFunc(keys, func(key string) bool { return !o.To.IsZero() && key > indexKey(o.To) })
	slices.Reverse(keys)
	return keys, err
}

func (r Reader) readIndex(ctx context.Context, key, namespace string) (jobs []logsv1.PastJob, _ error) {
	content, _, err := r.Store.Get(ctx, key, maxIndex)
	if err != nil && !errors.Is(err, objectstore.ErrNotFound) {
		return nil, err
	}
	for line := range bytes.Lines(content) {
		// Most lines are of other namespaces, and decoding is the cost.
		if !bytes.Contains(line, []byte(namespace)) {
			continue
		}
		var job logsv1.PastJob
		if json.Unmarshal(line, &job) != nil || job.Version != logsv1.RecordVersion {
			return nil, unreadable(key)
		} else if namespace == "" || job.Namespace == namespace {
			jobs = append(jobs, job)
		}
	}
	slices.SortFunc(jobs, latestFirst)
	return jobs, nil
}
