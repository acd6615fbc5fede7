package dashboard

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/internal/requeue"
)

const retryPause, probeTimeout = 2 * time.Second, 5 * time.Second

// store holds the hub's jobs, from one watch for each scope that a page has asked for.
type store struct {
	ctx context.Context
	hub *remote.Cluster

	mu        sync.Mutex
	feeds     map[string]*feed
	listeners map[*listener]struct{}
	// outage is set while the hub does not answer. A watch would retry in silence.
	outage error
}

type feed struct {
	// tried is closed after the first list.
	tried chan struct{}
	jobs  map[types.UID]*trainerv1.TrainJob
	err   error
}

// listener is told of changes to the jobs of a namespace and name, of which either may be empty.
type listener struct {
	namespace, name string
	changed         requeue.Signal
}

func newStore(ctx context.Context, hub *remote.Cluster) *store {
	return &store{ctx: ctx, hub: hub, feeds: map[string]*feed{}, listeners: map[*listener]struct{}{}}
}

// list returns the jobs of a scope, in no order. They must not be changed.
func (s *store) list(ctx context.Context, scope string) (jobs []*trainerv1.TrainJob, _ error) {
	f := s.feedOf(scope)
	select {
	case <-f.tried:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, job := range f.jobs {
		if scope == "" || job.Namespace == scope {
			jobs = append(jobs, job)
		}
	}
	return jobs, f.err
}

func (s *store) feedOf(scope string) *feed {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.feeds[""] != nil {
		scope = ""
	}
	if s.feeds[scope] == nil {
		f := &feed{tried: make(chan struct{})}
		s.feeds[scope] = f
		tried := sync.OnceFunc(func() { close(f.tried) })
		go wait.UntilWithContext(s.ctx, func(ctx context.Context) { s.follow(ctx, scope, f, tried) }, retryPause)
	}
	return s.feeds[scope]
}

func (s *store) follow(ctx context.Context, scope string, f *feed, tried func()) {
	jobs, updates, err := s.hub.Follow(ctx, scope, "")
	s.change(nil, func() {
		f.jobs, f.err = map[types.UID]*trainerv1.TrainJob{}, err
		for i := range jobs {
			f.jobs[jobs[i].UID] = &jobs[i]
		}
	})
	for tried(); err == nil; {
		select {
		case <-ctx.Done():
			return
		case update := <-updates:
			s.change(update.Job, func() {
				switch err = update.Err; {
				case err != nil:
					f.err = err
				case update.Gone:
					delete(f.jobs, update.Job.UID)
				default:
					f.jobs[update.Job.UID] = update.Job
				}
			})
		}
	}
}

// change makes one, and tells the listeners of that job, or with nil all.
func (s *store) change(job *trainerv1.TrainJob, apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	for l := range s.listeners {
		if job == nil || (l.namespace == "" || l.namespace == job.Namespace) && (l.name == "" || l.name == job.Name) {
			l.changed.Raise()
		}
	}
}

func (s *store) listen(namespace, name string) (changed requeue.Signal, stop func()) {
	l := &listener{namespace, name, requeue.NewSignal()}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners[l] = struct{}{}
	return l.changed, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.listeners, l)
	}
}

func (s *store) probe() {
	wait.UntilWithContext(s.ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		err := s.hub.Ping(ctx)
		if err != nil {
			err = fmt.Errorf("the hub does not answer; check your network and your credential: %w", err)
		}
		if (err == nil) != (s.down() == nil) {
			s.change(nil, func() { s.outage = err })
		}
	}, retryPause)
}

func (s *store) down() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.outage
}

// visible returns the jobs of a namespace, or with "" all that the user may see, and the scopes that they came from.
func (s *Server) visible(ctx context.Context, namespace string) (all []*trainerv1.TrainJob, scopes []string, err error) {
	if scopes, err = s.access.scopes(ctx, namespace); err != nil {
		return nil, nil, err
	}
	for _, scope := range scopes {
		jobs, err := s.store.list(ctx, scope)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, jobs...)
	}
	return all, scopes, nil
}
