package clusters

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/multicluster-runtime/pkg/multicluster"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/dial"
	"github.com/trainyard-dev/trainyard/internal/credential"
	"github.com/trainyard-dev/trainyard/internal/requeue"
)

const (
	tick          = 250 * time.Millisecond
	firstRedial   = 250 * time.Millisecond
	longestRedial = 10 * time.Second
)

// connector keeps one worker connected. Only run's goroutine touches its state, and that never waits
// for the worker: calls go to other goroutines, which hand their results back through done.
type connector struct {
	fleet   *Fleet
	name    string
	uid     types.UID
	ctx     context.Context
	stop    context.CancelFunc
	changed requeue.Signal
	done    chan func()

	// wanted is the Secret as it is now, and using the version that connection was made from.
	wanted, using dial.Source
	cancelDial    context.CancelFunc
	nextDial      time.Time
	redial        time.Duration

	connection        *Connection
	heartbeats        heartbeats
	renewing, probing bool
	// nextToken is the earliest time to ask for one.
	nextToken time.Time
}

func newConnector(ctx context.Context, fleet *Fleet, object *yardv1.WorkerCluster) *connector {
	n := &connector{fleet: fleet, name: object.Name, uid: object.UID, changed: requeue.NewSignal(), done: make(chan func())}
	n.ctx, n.stop = context.WithCancel(ctx)
	return n
}

func (n *connector) run(ctx context.Context, aware multicluster.Aware) {
	defer forgetMetrics(n.name)
	defer n.disconnect()
	ticker := n.fleet.clock.NewTicker(tick)
	defer ticker.Stop()
	for n.wanted = n.source(ctx); ; {
		n.dialIfDue(ctx, aware)
		var reported requeue.Signal
		if n.connection != nil {
			reported = n.connection.reported
		}
		select {
		case <-ctx.Done():
			return
		case apply := <-n.done:
			apply()
		case <-n.changed:
			n.followSecret(ctx)
		case <-reported:
			n.onReport(ctx)
		case <-ticker.C():
			if n.connection != nil {
				n.connection.nudge()
				if err := n.connection.watches.Check(leastSilence); err != nil {
					n.drop(ctx, n.connection.diagnose(err))
				} else {
					n.checkSilence(ctx)
					n.renewToken(ctx)
				}
			}
		}
	}
}

// async runs call elsewhere, and then the function that it returns here.
func (n *connector) async(call func() (apply func())) {
	go func() {
		apply := call()
		select {
		case n.done <- apply:
		case <-n.ctx.Done():
		}
	}()
}

func (n *connector) source(ctx context.Context) dial.Source {
	if m := n.fleet.Member(n.name); m != nil {
		return n.fleet.Dialer.SourceOf(ctx, m.Object)
	}
	return dial.Source{}
}

func (n *connector) followSecret(ctx context.Context) {
	wanted := n.source(ctx)
	if wanted == n.wanted {
		return
	}
	n.wanted, n.nextDial, n.redial = wanted, time.Time{}, 0
	if n.cancelDial != nil {
		n.cancelDial()
	}
	if n.connection != nil && wanted.SameKubeconfig(n.using) {
		n.using = wanted
		n.fleet.update(n, func(m *Member) { m.accept(wanted) })
	}
}

// accept notes the kubeconfig in use. CLIs from before status.kubeconfigVersion read the message.
func (m *Member) accept(from dial.Source) {
	m.Kubeconfig = Finding{api.ReasonConnected, fmt.Sprintf("using version %s of %s %s", from.Version, from.Kind(), from.Object.Name)}
	m.kubeconfigVersion = from.Version
}

// dialIfDue leaves a working connection in use until its replacement works too.
func (n *connector) dialIfDue(ctx context.Context, aware multicluster.Aware) {
	now := n.fleet.clock.Now()
	if n.cancelDial != nil || n.connection != nil && n.using == n.wanted && !n.pluginDue(now) || now.Before(n.nextDial) {
		return
	}
	from := n.wanted
	dialCtx, cancel := context.WithCancel(ctx)
	n.cancelDial = cancel
	n.async(func() func() {
		c, err := n.connect(dialCtx, from)
		return func() {
			n.cancelDial = nil
			if dialCtx.Err() != nil {
				return
			}
			if err == nil {
				c.close = cancel
				err = n.useConnection(ctx, aware, c, from)
			}
			if err != nil {
				cancel()
				n.dialFailed(ctx, c.diagnose(err))
			}
		}
	})
}

