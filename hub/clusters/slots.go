package clusters

import (
	"errors"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/internal/requeue"
)

// MaxCallers is how many reconciles may be calling one worker. A worker that hangs holds up only
// that many, until its connection is dropped.
const MaxCallers = 12

// ErrBusy means that the job will be woken when the worker has a free slot.
var ErrBusy = errors.New("the worker has as many calls in flight as it may")

// slots caps the calls to one worker without ever blocking the caller.
type slots struct {
	mu      sync.Mutex
	taken   int
	closed  bool
	waiting requeue.Fair[func()]
	queued  map[client.ObjectKey]bool
}

// Enter takes a slot, which Leave gives back. With ErrBusy, wake is called when it is worth trying again.
func (s *slots) Enter(job client.ObjectKey, wake func(client.ObjectKey)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Calls on a closed connection fail at once, so they need no cap.
	if s.taken < MaxCallers || s.closed {
		s.taken++
		return nil
	}
	if !s.queued[job] {
		if s.queued == nil {
			s.queued = map[client.ObjectKey]bool{}
		}
		s.queued[job] = true
		s.waiting.Add(job.Namespace, func() {
			delete(s.queued, job)
			wake(job)
		})
	}
	return ErrBusy
}

// Leave gives a slot back.
func (s *slots) Leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken--
	s.wake(MaxCallers - s.taken)
}

// nudge keeps the queue moving if those that were woken no longer needed a slot.
func (s *slots) nudge() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.taken == 0 {
		s.wake(s.waiting.Len())
	}
}

func (s *slots) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.wake(s.waiting.Len())
}

func (s *slots) wake(n int) {
	for ; n > 0 && s.waiting.Len() > 0; n-- {
		s.waiting.Pop()()
	}
}
