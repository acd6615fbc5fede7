package archive

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/trainyard-dev/trainyard/internal/logarchive"
	"github.com/trainyard-dev/trainyard/internal/logstream"
	"github.com/trainyard-dev/trainyard/internal/objectstore"
)

const (
	// uploadInterval is the longest that a line waits for its chunk to be written.
	uploadInterval = 10 * time.Second
	// maxQueued bounds the full chunks of one container that wait for the bucket.
	maxQueued = 128
)

// writer cuts a log into chunks. The last is written again as it grows, so that a slow log of a
// week takes a few objects, and not one for each interval.
type writer struct {
	*follower
	ctx context.Context
	// read is the reader's own.
	read   logstream.Cursor
	queued chan chunk

	mu sync.Mutex
	// text is the last chunk, which starts at offset and ends at written.
	text     []byte
	offset   int64
	written  logstream.Cursor
	lineOpen bool
	// unsaved is when the first of its lines that the bucket lacks was read, or zero.
	unsaved time.Time
}

type chunk struct {
	offset  int64
	object  []byte
	unsaved time.Time
}

func newWriter(ctx context.Context, f *follower) *writer {
	return &writer{follower: f, ctx: ctx, queued: make(chan chunk, maxQueued)}
}

// Text implements logstream.Sink.
func (w *writer) Text(at time.Time, text []byte, first bool) error {
	if first && w.attempt.bytes.Load() >= w.MaxJobBytes || w.attempt.bytes.Load() >= w.MaxJobBytes+logarchive.ChunkSize {
		return errFull
	}
	return w.add(func() { w.text = logstream.AppendText(w.text, at, text, first) })
}

// Gap implements logstream.Sink.
func (w *writer) Gap(cause string) error {
	gaps.Inc()
	return w.add(func() {
		if w.lineOpen {
			w.text = append(w.text, '\n')
		}
		w.text = append(w.text, logstream.GapLine(cause)...)
	})
}

func (w *writer) add(write func()) error {
	w.mu.Lock()
	before := len(w.text)
	write()
	size := len(w.text)
	if w.written, w.lineOpen = w.read, w.text[size-1] != '\n'; w.unsaved.IsZero() {
		w.unsaved = time.Now()
	}
	w.mu.Unlock()
	if w.attempt.bytes.Add(int64(size - before)); size < logarchive.ChunkSize {
		return nil
	}
	return w.seal()
}

// take needs the lock.
func (w *writer) take() chunk {
	// A cursor has nothing that JSON cannot encode.
	note, _ := json.Marshal(w.written)
	c := chunk{w.offset, objectstore.Compress(w.text, string(note)), cmp.Or(w.unsaved, time.Now())}
	w.unsaved = time.Time{}
	return c
}

// seal waits while the buffer is full. The node keeps the log meanwhile, until it rotates it.
func (w *writer) seal() error {
	w.mu.Lock()
	c := w.take()
	w.offset, w.text = w.offset+int64(len(w.text)), nil
	w.mu.Unlock()
	if err := w.buffered.Acquire(w.ctx, int64(len(c.object))); err != nil {
		return err
	}
	select {
	case w.queued <- c:
		return nil
	case <-w.ctx.Done():
		return w.ctx.Err()
	}
}

func (w *writer) close() {
	if len(w.text) == 0 || w.seal() == nil {
		close(w.queued)
	}
}

// upload writes the chunks in order, and then the end.
func (w *writer) upload(ctx context.Context) {
	defer w.health.waiting(w, time.Time{})
	put := func(key string, c chunk) {
		w.health.waiting(w, c.unsaved)
		w.persist(ctx, func() error {
			if _, err := w.attempt.load(ctx, w.Store); err != nil {
				return err
			}
			return w.Store.Put(ctx, key, c.object)
		})
		w.health.waiting(w, time.Time{})
	}
	ticks := time.NewTicker(w.interval)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case c, more := <-w.queued:
			if !more {
				put(w.run.EndKey(w.attempt.folder), chunk{object: objectstore.Compress(nil, ""), unsaved: time.Now()})
				return
			}
			put(w.run.ChunkKey(w.attempt.folder, c.offset), c)
			w.buffered.Release(int64(len(c.object)))
		case <-ticks.C:
			var c chunk
			if w.mu.Lock(); len(w.queued) == 0 && !w.unsaved.IsZero() {
				c = w.take()
			}
			if w.mu.Unlock(); c.object != nil {
				put(w.run.ChunkKey(w.attempt.folder, c.offset), c)
			}
		}
	}
}
