package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/text"
	"github.com/trainyard-dev/trainyard/internal/tunnel"
)

// Each dial reaches any of the hub's replicas, and nothing says how many there are. So the agent
// never stops dialling, but does it less often the longer nothing has changed.
const (
	firstPause = 100 * time.Millisecond
	// urgentPause is the longest while no tunnel is open, unless the hub refuses the worker.
	urgentPause  = time.Second
	longestPause = 15 * time.Second
	dialTimeout  = 10 * time.Second
)

// errKnownReplica is the answer of a replica that has a tunnel already.
var errKnownReplica = errors.New("no new replica")

// refusedError is the hub's 401 or 403. An API server that is starting gives those too, so neither is final.
type refusedError struct{ error }

func (a *Agent) keepOpen(ctx context.Context) {
	open, lost := map[string]*yamux.Session{}, requeue.NewSignal()
	for pause := firstPause; ; pause += pause / 4 {
		maps.DeleteFunc(open, func(_ string, session *yamux.Session) bool { return session.IsClosed() })
		replica, session, err := a.dial(ctx, slices.Collect(maps.Keys(open)))
		if err == nil {
			log.FromContext(ctx).Info("Opened a tunnel to the hub", "replica", replica)
			open[replica], pause = session, firstPause
			go func() {
				defer lost.Raise()
				a.serve(ctx, session)
			}()
		}
		message, longest := "open to "+text.Count(len(open), "replica")+" of the hub", longestPause
		if _, refused := errors.AsType[refusedError](err); len(open) == 0 {
			if message = text.Line(err.Error(), 500); !refused {
				longest = urgentPause
			}
		}
		a.change(func() {
			if ctx.Err() == nil {
				a.status.Message = message
			}
		})
		pause = min(pause, longest)
		select {
		case <-time.After(wait.Jitter(pause, 0.2)):
		case <-lost:
			pause = firstPause
		case <-ctx.Done():
			return
		}
	}
}

func (a *Agent) dial(ctx context.Context, have []string) (replica string, _ *yamux.Session, _ error) {
	var access tunnel.Access
	a.change(func() { access = a.access })
	hub, err := rest.HTTPClientFor(configOf(access))
	if err != nil {
		return "", nil, err
	}
	// A redirect would take the token along.
	hub = &http.Client{Transport: hub.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	address := strings.TrimSuffix(access.Server, "/") + logsv1.TunnelPath(access.Cluster, logsv1.SubresourceTunnel) + "?" + url.Values{tunnel.ParameterHave: have}.Encode()
	socket, response, err := websocket.Dial(ctx, address, &websocket.DialOptions{HTTPClient: hub})
	switch {
	case err == nil:
		session, err := tunnel.WorkerSession(socket)
		return response.Header.Get(tunnel.HeaderReplica), session, err
	case response == nil:
		cause, isURL := errors.AsType[*url.Error](err)
		if isURL {
			err = cause.Err
		}
		return "", nil, fmt.Errorf("cannot reach the hub at %s; check the network path, and HTTPS_PROXY in the chart's extraEnv: %w", access.Server, err)
	case response.StatusCode == http.StatusConflict:
		return "", nil, errKnownReplica
	case response.StatusCode == http.StatusUnauthorized, response.StatusCode == http.StatusForbidden:
		return "", nil, refusedError{fmt.Errorf("the hub refuses this worker (%s): it has left the fleet, or its credential has expired; ask for a new invitation", response.Status)}
	}
	return "", nil, fmt.Errorf("the hub's API server answers %s; its administrator can run kubectl trainyard doctor", response.Status)
}

// serve joins each stream to this cluster's API server. TLS passes through, from the hub to there.
func (a *Agent) serve(ctx context.Context, session *yamux.Session) {
	defer session.Close()
	defer context.AfterFunc(ctx, func() { _ = session.Close() })()
	for {
		stream, err := session.Accept()
		if err != nil {
			return
		}
		go func() {
			if err := a.join(ctx, tunnel.Stream{Conn: stream}); err != nil {
				log.FromContext(ctx).Error(err, "Cannot join the hub to this cluster's API server")
			}
		}()
	}
}

func (a *Agent) join(ctx context.Context, stream net.Conn) error {
	defer stream.Close()
	server, err := url.Parse(a.own.Host)
	if err != nil {
		return err
	}
	socket, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), "443")))
	if err != nil {
		return err
	}
	// Whichever direction ends first closes what the other reads.
	go func() {
		defer socket.Close()
		_, _ = io.Copy(socket, stream)
	}()
	_, _ = io.Copy(stream, socket)
	return nil
}
