// Package board follows jobs for `kubectl trainyard watch`, live on a terminal or as lines.
package board

import (
	"cmp"
	"maps"
	"slices"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/curves"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

const (
	// maxSamples is the longest sparkline.
	maxSamples = 120
	// lingering is how long a deleted job stays on the board, so that its result can be read.
	lingering = 5 * time.Minute
	// stateDeleted stands for the state of a job that went before it had a result.
	stateDeleted = "Deleted"
)

// row is one job, and what was seen of it since the watch began.
type row struct {
	job *trainerv1.TrainJob
	// goneAt is zero while the job exists.
	goneAt time.Time
	// reportedAt is when the latest progress report was made.
	reportedAt time.Time
	samples    map[string][]float64
	// said is the last plain line written about the job.
	said string
}

// board is the jobs being watched.
type board struct {
	// qualified puts the namespace before each name.
	qualified bool
	rows      map[client.ObjectKey]*row
}

func newBoard(qualified bool) *board {
	return &board{qualified: qualified, rows: map[client.ObjectKey]*row{}}
}

// observe records a version of a job.
func (b *board) observe(job *trainerv1.TrainJob, gone bool, now time.Time) *row {
	key, report := client.ObjectKeyFromObject(job), job.Status.TrainerStatus
	r := b.rows[key]
	if r == nil || r.job.UID != job.UID {
		r = &row{}
		b.rows[key] = r
		// This report may be old. Later ones are timed here, as the pod's clock may differ.
		if r.sample(report, now); report != nil && !report.LastUpdatedTime.IsZero() && report.LastUpdatedTime.Time.Before(now) {
			r.reportedAt = report.LastUpdatedTime.Time
		}
	} else if !equality.Semantic.DeepEqual(r.job.Status.TrainerStatus, report) {
		r.sample(report, now)
	}
	if r.job = job; gone {
		r.goneAt = now
	}
	return r
}

// forget drops the jobs that were deleted long ago.
func (b *board) forget(now time.Time) {
	maps.DeleteFunc(b.rows, func(_ client.ObjectKey, r *row) bool { return r.gone() && now.Sub(r.goneAt) > lingering })
}

func (b *board) name(r *row) string {
	if b.qualified {
		return r.job.Namespace + "/" + r.job.Name
	}
	return r.job.Name
}

// sorted returns the rows by name, so that they keep their places.
func (b *board) sorted() []*row {
	return slices.SortedFunc(maps.Values(b.rows), func(x, y *row) int { return cmp.Compare(b.name(x), b.name(y)) })
}

// sample keeps the history of the metrics in this report, and of no others.
func (r *row) sample(report *upstream.TrainerStatus, now time.Time) {
	earlier := r.samples
	r.samples, r.reportedAt = map[string][]float64{}, now
	if report == nil {
		return
	}
	for _, metric := range report.Metrics {
		history := earlier[metric.Name]
		if value, isNumber := curves.Number(metric.Value); isNumber {
			history = append(history, value)
		}
		r.samples[metric.Name] = history[max(0, len(history)-maxSamples):]
	}
}

// trend returns a metric's values over the whole run if the hub keeps them, and otherwise those seen here.
func (r *row) trend(metric string) []float64 {
	if kept := curves.Named(r.job, metric).Values; len(kept) > 0 {
		return kept
	}
	return r.samples[metric]
}

func (r *row) gone() bool { return !r.goneAt.IsZero() }

func (r *row) ended() bool { return r.gone() || lifecycle.Finished(r.job) }

func (r *row) state() lifecycle.State {
	state := lifecycle.Current(r.job)
	switch {
	case r.gone() && !state.Final():
		return lifecycle.State{Type: stateDeleted, Message: "the job was deleted before it finished"}
	case state.Type == "":
		return lifecycle.Pending("", "the job has no status yet")
	}
	return state
}

func (r *row) cluster() string {
	if r.job.Status.Placement == nil {
		return ""
	}
	return r.job.Status.Placement.Cluster
}

func (r *row) report() upstream.TrainerStatus {
	if r.job.Status.TrainerStatus == nil {
		return upstream.TrainerStatus{}
	}
	return *r.job.Status.TrainerStatus
}

// remaining counts the job's own estimate down. Only a job that trains has one.
func (r *row) remaining(now time.Time) (time.Duration, bool) {
	estimate := r.report().EstimatedRemainingSeconds
	if estimate == nil || !r.state().Is(api.ConditionRunning, api.ReasonTraining) {
		return 0, false
	}
	return max(0, time.Duration(*estimate)*time.Second-now.Sub(r.reportedAt).Truncate(time.Second)), true
}

// cause joins a state's reason and message.
func cause(state lifecycle.State) string {
	if state.Reason == "" || state.Message == "" {
		return state.Reason + state.Message
	}
	return state.Reason + ": " + state.Message
}
