package archive

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/trainyard-dev/trainyard/internal/text"
)

// lateAfter is the lag at which the hub is told.
const lateAfter = 25 * time.Second

var gaps = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
	Name: "trainyard_archive_gaps_total", Help: "Places in archived logs where lines are missing, or may be.",
})

// health is how the bucket keeps up.
type health struct {
	mu sync.Mutex
	// since has the age of what each writer is uploading.
	since map[*writer]time.Time
	// cause is the first error since the last success.
	cause string
}

func (h *health) register() error {
	return metrics.Registry.Register(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "trainyard_archive_lag_seconds", Help: "The age of the oldest line that is being uploaded.",
	}, func() float64 { return h.lag().Seconds() }))
}

// waiting takes a zero time for a writer that is not.
func (h *health) waiting(w *writer, since time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.since == nil {
		h.since = map[*writer]time.Time{}
	}
	if h.since[w] = since; since.IsZero() {
		delete(h.since, w)
	}
}

// note tells whether a call succeeded.
func (h *health) note(ctx context.Context, err error) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil {
		h.cause = ""
	} else if ctx.Err() == nil {
		if h.cause == "" {
			log.Log.Error(err, "Cannot write to the archive")
		}
		h.cause = strings.TrimSuffix(text.Line(err.Error(), 300), ".")
	}
	return err == nil
}

func (h *health) lag() (lag time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, since := range h.since {
		lag = max(lag, time.Since(since))
	}
	return lag
}

func (h *health) problem() string {
	if h.lag() < lateAfter {
		return ""
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return "the worker's logs wait for the archive: " + cmp.Or(h.cause, "the bucket is slow") + "; jobs carry on, and lines are lost only if the wait outlasts the worker's buffer"
}
