package clusters

import (
	"net/http"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/trainyard-dev/trainyard/api"
)

var (
	remoteCalls = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "trainyard_remote_calls_total", Help: "Calls to workers' API servers, by status code, or error if there was no answer.",
	}, []string{"cluster", "method", "code"})

	readyDesc    = prometheus.NewDesc("trainyard_cluster_ready", "1 if the worker is Ready.", []string{"cluster"}, nil)
	capacityDesc = prometheus.NewDesc("trainyard_cluster_capacity", "What the worker's usable nodes can allocate.", []string{"cluster", "resource"}, nil)
	archiveDesc  = prometheus.NewDesc("trainyard_cluster_archive_failing", "1 if the worker's uploads of logs are late.", []string{"cluster"}, nil)
	expiryDesc   = prometheus.NewDesc("trainyard_cluster_credential_expiry_timestamp_seconds", "When the first credential between hub and worker expires.", []string{"cluster"}, nil)
	expiringDesc = prometheus.NewDesc("trainyard_cluster_credential_expiring", "1 if such a credential is overdue for renewal.", []string{"cluster"}, nil)
	freeDesc     = prometheus.NewDesc("trainyard_cluster_free", "The part of capacity that no pod has requested.", []string{"cluster", "resource"}, nil)
)

type countingTransport struct {
	cluster string
	next    http.RoundTripper
}

func (t countingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	code := "error"
	if err == nil {
		code = strconv.Itoa(response.StatusCode)
	}
	remoteCalls.WithLabelValues(t.cluster, request.Method, code).Inc()
	return response, err
}

func forgetMetrics(cluster string) {
	remoteCalls.DeletePartialMatch(prometheus.Labels{"cluster": cluster})
}

// Describe implements prometheus.Collector.
func (*Fleet) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- readyDesc
	descriptions <- capacityDesc
	descriptions <- freeDesc
	descriptions <- archiveDesc
	descriptions <- expiryDesc
	descriptions <- expiringDesc
}

// Collect implements prometheus.Collector. Only the leader has members to report.
func (f *Fleet) Collect(samples chan<- prometheus.Metric) {
	for _, m := range f.Members() {
		flag := func(of *prometheus.Desc, set bool) {
			samples <- prometheus.MustNewConstMetric(of, prometheus.GaugeValue, map[bool]float64{true: 1}[set], m.Name())
		}
		flag(readyDesc, m.NotReady() == "")
		if status := &m.Object.Status; status.CredentialExpiry != nil {
			samples <- prometheus.MustNewConstMetric(expiryDesc, prometheus.GaugeValue, float64(status.CredentialExpiry.Unix()), m.Name())
			flag(expiringDesc, meta.IsStatusConditionTrue(status.Conditions, api.ConditionCredentialExpiring))
		}
		if m.Report == nil {
			continue
		}
		flag(archiveDesc, m.Report.ArchiveProblem != "")
		capacity, free := totals(&m.Report.Room)
		for name, amount := range capacity {
			left := free[name]
			samples <- prometheus.MustNewConstMetric(capacityDesc, prometheus.GaugeValue, amount.AsApproximateFloat64(), m.Name(), string(name))
			samples <- prometheus.MustNewConstMetric(freeDesc, prometheus.GaugeValue, left.AsApproximateFloat64(), m.Name(), string(name))
		}
	}
}
