// Package logstream reads a container's log to its end, however often the stream breaks, without
// losing or repeating a byte unless it says so. Its format is a kubelet's with timestamps=true.
package logstream

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/trainyard-dev/trainyard/internal/text"
)

const (
	// stampFormat is the kubelet's.
	stampFormat = "2006-01-02T15:04:05.000000000Z07:00"
	// gapMark starts a line of an archive that says what is missing there.
	gapMark = "! "
	// pieceSize is where a long line is passed on in pieces.
	pieceSize = 16 << 10
)

// Rotated is the cause of a gap where a log no longer has the last line that was read.
const Rotated = "the node had rotated the log, so lines may be missing"

// Sink takes a log.
type Sink interface {
	// Text takes a line, with its newline, or a piece of one. First is true at the start of a line.
	Text(at time.Time, text []byte, first bool) error
	Gap(cause string) error
}

// AppendText writes as a kubelet does.
func AppendText(to []byte, at time.Time, text []byte, first bool) []byte {
	if first {
		to = append(at.AppendFormat(to, stampFormat), ' ')
	}
	return append(to, text...)
}

// GapLine returns a gap in the form that Read knows. It must come at the start of a line.
func GapLine(cause string) string { return gapMark + cause + "\n" }

// Cursor is how far a log has been read.
type Cursor struct {
	// Time is that of the last line, and Bytes counts the text of the lines in a row that have it.
	Time  time.Time `json:"time"`
	Bytes int64     `json:"bytes"`
	// Newest may be later, as a node stamps standard output and standard error apart.
	Newest time.Time `json:"newest"`

	// Tailed is for a log that was not read from its start, and so may have more lines of the first time than Bytes counts.
	Tailed bool `json:"-"`

	// seeking is true if the last stream ended before it had reached the cursor.
	seeking bool
}

// Since returns the time from which to ask for the log again, or nil for its start.
func (c *Cursor) Since() *time.Time {
	if c.Time.IsZero() {
		return nil
	}
	return new(c.Time.Add(-time.Second).Truncate(time.Second))
}

// sinkError is a failure of the Sink, which reading again would not cure.
type sinkError struct{ error }

func (e sinkError) Unwrap() error { return e.error }

// Read passes on what a stream has after the cursor. The cursor is up to date in each call of Text.
func (c *Cursor) Read(stream io.Reader, to Sink) error {
	reader, skip := bufio.NewReaderSize(stream, pieceSize), c.Bytes
	resumed := skip > 0
	c.seeking = resumed
	var at time.Time
	for atStart := true; ; {
		piece, readErr := reader.ReadSlice('\n')
		first, ended := atStart, readErr != nil && !errors.Is(readErr, bufio.ErrBufferFull)
		atStart = readErr == nil
		var err error
		if first && len(piece) > 0 {
			stamp, rest, spaced := bytes.Cut(piece, []byte(" "))
			switch parsed, problem := time.Parse(time.RFC3339Nano, string(stamp)); {
			case problem == nil && spaced:
				at, piece = parsed, rest
			case ended && errors.Is(readErr, io.EOF):
				// A kubelet puts its errors where the next line would be.
				return fmt.Errorf("the node ended the log with %q", text.Line(string(piece), 200))
			case ended:
				return readErr
			case bytes.HasPrefix(piece, []byte(gapMark)):
				if !c.seeking {
					err = to.Gap(string(bytes.TrimSpace(piece[len(gapMark):])))
				}
				piece = nil
			}
		}
		switch {
		case resumed && c.Tailed && at.Equal(c.Time):
			c.seeking, piece = false, nil
		case !c.seeking || len(piece) == 0:
		case at.Equal(c.Time):
			known := min(skip, int64(len(piece)))
			skip, piece, first = skip-known, piece[known:], false
			c.seeking = skip > 0
		case at.After(c.Newest):
			c.seeking, first, err = false, true, to.Gap(Rotated)
		default:
			piece = nil
		}
		if err == nil && len(piece) > 0 {
			c.advance(at, len(piece))
			err = to.Text(at, piece, first)
		}
		switch {
		case err != nil:
			return sinkError{err}
		case errors.Is(readErr, io.EOF):
			return nil
		case ended:
			return readErr
		}
	}
}

func (c *Cursor) advance(at time.Time, size int) {
	if !at.Equal(c.Time) {
		c.Time, c.Bytes, c.Tailed = at, 0, c.Tailed && c.Time.IsZero()
	}
	if c.Bytes += int64(size); at.After(c.Newest) {
		c.Newest = at
	}
}
