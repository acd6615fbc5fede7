package logstream

import (
	"errors"
	"io"
	"sync/atomic"
	"time"
)

// quietPeriod is far longer than the last lines of a stopped container take to arrive.
const quietPeriod = 5 * time.Second

// untilQuiet ends a log that stays silent once its container has stopped. A kubelet ends the stream
// itself, but a dead node does not.
type untilQuiet struct {
	log io.ReadCloser
	// stopped is closed once the container is known to have stopped.
	stopped <-chan struct{}
	cut     atomic.Bool
}

// Read counts only the time spent waiting for the log, so a slow consumer loses nothing.
func (q *untilQuiet) Read(p []byte) (int, error) {
	returned := make(chan struct{})
	defer close(returned)
	go func() {
		select {
		case <-returned:
			return
		case <-q.stopped:
		}
		select {
		case <-returned:
		case <-time.After(quietPeriod):
			q.cut.Store(true)
			_ = q.log.Close()
		}
	}()
	n, err := q.log.Read(p)
	if err != nil && q.cut.Load() {
		err = errors.New("the node has gone silent")
	}
	return n, err
}
