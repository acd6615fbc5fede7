// Package tunnels is the hub's end of the tunnels that workers open. Each replica has its own.
package tunnels

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/websocket"
	"github.com/hashicorp/yamux"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/dial"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/tunnel"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

const (
	// maxPerCluster leaves room for a rollout of the worker's replicas. Past it the oldest is closed.
	maxPerCluster = 6
	// patience is how long a dial waits for a tunnel, which a new replica lacks at first.
	patience = dial.ProbeTimeout - time.Second
)

// Server holds the open tunnels.
type Server struct {
	// Client reads the hub's cache, and Live past it.
	Client    client.Client
	Live      client.Reader
	Namespace string

	replica string
	mu      sync.Mutex
	open    map[string][]*session
	// opened is closed and replaced with each new tunnel.
	opened chan struct{}
}

type session struct {
	*yamux.Session
	recheck requeue.Signal
}

// Setup has a tunnel close as soon as its WorkerCluster or its ServiceAccount goes. The API server
// checks access only when one is opened.
func (s *Server) Setup(ctx context.Context, informers cache.Informers) error {
	s.replica, s.open, s.opened = rand.Text(), map[string][]*session{}, make(chan struct{})
	recheck := func(cluster string) {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, t := range s.open[cluster] {
			t.recheck.Raise()
		}
	}
	return errors.Join(
		watch.OnChange(ctx, informers, &yardv1.WorkerCluster{}, func(cluster *yardv1.WorkerCluster) { recheck(cluster.Name) }),
		watch.OnChange(ctx, informers, &corev1.ServiceAccount{}, func(account *corev1.ServiceAccount) { recheck(strings.TrimPrefix(account.Name, tunnel.Account(""))) }),
	)
}

// permit is what a tunnel was opened under.
type permit struct{ cluster, account types.UID }

func (s *Server) permitOf(ctx context.Context, name string) (permit, error) {
	var cluster yardv1.WorkerCluster
	var account corev1.ServiceAccount
	if s.Client.Get(ctx, client.ObjectKey{Name: name}, &cluster, client.UnsafeDisableDeepCopy) != nil || !cluster.Spec.Tunnel ||
		s.Client.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: tunnel.Account(name)}, &account) != nil {
		return permit{}, refusal(http.StatusForbidden, "the hub expects no tunnel from %s; its administrator can run kubectl trainyard join %[1]s --invite", name)
	}
	return permit{cluster.UID, account.UID}, nil
}

// Serve keeps a tunnel for a caller who may open it, until either end closes it.
func (s *Server) Serve(w http.ResponseWriter, r *http.Request, cluster string) error {
	ctx := r.Context()
	granted, err := s.permitOf(ctx, cluster)
	if err != nil {
		return err
	}
	if slices.Contains(r.URL.Query()[tunnel.ParameterHave], s.replica) {
		return refusal(http.StatusConflict, "the worker has a tunnel to this replica already")
	}
	w.Header().Set(tunnel.HeaderReplica, s.replica)
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil // Accept has answered.
	}
	defer socket.CloseNow() //nolint:errcheck // It only says that it was closed before.
	t := &session{recheck: requeue.NewSignal()}
	if t.Session, err = tunnel.HubSession(socket); err != nil {
		return nil
	}
	defer s.add(cluster, t)()
	for now := granted; now == granted; now, _ = s.permitOf(ctx, cluster) {
		select {
		case <-t.recheck:
		case <-t.CloseChan():
			return nil
		case <-ctx.Done():
			return nil
		}
	}
	return nil
}

func (s *Server) add(cluster string, t *session) (remove func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[cluster] = append(s.open[cluster], t); len(s.open[cluster]) > maxPerCluster {
		_ = s.open[cluster][len(s.open[cluster])-1-maxPerCluster].Close()
	}
	// Its permit may have gone before it was listed here.
	t.recheck.Raise()
	close(s.opened)
	s.opened = make(chan struct{})
	return func() {
		_ = t.Close()
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.open[cluster] = slices.DeleteFunc(s.open[cluster], func(other *session) bool { return other == t }); len(s.open[cluster]) == 0 {
			delete(s.open, cluster)
		}
	}
}

// Dial opens a stream to a cluster's API server, in its newest tunnel.
func (s *Server) Dial(ctx context.Context, cluster string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		s.mu.Lock()
		open, opened := slices.Clone(s.open[cluster]), s.opened
		s.mu.Unlock()
		for _, t := range slices.Backward(open) {
			if stream, err := t.Open(); err == nil {
				return tunnel.Stream{Conn: stream}, nil
			}
		}
		select {
		case <-opened:
		case <-ctx.Done():
			return nil, &dial.Error{Reason: api.ReasonUnreachable, Message: "the worker has no tunnel open; there, kubectl get workerreports says why"}
		}
	}
}

func refusal(code int32, format string, args ...any) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Message: fmt.Sprintf(format, args...)}}
}
