package logarchive

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/trainyard-dev/trainyard/internal/logstream"
	"github.com/trainyard-dev/trainyard/internal/objectstore"
)

const expired = "the bucket no longer has this part of the log"

// Chunk is a part of a log. Its note is the writer's.
type Chunk struct {
	Offset int64
	Text   []byte
	Note   string
}

// ReadChunk returns one that the log has.
func (l *Log) ReadChunk(ctx context.Context, store *objectstore.Store, folder string, offset int64) (Chunk, error) {
	text, note, err := store.Get(ctx, l.ChunkKey(folder, offset), maxChunk)
	return Chunk{offset, text, note}, err
}

// Copy writes the log, or with tail its last lines.
func (l *Log) Copy(ctx context.Context, store *objectstore.Store, folder string, tail *int64, to io.Writer) error {
	read := func(ctx context.Context, offset int64) (Chunk, error) {
		chunk, err := l.ReadChunk(ctx, store, folder, offset)
		if errors.Is(err, objectstore.ErrNotFound) {
			err = nil
		}
		return chunk, err
	}
	var next int64
	if tail != nil {
		var err error
		if next, err = l.startOfTail(ctx, read, *tail); err != nil || *tail == 0 {
			return err
		}
	}
	first, exact := slices.BinarySearch(l.Chunks, next)
	if !exact {
		first = max(first-1, 0)
	}
	lineOpen := false
	for chunk, err := range objectstore.Each(ctx, l.Chunks[first:], read) {
		if err != nil {
			return err
		}
		text := chunk.Text[min(max(next-chunk.Offset, 0), int64(len(chunk.Text))):]
		if len(text) == 0 {
			continue
		}
		if chunk.Offset > next {
			if text = append([]byte(logstream.GapLine(expired)), text...); lineOpen {
				text = append([]byte("\n"), text...)
			}
		}
		if _, err := to.Write(text); err != nil {
			return err
		}
		next, lineOpen = chunk.Offset+int64(len(chunk.Text)), text[len(text)-1] != '\n'
	}
	return nil
}

// startOfTail returns the offset of the last lines.
func (l *Log) startOfTail(ctx context.Context, read func(context.Context, int64) (Chunk, error), lines int64) (int64, error) {
	for i, offset := range slices.Backward(l.Chunks) {
		chunk, err := read(ctx, offset)
		if err != nil {
			return 0, err
		}
		if i == len(l.Chunks)-1 {
			chunk.Text = bytes.TrimSuffix(chunk.Text, []byte("\n"))
		}
		for end := bytes.LastIndexByte(chunk.Text, '\n'); end >= 0; end = bytes.LastIndexByte(chunk.Text[:end], '\n') {
			if lines--; lines <= 0 {
				return offset + int64(end) + 1, nil
			}
		}
	}
	return 0, nil
}
