package requeue

import (
	"context"
	"sync/atomic"

	"k8s.io/client-go/util/workqueue"
)

// Waker is a controller's source that any goroutine may add requests to, without blocking.
type Waker[R comparable] struct {
	queue atomic.Pointer[workqueue.TypedRateLimitingInterface[R]]
}

// Start implements source.TypedSource.
func (w *Waker[R]) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[R]) error {
	w.queue.Store(&queue)
	return nil
}

// String names the source in logs.
func (w *Waker[R]) String() string { return "wake-ups" }

// Wake queues a request, and tells whether the controller has started. Until then it does nothing,
// as the controller then reconciles everything anyway.
func (w *Waker[R]) Wake(request R) bool {
	queue := w.queue.Load()
	if queue != nil {
		(*queue).Add(request)
	}
	return queue != nil
}

// Signal wakes one goroutine, folding signals that come while it is busy into one.
type Signal chan struct{}

// NewSignal returns a Signal that is not raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
