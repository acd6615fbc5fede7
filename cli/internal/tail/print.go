package tail

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/logstream"
)

const (
	// maxLine is where a line is split when several pods share the output.
	maxLine = 64 << 10
	// giveUpAfter is how long a log that has ended may be out of reach.
	giveUpAfter = 2 * time.Minute
)

// Printer prints one job's logs.
type Printer struct {
	Hub     *remote.Cluster
	Job     client.ObjectKey
	Options Options
	// Out gets the logs, and Notes what the printer has to say itself.
	Out, Notes io.Writer

	// writing keeps the lines of different pods apart.
	writing sync.Mutex
	missed  atomic.Bool
}

// Run prints the logs that exist and, with Options.Follow, the rest until the job has finished.
func (p *Printer) Run(ctx context.Context) error {
	job, gone, err := p.Hub.JobOrRecord(ctx, p.Job, p.Options.ID)
	switch {
	case err != nil:
		return err
	case !p.Options.Follow || gone != nil || lifecycle.Finished(job):
		return p.printExisting(ctx, job, gone != nil)
	}
	if err := p.follow(ctx); err != nil || !p.missed.Load() {
		return err
	}
	return errors.New("lines may be missing where noted; if the hub has an archive, the command without -f may have them")
}

func (p *Printer) note(format string, args ...any) {
	p.writing.Lock()
	defer p.writing.Unlock()
	term.Say(p.Notes, format, args...)
}

// print copies one log: what the archive has, and then what only its node has. With stopped, it
// follows a container that runs.
func (p *Printer) print(ctx context.Context, from source, at whereabouts, tail *int64, stopped <-chan struct{}) error {
	out := &output{Printer: p, pod: from.pod}
	options := logsv1.LogOptions{Pod: from.pod, Container: from.container, Timestamps: true, TailLines: tail}
	cursor := logstream.Cursor{Tailed: tail != nil}
	read := func(options logsv1.LogOptions, archive logsv1.ArchiveOptions) error {
		log, err := p.Hub.Log(ctx, p.Job, options, archive)
		if err != nil {
			return err
		}
		defer log.Close()
		return cursor.Read(log, out)
	}
	var err error
	if at.attempt > 0 && (tail == nil || !at.live) {
		if err = read(options, logsv1.ArchiveOptions{Attempt: at.attempt, ID: p.Options.ID, Restart: from.restarts}); err == nil && at.partial && !at.live {
			err = out.Gap("the archive lacks the end of this log, as its worker is still uploading it, or could not")
		}
		at.live = at.live && at.partial
	}
	switch options.Previous = at.previous; {
	case err != nil || !at.live:
	case stopped == nil && (at.running || tail != nil):
		options.SinceTime = cursor.Since()
		err = read(options, logsv1.ArchiveOptions{})
	default:
		err = cursor.Follow(ctx, p.liveSource(from, options, at.running, stopped), out)
	}
	if err = cmp.Or(err, out.flush()); err != nil {
		return fmt.Errorf("reading the log of %s%s: %w", from.pod, out.position(), err)
	}
	return nil
}

func (p *Printer) liveSource(from source, options logsv1.LogOptions, running bool, stopped <-chan struct{}) logstream.Source {
	opened, noted := false, false
	return logstream.Source{
		Stopped: stopped,
		Open: func(ctx context.Context, since *time.Time) (io.ReadCloser, bool, error) {
			if opened && stopped != nil {
				list, err := p.Hub.Pods(ctx, p.Job)
				if err != nil {
					return nil, running, goneIfNotFound(err)
				}
				now := from.whereabouts(list.Pods)
				if running, options.Previous = now.running, now.previous; !now.live {
					return nil, false, logstream.ErrGone
				}
			}
			if options.Follow, options.SinceTime = running, since; since != nil {
				options.TailLines = nil
			} else if opened && running && ptr.Equal(options.TailLines, new(int64(0))) {
				p.note("The log of %s broke off before its first new line; any that came meanwhile are missing.", from.pod)
			}
			log, err := p.Hub.Log(ctx, p.Job, options, logsv1.ArchiveOptions{})
			opened, noted = true, noted && err != nil
			return log, running, goneIfNotFound(err)
		},
		Retry: func(cause error, failing time.Duration) error {
			if stopped == nil || !transient(cause) || !running && failing > giveUpAfter {
				return cause
			} else if !noted {
				noted = true
				p.note("Waiting to resume the log of %s: %v", from.pod, cause)
			}
			return nil
		},
	}
}

func goneIfNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return logstream.ErrGone
	}
	return err
}

// transient tells whether waiting may cure an error of the hub's.
func transient(err error) bool {
	return !apierrors.IsForbidden(err) && !apierrors.IsUnauthorized(err) && !apierrors.IsTooManyRequests(err)
}

// output is the logstream.Sink of one log.
type output struct {
	*Printer
	pod  string
	last time.Time
	// line waits for its end, if pods share the output.
	line []byte
}

func (o *output) Text(at time.Time, text []byte, first bool) error {
	o.last, o.line = at, logstream.AppendText(o.line, at, text, first && o.Options.Timestamps)
	if o.Options.All && text[len(text)-1] != '\n' && len(o.line) < maxLine {
		return nil
	}
	return o.flush()
}

func (o *output) flush() error {
	line := o.line
	if o.line = o.line[:0]; len(line) == 0 {
		return nil
	}
	if o.Options.All {
		line = slices.Concat([]byte("["+term.Clean(o.pod)+"] "), bytes.TrimSuffix(line, []byte("\n")), []byte("\n"))
	}
	o.writing.Lock()
	defer o.writing.Unlock()
	_, err := o.Out.Write(line)
	return err
}

func (o *output) Gap(cause string) error {
	err := o.flush()
	o.missed.Store(true)
	o.note("Gap in the log of %s%s: %s.", o.pod, o.position(), cause)
	return err
}

func (o *output) position() string {
	if o.last.IsZero() {
		return ""
	}
	return " after its line of " + o.last.UTC().Format(time.RFC3339)
}
