package watch

import (
	"context"
	"sync/atomic"

	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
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

// Wake queues a request. Before the controller starts it does nothing, as the controller then
// reconciles everything anyway.
func (w *Waker[R]) Wake(request R) {
	if queue := w.queue.Load(); queue != nil {
		(*queue).Add(request)
	}
}

// OnChange calls changed with each object of a kind that is added, updated or deleted.
func OnChange[T client.Object](ctx context.Context, informers cache.Informers, kind T, changed func(T)) error {
	informer, err := informers.GetInformer(ctx, kind, cache.BlockUntilSynced(false))
	if err != nil {
		return err
	}
	notify := func(object any) {
		if tombstone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
			object = tombstone.Obj
		}
		if typed, ok := object.(T); ok {
			changed(typed)
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(_, object any) { notify(object) },
	})
	return err
}

// Trim makes a cache transform that drops managed fields and whatever trim removes.
func Trim[T client.Object](trim func(T)) toolscache.TransformFunc {
	return func(object any) (any, error) {
		if typed, ok := object.(T); ok {
			typed.SetManagedFields(nil)
			trim(typed)
		}
		return object, nil
	}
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
