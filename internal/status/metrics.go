package status

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	deadlinesExceeded = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
		Name: "trainyard_deadlines_exceeded_total", Help: "Jobs that failed because they ran past their deadline.",
	})
	ttlDeletions = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
		Name: "trainyard_ttl_deletions_total", Help: "Finished jobs deleted after their TTL.",
	})
)
