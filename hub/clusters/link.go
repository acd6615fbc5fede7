package clusters

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/multicluster-runtime/pkg/multicluster"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/requeue"
)

const (
	tick = 250 * time.Millisecond
	// A worker is not Ready after this many heartbeats are missed, but never sooner than leastSilence.
	missedHeartbeats = 3
	leastSilence     = 5 * time.Second

	firstRedial   = 250 * time.Millisecond
	longestRedial = 10 * time.Second
)

// link keeps one worker connected. Only run's goroutine touches its state, and that never waits
// for the worker: calls go to other goroutines, which hand their results back through done.
type link struct {
	fleet   *Fleet
	name    string
	uid     types.UID
	ctx     context.Context
	stop    context.CancelFunc
	changed requeue.Signal
	done    chan func()

	// wanted is the Secret as it is now, and using the version that connection was made from.
	wanted, using source
	cancelDial    context.CancelFunc
	nextDial      time.Time
	redial        time.Duration

	connection *Connection
	pulse      pulse
}

// pulse is what one connection has shown of the worker's heartbeats.
type pulse struct {
	heartbeat time.Time
	interval  time.Duration
	// heard is when the last heartbeat arrived, or else when the connection was made.
	heard     time.Time
	renewed   time.Time
	nextProbe time.Time
	// unseen is true if a probe found a heartbeat that the watch has not brought.
	unseen            bool
	renewing, probing bool
}

func newLink(ctx context.Context, fleet *Fleet, object *yardv1.WorkerCluster) *link {
	l := &link{fleet: fleet, name: object.Name, uid: object.UID, changed: requeue.NewSignal(), done: make(chan func())}
	l.ctx, l.stop = context.WithCancel(ctx)
	return l
}

func (l *link) run(ctx context.Context, aware multicluster.Aware) {
	defer forgetMetrics(l.name)
	defer l.disconnect()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for l.wanted = l.source(ctx); ; {
		l.dialIfDue(ctx, aware)
		var reported requeue.Signal
		if l.connection != nil {
			reported = l.connection.reported
		}
		select {
		case <-ctx.Done():
			return
		case apply := <-l.done:
			apply()
		case <-l.changed:
			l.followSecret(ctx)
		case <-reported:
			l.hear(ctx)
		case <-ticker.C:
			if l.connection != nil {
				l.connection.nudge()
				l.checkSilence(ctx)
			}
		}
	}
}

// async runs call elsewhere, and then the function that it returns here.
func (l *link) async(call func() (apply func())) {
	go func() {
		apply := call()
		select {
		case l.done <- apply:
		case <-l.ctx.Done():
		}
	}()
}

func (l *link) followSecret(ctx context.Context) {
	wanted := l.source(ctx)
	if wanted == l.wanted {
		return
	}
	l.wanted, l.nextDial, l.redial = wanted, time.Time{}, 0
	if l.cancelDial != nil {
		l.cancelDial()
	}
	if l.connection != nil && wanted.text == l.using.text {
		l.using = wanted
		l.fleet.update(l, func(m *Member) { m.Kubeconfig = accepted(wanted) })
	}
}

func accepted(from source) Finding {
	return Finding{api.ReasonConnected, fmt.Sprintf("using version %s of Secret %s", from.version, from.name)}
}

// dialIfDue leaves a working connection in use until its replacement works too.
func (l *link) dialIfDue(ctx context.Context, aware multicluster.Aware) {
	if l.cancelDial != nil || l.connection != nil && l.using == l.wanted || time.Now().Before(l.nextDial) {
		return
	}
	from := l.wanted
	dialCtx, cancel := context.WithCancel(ctx)
	l.cancelDial = cancel
	l.async(func() func() {
		c, err := l.dial(dialCtx, from)
		return func() {
			l.cancelDial = nil
			if dialCtx.Err() != nil {
				return
			}
			if err == nil {
				c.close = cancel
				err = l.adopt(ctx, aware, c, from)
			}
			if err != nil {
				cancel()
				l.dialFailed(ctx, err)
			}
		}
	})
}

func (l *link) adopt(ctx context.Context, aware multicluster.Aware, c *Connection, from source) error {
	if err := aware.Engage(c.ctx, multicluster.ClusterName(l.name), c.cluster); err != nil {
		// Engaging may have disengaged the old connection already.
		l.drop(ctx, c.diagnose(err))
		return err
	}
	l.fleet.update(l, func(m *Member) { m.Connection, m.Kubeconfig = c, accepted(from) })
	l.disconnect()
	l.connection, l.using, l.redial = c, from, 0
	l.pulse = pulse{heartbeat: c.greeted.HeartbeatTime.Time, interval: c.greeted.HeartbeatInterval.Duration, heard: time.Now(), renewed: time.Now()}
	log.FromContext(ctx).Info("Connected to the worker")
	return nil
}

