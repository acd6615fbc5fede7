package logstream

import (
	"context"
	"errors"
	"io"
	"time"
)

// ErrGone says that no node has the log any more.
var ErrGone = errors.New("the log has gone with its pod")

// Gone is the cause of a gap at the end of a log.
const Gone = "the pod went before its log was read to the end, so the last lines may be missing"

// Between reads that bring nothing, the pause doubles from the one to the other.
const shortestPause, longestPause = 250 * time.Millisecond, 8 * time.Second

// Source is one run of one container.
type Source struct {
	// Open returns the log from a time, or with nil from its start, and follows it if the container runs.
	Open func(ctx context.Context, since *time.Time) (log io.ReadCloser, running bool, err error)
	// Stopped is closed once the container is known to have stopped.
	Stopped <-chan struct{}
	// Retry hears of each failure, and of how long it has been failing. An error from it ends Follow.
	Retry func(cause error, failing time.Duration) error
}

// Follow reads a log until a read that began after its container had stopped brings nothing new.
// That a stream ends proves nothing: a node or a proxy may end it at any time.
func (c *Cursor) Follow(ctx context.Context, from Source, to Sink) error {
	var failingSince time.Time
	for pause, clean, stopped := shortestPause, false, from.Stopped; ; {
		at, read := c.Time, c.Bytes
		log, running, err := from.Open(ctx, c.Since())
		if err == nil {
			err = c.Read(&untilQuiet{log: log, stopped: from.Stopped}, to)
			_ = log.Close()
		}
		advanced := !c.Time.Equal(at) || c.Bytes != read
		if advanced || err == nil {
			failingSince = time.Time{}
		}
		switch _, final := errors.AsType[sinkError](err); {
		case final || ctx.Err() != nil:
			return errors.Join(err, ctx.Err())
		case errors.Is(err, ErrGone) && !clean:
			return to.Gap(Gone)
		case err == nil && !running && c.seeking:
			return to.Gap(Rotated)
		case errors.Is(err, ErrGone), err == nil && !running && !advanced:
			return nil
		case err != nil:
			if failingSince.IsZero() {
				failingSince = time.Now()
			}
			if err := from.Retry(err, time.Since(failingSince)); err != nil {
				return err
			}
		}
		// A pod that is being deleted loses its log a moment before it goes.
		if clean = err == nil || clean && log == nil && !running; advanced {
			pause = shortestPause
			continue
		}
		select {
		case <-stopped:
			stopped = nil
		case <-time.After(pause):
			pause = min(2*pause, longestPause)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
