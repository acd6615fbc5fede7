package watch

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
)

// steadyAfter is how long a watch must stay open to count. One that cannot decode its first events
// opens well, and ends at once.
const steadyAfter = 2 * time.Second

var errEndsAtOnce = errors.New("its watch ends as soon as it opens")

// Health knows which informers of a cache have no working watch, which they would retry in silence.
type Health struct {
	clock   clock.PassiveClock
	mu      sync.Mutex
	streams []*stream
}

type stream struct {
	kind string
	// opened is zero unless a watch is open.
	opened time.Time
	// err is the last failure since the last steady watch, and failingSince the time of the first.
	err          error
	failingSince time.Time
}

// NewHealth returns a Health for one cache.
func NewHealth(clock clock.PassiveClock) *Health { return &Health{clock: clock} }

// NewInformer is the cache's option of that name.
func (h *Health) NewInformer(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	s, calls := &stream{kind: reflect.TypeOf(kind).Elem().Name()}, toolscache.ToListerWatcherWithContext(source)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.streams = append(h.streams, s)
	return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := calls.ListWithContext(ctx, options)
			if err != nil {
				h.note(s, false, refusal{err})
			}
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			// The server ends a watch at its timeout, so one that outlasts that has stalled.
			ctx, cancel := context.WithTimeout(ctx, time.Duration(ptr.Deref(options.TimeoutSeconds, 600))*time.Second+30*time.Second)
			events, err := calls.WatchWithContext(ctx, options)
			if err == nil {
				h.note(s, true, nil)
				return notedWatch{events, sync.OnceFunc(func() { h.note(s, false, nil); cancel() })}, nil
			}
			if cancel(); apierrors.IsForbidden(err) {
				h.note(s, false, refusal{err})
			} else if options.SendInitialEvents == nil {
				// A server that cannot stream a list is asked for a plain one next.
				h.note(s, false, err)
			}
			return nil, err
		},
	}, kind, resync, indexers)
}

// refusal is a failure that a cache will not get past by itself.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

type notedWatch struct {
	watch.Interface
	stopped func()
}

func (w notedWatch) Stop() {
	w.stopped()
	w.Interface.Stop()
}

// note takes a watch that has opened, a failure, or with neither the end of a watch.
func (h *Health) note(s *stream, opened bool, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := h.clock.Now()
	switch {
	case opened:
		s.opened = now
		return
	case s.steady(now):
		s.err, s.failingSince = nil, time.Time{}
	case err == nil && s.err == nil:
		err = errEndsAtOnce
	}
	if s.opened = (time.Time{}); err != nil {
		if s.err = err; s.failingSince.IsZero() {
			s.failingSince = now
		}
	}
}

func (s *stream) steady(now time.Time) bool {
	return !s.opened.IsZero() && now.Sub(s.opened) >= steadyAfter
}

// Watching tells whether every informer has a watch open, and fails if one cannot list or may not watch.
func (h *Health) Watching() (bool, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	open := true
	for _, s := range h.streams {
		if _, refused := errors.AsType[refusal](s.err); refused && s.opened.IsZero() {
			return false, s.broken()
		}
		open = open && !s.opened.IsZero()
	}
	return open, nil
}

func (s *stream) broken() error { return fmt.Errorf("the watch of %ss is broken: %w", s.kind, s.err) }

// Check fails if an informer has been without a working watch for this long.
func (h *Health) Check(limit time.Duration) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.streams {
		if now := h.clock.Now(); s.err != nil && !s.steady(now) && now.Sub(s.failingSince) >= limit {
			return s.broken()
		}
	}
	return nil
}
