package clusters

import (
	"fmt"
	"strings"
	"time"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

const (
	// A worker is not Ready after this many heartbeats are missed, but never sooner than leastSilence.
	missedHeartbeats = 3
	leastSilence     = 5 * time.Second
	probePeriod      = time.Second
)

var (
	heartbeatsStopped = Finding{api.ReasonUnreachable, "the worker's heartbeats have stopped arriving"}
	controllerSilent  = Finding{api.ReasonNoHeartbeat, "the worker's API answers, but its controller sends no heartbeat; check the pods of Deployment " + api.WorkerName}
	watchStalled      = Finding{api.ReasonUnreachable, "the watch of the worker has stalled; reconnecting"}
)

// heartbeats is what one connection has shown of the worker's heartbeats.
type heartbeats struct {
	// latest is by the worker's clock, and the other times by the hub's.
	latest   time.Time
	interval time.Duration
	// heard is when the last heartbeat arrived, or else when the connection was made.
	heard, renewed, nextProbe time.Time
	// unseen is true if a probe found a heartbeat that the watch has not brought.
	unseen bool
}

func (h heartbeats) isNew(report *yardv1.WorkerReportStatus) bool {
	return !report.HeartbeatTime.Time.Equal(h.latest)
}

func (h heartbeats) after(report *yardv1.WorkerReportStatus, now time.Time) heartbeats {
	h.latest, h.interval, h.heard, h.unseen = report.HeartbeatTime.Time, report.HeartbeatInterval.Duration, now, false
	return h
}

func (h heartbeats) renewalDue() bool { return h.heard.Sub(h.renewed) >= h.interval/2 }

func (h heartbeats) silent(now time.Time) bool {
	return now.Sub(h.heard) >= max(missedHeartbeats*h.interval, leastSilence)
}

// afterProbe blames a silence on the worker's controller or on the watch, or with the zero Finding
// gives the watch until the next probe.
func (h heartbeats) afterProbe(live *yardv1.WorkerReportStatus, now time.Time) (heartbeats, Finding) {
	switch h.nextProbe = now.Add(probePeriod); {
	case !h.silent(now):
	case !h.isNew(live):
		return h, controllerSilent
	case h.unseen:
		return h, watchStalled
	default:
		h.unseen = true
	}
	return h, Finding{}
}

func healthOf(report *yardv1.WorkerReportStatus) Finding {
	switch {
	case report.Stalled != "":
		return Finding{api.ReasonControllerStalled, fmt.Sprintf("the worker's controller makes no progress (%s); read the log of Deployment %s", report.Stalled, api.WorkerName)}
	case !report.JobSet:
		return Finding{api.ReasonJobSetMissing, "JobSet is not installed on the worker; install it, and the cluster becomes Ready by itself"}
	case len(report.Omitted) > 0:
		return Finding{api.ReasonConnected, "the worker's heartbeats are arriving; its report leaves out " + strings.Join(report.Omitted, ", ")}
	}
	return Finding{api.ReasonConnected, "the worker's heartbeats are arriving"}
}