func (l *link) dialFailed(ctx context.Context, err error) {
	l.redial = min(max(2*l.redial, firstRedial), longestRedial)
	l.nextDial = time.Now().Add(wait.Jitter(l.redial, 0.2))
	finding, ok := errors.AsType[*Finding](err)
	if !ok {
		finding = &Finding{api.ReasonUnreachable, err.Error()}
	}
	if l.connection == nil {
		l.setHealth(ctx, *finding)
	}
	l.fleet.update(l, func(m *Member) {
		switch {
		case l.connection != nil:
			m.Kubeconfig = Finding{finding.Reason, "still using the earlier kubeconfig, as the new one does not work: " + finding.Message}
		case l.using != l.wanted || finding.Reason == api.ReasonUnauthorized:
			m.Kubeconfig = *finding
		}
	})
}

// hear handles a report. Only one that is new since the handshake proves that the worker lives.
func (l *link) hear(ctx context.Context) {
	c, report := l.connection, l.connection.report.Load()
	if report.HeartbeatTime.Time.Equal(l.pulse.heartbeat) {
		return
	}
	if err := checkProtocol(report); err != nil {
		l.drop(ctx, c.diagnose(err))
		return
	}
	now := time.Now()
	l.pulse.heartbeat, l.pulse.interval, l.pulse.heard, l.pulse.unseen = report.HeartbeatTime.Time, report.HeartbeatInterval.Duration, now, false
	health := Finding{api.ReasonConnected, "the worker's heartbeats are arriving"}
	if !report.JobSet {
		health = Finding{api.ReasonJobSetMissing, "JobSet is not installed on the worker; install it, and the cluster becomes Ready by itself"}
	}
	l.fleet.update(l, func(m *Member) { m.Report, m.LastHeard = report, now })
	l.setHealth(ctx, health)

	if now.Sub(l.pulse.renewed) >= l.pulse.interval/2 {
		l.call(ctx, &l.pulse.renewing, func() (func(), error) { return func() { l.pulse.renewed = now }, l.renew(ctx, c, report) })
	}
}

// checkSilence finds out whether a silence is the worker's controller, the watch, or the network.
func (l *link) checkSilence(ctx context.Context) {
	silence, c := max(missedHeartbeats*l.pulse.interval, leastSilence), l.connection
	if time.Since(l.pulse.heard) < silence {
		return
	}
	if m := l.fleet.Member(l.name); m != nil && m.Health.Reason != api.ReasonNoHeartbeat {
		l.setHealth(ctx, Finding{api.ReasonUnreachable, "the worker's heartbeats have stopped arriving"})
	}
	if time.Now().Before(l.pulse.nextProbe) {
		return
	}
	heard := l.pulse.heard
	l.call(ctx, &l.pulse.probing, func() (func(), error) {
		report, err := c.liveReport(ctx)
		return func() {
			l.pulse.nextProbe = time.Now().Add(time.Second)
			switch {
			case l.pulse.heard != heard:
			case report.HeartbeatTime.Time.Equal(l.pulse.heartbeat):
				l.setHealth(ctx, Finding{api.ReasonNoHeartbeat, "the worker's API answers, but its controller sends no heartbeat; check the pods of Deployment " + api.WorkerName})
			case l.pulse.unseen:
				l.drop(ctx, &Finding{api.ReasonUnreachable, "the watch of the worker has stalled; reconnecting"})
			default:
				l.pulse.unseen = true
			}
		}, err
	})
}

// call makes a call on the connection unless one like it is under way, and drops the connection if it fails.
func (l *link) call(ctx context.Context, busy *bool, call func() (then func(), err error)) {
	if *busy {
		return
	}
	c := l.connection
	*busy = true
	l.async(func() func() {
		then, err := call()
		return func() {
			if l.connection != c {
				return
			}
			if *busy = false; err != nil {
				l.drop(ctx, c.diagnose(err))
			} else {
				then()
			}
		}
	})
}

func (l *link) drop(ctx context.Context, why *Finding) {
	l.setHealth(ctx, *why)
	l.fleet.update(l, func(m *Member) { m.Connection = nil })
	l.disconnect()
	l.nextDial = time.Now().Add(firstRedial)
}

func (l *link) disconnect() {
	if l.connection != nil {
		l.connection.close()
		l.connection.drain()
		l.connection = nil
	}
}

func (l *link) setHealth(ctx context.Context, health Finding) {
	l.fleet.update(l, func(m *Member) {
		if m.Health.Reason != health.Reason {
			log.FromContext(ctx).Info("The worker's health changed", "reason", health.Reason, "detail", health.Message)
		}
		m.Health = health
	})
}
