package history

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/usage"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

var secondsDesc = prometheus.NewDesc("trainyard_gpu_seconds_total", "The time that jobs' pods have held GPUs on nodes.", []string{"namespace", "cluster"}, nil)

// Meter counts GPU time from when this replica became the leader, so that sums over replicas are right.
type Meter struct {
	Cache cache.Cache

	mu    sync.Mutex
	since time.Time
	// gone is the time of the jobs that were deleted, and present are the others.
	gone    map[account]float64
	present map[types.UID]*trainerv1.TrainJob
	// reported keeps a counter from falling when a pod turns out to have ended a moment ago.
	reported map[account]float64
}

type account struct{ namespace, cluster string }

// Start implements manager.Runnable.
func (m *Meter) Start(ctx context.Context) error {
	m.begin(time.Now())
	return watch.OnEvent(ctx, m.Cache, &trainerv1.TrainJob{}, func(job *trainerv1.TrainJob, gone bool) { m.see(job, gone, time.Now()) })
}

func (m *Meter) begin(now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.since, m.gone, m.present, m.reported = now, map[account]float64{}, map[types.UID]*trainerv1.TrainJob{}, map[account]float64{}
}

func (m *Meter) see(job *trainerv1.TrainJob, gone bool, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.present[job.UID] = job; gone {
		delete(m.present, job.UID)
		m.add(m.gone, job, now)
	}
}

func (m *Meter) add(to map[account]float64, job *trainerv1.TrainJob, now time.Time) {
	for _, attempt := range job.Status.Attempts {
		for _, span := range attempt.Usage {
			to[account{job.Namespace, attempt.Cluster}] += usage.Seconds(span, m.since, now)
		}
	}
}

func (m *Meter) read(now time.Time) map[account]float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	sums := maps.Clone(m.gone)
	for _, job := range m.present {
		m.add(sums, job, now)
	}
	for key, seconds := range sums {
		m.reported[key] = max(m.reported[key], seconds)
	}
	return maps.Clone(m.reported)
}

// Describe implements prometheus.Collector.
func (*Meter) Describe(descriptions chan<- *prometheus.Desc) { descriptions <- secondsDesc }

// Collect implements prometheus.Collector.
func (m *Meter) Collect(samples chan<- prometheus.Metric) {
	for key, seconds := range m.read(time.Now()) {
		samples <- prometheus.MustNewConstMetric(secondsDesc, prometheus.CounterValue, seconds, key.namespace, key.cluster)
	}
}