func (n *connector) useConnection(ctx context.Context, aware multicluster.Aware, c *Connection, from dial.Source) error {
	if err := aware.Engage(c.ctx, multicluster.ClusterName(n.name), c.cluster); err != nil {
		// Engaging may have disengaged the old connection already.
		n.drop(ctx, c.diagnose(err))
		return err
	}
	n.fleet.update(n, func(m *Member) {
		m.Connection, m.credential = c, credentialState{expires: c.endpoint.Token.Expires}
		m.accept(from)
	})
	n.disconnect()
	n.connection, n.using, n.redial = c, from, 0
	now := n.fleet.clock.Now()
	if c.endpoint.Outdated(now) {
		n.nextToken = now.Add(credential.RenewalPause)
	}
	n.heartbeats, n.renewing, n.probing = heartbeats{renewed: now}.after(c.firstReport, now), false, false
	log.FromContext(ctx).Info("Connected to the worker")
	return nil
}

func (n *connector) dialFailed(ctx context.Context, finding Finding) {
	n.redial = min(max(2*n.redial, firstRedial), longestRedial)
	if n.wanted.Tunnelled() && finding.Reason == api.ReasonUnreachable {
		// The dial itself has waited for a tunnel, and the next may come at any moment.
		n.redial = firstRedial
	}
	n.nextDial = n.fleet.clock.Now().Add(wait.Jitter(n.redial, 0.2))
	if n.connection == nil {
		n.setHealth(ctx, finding)
	}
	n.fleet.update(n, func(m *Member) {
		switch {
		case n.connection != nil && n.using == n.wanted:
			m.credential.problem = finding.Message
		case n.connection != nil:
			m.Kubeconfig = Finding{finding.Reason, "still using the earlier kubeconfig, as the new one does not work: " + finding.Message}
		case n.using != n.wanted || finding.Reason == api.ReasonUnauthorized:
			m.Kubeconfig = finding
		}
	})
}

// onReport handles a report. Only one that is new since the handshake proves that the worker lives.
func (n *connector) onReport(ctx context.Context) {
	c, report, now := n.connection, n.connection.report.Load(), n.fleet.clock.Now()
	if !n.heartbeats.isNew(report) {
		return
	}
	if err := checkProtocol(report); err != nil {
		n.drop(ctx, c.diagnose(err))
		return
	}
	n.heartbeats = n.heartbeats.after(report, now)
	n.fleet.update(n, func(m *Member) { m.Report, m.LastHeard = report, now })
	n.setHealth(ctx, healthOf(report))
	if n.heartbeats.renewalDue() {
		n.call(ctx, &n.renewing, func() (func(), error) { return func() { n.heartbeats.renewed = now }, n.renew(ctx, c, report) })
	}
}

// checkSilence finds out whether a silence is the worker's controller, the watch, or the network.
func (n *connector) checkSilence(ctx context.Context) {
	c, now := n.connection, n.fleet.clock.Now()
	if !n.heartbeats.silent(now) {
		return
	}
	if m := n.fleet.Member(n.name); m != nil && m.Health != controllerSilent {
		n.setHealth(ctx, heartbeatsStopped)
	}
	if now.Before(n.heartbeats.nextProbe) {
		return
	}
	n.call(ctx, &n.probing, func() (func(), error) {
		report, err := c.liveReport(ctx)
		return func() {
			var cause Finding
			switch n.heartbeats, cause = n.heartbeats.afterProbe(report, n.fleet.clock.Now()); cause {
			case controllerSilent:
				n.setHealth(ctx, cause)
			case watchStalled:
				n.drop(ctx, cause)
			}
		}, err
	})
}

// call makes a call on the connection unless one like it is under way, and drops the connection if it fails.
func (n *connector) call(ctx context.Context, busy *bool, call func() (then func(), err error)) {
	if *busy {
		return
	}
	c := n.connection
	*busy = true
	n.async(func() func() {
		then, err := call()
		return func() {
			if n.connection != c {
				return
			}
			if *busy = false; err != nil {
				n.drop(ctx, c.diagnose(err))
			} else {
				then()
			}
		}
	})
}

func (n *connector) drop(ctx context.Context, why Finding) {
	n.setHealth(ctx, why)
	n.fleet.update(n, func(m *Member) { m.Connection = nil })
	n.disconnect()
	n.nextDial = n.fleet.clock.Now().Add(firstRedial)
}

func (n *connector) disconnect() {
	if n.connection != nil {
		n.connection.close()
		n.connection.drain()
		n.connection = nil
	}
}

func (n *connector) setHealth(ctx context.Context, health Finding) {
	n.fleet.update(n, func(m *Member) {
		if m.Health.Reason != health.Reason {
			log.FromContext(ctx).Info("The worker's health changed", "reason", health.Reason, "detail", health.Message)
		}
		m.Health = health
	})
}
