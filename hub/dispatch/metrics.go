package dispatch

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// maxReasons bounds the label values that workers, which supply some reasons, can bring about.
const maxReasons = 64

var (
	dispatchLatency = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
		Name: "trainyard_dispatch_seconds", Help: "Time from a job's first need of a cluster to the release of its copy, waiting for room included.",
		Buckets: prometheus.ExponentialBuckets(0.01, 3, 14),
	})
	statusLatency = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
		Name: "trainyard_status_sync_seconds", Help: "Time from a change to a copy reaching the hub to its being in the job's status.",
		Buckets: prometheus.ExponentialBuckets(0.005, 2, 14),
	})
	moves = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "trainyard_moves_total", Help: "Attempts that ended for the job to run elsewhere.",
	}, []string{"reason"})

	jobsDesc   = prometheus.NewDesc("trainyard_jobs", "The hub's jobs.", []string{"state", "reason", "cluster"}, nil)
	oldestDesc = prometheus.NewDesc("trainyard_oldest_pending_seconds", "How long the longest-waiting job has been Pending.", []string{"reason"}, nil)
)

// JobMetrics counts the hub's jobs at each scrape.
type JobMetrics struct {
	Client client.Reader
	// Elected is closed on the leader. Other replicas report nothing, so that sums are right.
	Elected <-chan struct{}
}

// Describe implements prometheus.Collector.
func (JobMetrics) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- jobsDesc
	descriptions <- oldestDesc
}

// Collect implements prometheus.Collector.
func (m JobMetrics) Collect(samples chan<- prometheus.Metric) {
	select {
	case <-m.Elected:
	default:
		return
	}
	type series struct{ state, reason, cluster string }
	counts, oldest, reasons := map[series]float64{}, map[string]float64{}, map[string]bool{}
	watch.EachJob(context.Background(), m.Client, func(job *trainerv1.TrainJob) {
		state := lifecycle.Current(job)
		if len(reasons) >= maxReasons && !reasons[state.Reason] {
			state.Reason = "Other"
		}
		reasons[state.Reason] = true
		s := series{state: state.Type, reason: state.Reason}
		if job.Status.Placement != nil {
			s.cluster = job.Status.Placement.Cluster
		}
		counts[s]++
		if state.Type == api.ConditionPending {
			since := meta.FindStatusCondition(job.Status.Conditions, api.ConditionPending).LastTransitionTime
			oldest[state.Reason] = max(oldest[state.Reason], time.Since(since.Time).Seconds())
		}
	})
	for s, count := range counts {
		samples <- prometheus.MustNewConstMetric(jobsDesc, prometheus.GaugeValue, count, s.state, s.reason, s.cluster)
	}
	for reason, seconds := range oldest {
		samples <- prometheus.MustNewConstMetric(oldestDesc, prometheus.GaugeValue, seconds, reason)
	}
}
