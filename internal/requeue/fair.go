package requeue

import (
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
)

// Fair is a queue in which namespaces take turns, so that a flood in one delays no other. The zero
// Fair is empty. It is not safe for concurrent use.
type Fair[T any] struct {
	turns  []string
	lines  map[string][]T
	length int
}

// Add puts an item at the end of its namespace's line.
func (f *Fair[T]) Add(namespace string, item T) {
	if f.lines == nil {
		f.lines = map[string][]T{}
	}
	if len(f.lines[namespace]) == 0 {
		f.turns = append(f.turns, namespace)
	}
	f.lines[namespace] = append(f.lines[namespace], item)
	f.length++
}

// Len counts the items.
func (f *Fair[T]) Len() int { return f.length }

// Pop takes the next item, of which there must be one.
func (f *Fair[T]) Pop() T {
	namespace := f.turns[0]
	line := f.lines[namespace]
	if f.turns = f.turns[1:]; len(line) > 1 {
		f.lines[namespace], f.turns = line[1:], append(f.turns, namespace)
	} else {
		delete(f.lines, namespace)
	}
	f.length--
	return line[0]
}

type fairQueue[R comparable] struct {
	Fair[R]
	namespaceOf func(R) string
}

func (*fairQueue[R]) Touch(R) {}

func (q *fairQueue[R]) Push(request R) { q.Add(q.namespaceOf(request), request) }

// FairOptions are those of a controller of jobs, with this many workers and a Fair queue.
func FairOptions[R comparable](workers int, namespaceOf func(R) string) controller.TypedOptions[R] {
	return controller.TypedOptions[R]{
		MaxConcurrentReconciles: workers, RateLimiter: Backoff[R](), UsePriorityQueue: new(false),
		NewQueue: func(name string, limiter workqueue.TypedRateLimiter[R]) workqueue.TypedRateLimitingInterface[R] {
			fair := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[R]{Name: name, Queue: &fairQueue[R]{namespaceOf: namespaceOf}})
			return workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[R]{
				Name: name, DelayingQueue: workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[R]{Name: name, Queue: fair}),
			})
		},
	}
}
