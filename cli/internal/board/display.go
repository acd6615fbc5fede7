package board

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	xterm "golang.org/x/term"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// Display shows a watch.
type Display interface {
	// changed is called for each version of a job.
	changed(b *board, r *row, now time.Time) error
	// refresh is called several times a second, and end once.
	refresh(b *board, now time.Time) error
	end(b *board, now time.Time) error
}

// DisplayFor returns a live display on a terminal, and plain lines elsewhere.
func DisplayFor(out io.Writer) Display {
	file, isFile := out.(*os.File)
	if !isFile || !xterm.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return plain{out}
	}
	return &live{out: out, draw: (*board).frame, measure: func() screen {
		width, height, err := xterm.GetSize(int(file.Fd()))
		if err != nil || width == 0 || height == 0 {
			width, height = 80, 24
		}
		// The cursor rests on a line of its own, and a full line would wrap on some terminals.
		return screen{width: width - 1, height: height - 1, colour: os.Getenv("NO_COLOR") == ""}
	}}
}

// live redraws the board in place, so its last frame stays in the scrollback.
type live struct {
	out     io.Writer
	draw    func(*board, screen, time.Time) []string
	measure func() screen

	screen screen
	shown  string
}

func (*live) changed(*board, *row, time.Time) error { return nil }

func (l *live) end(b *board, now time.Time) error { return l.refresh(b, now) }

func (l *live) refresh(b *board, now time.Time) error {
	const home, clearLine, clearBelow = "\x1b[H", "\x1b[K", "\x1b[J"
	s := l.measure()
	frame := strings.Join(l.draw(b, s, now), clearLine+"\n") + clearLine + "\n"
	var rewind string
	switch {
	case l.shown == "":
	case s != l.screen:
		// The terminal has rewrapped the old frame, so its height is unknown.
		rewind = home + clearBelow
	case frame == l.shown:
		return nil
	default:
		rewind = fmt.Sprintf("\r\x1b[%dA", strings.Count(l.shown, "\n"))
	}
	l.screen, l.shown = s, frame
	_, err := io.WriteString(l.out, rewind+frame+clearBelow)
	return err
}

// plain writes a line whenever a job has something new to say.
type plain struct{ out io.Writer }

func (plain) refresh(*board, time.Time) error { return nil }
func (plain) end(*board, time.Time) error     { return nil }

func (p plain) changed(b *board, r *row, now time.Time) error {
	line := plainLine(b.name(r), r)
	if line == r.said {
		return nil
	}
	r.said = line
	_, err := fmt.Fprintln(p.out, now.Format(time.TimeOnly), line)
	return err
}

func plainLine(name string, r *row) string {
	state, report := r.state(), r.report()
	words := []string{name, state.Type}
	if report.ProgressPercentage != nil {
		words = append(words, fmt.Sprintf("%d%%", *report.ProgressPercentage))
	}
	if remaining, known := r.remaining(r.reportedAt); known {
		words = append(words, term.Rough(remaining), "left")
	}
	for _, metric := range report.Metrics {
		words = append(words, metric.Name+"="+metric.Value)
	}
	if gpus := r.job.Status.Scheduling.GPUs; gpus > 0 {
		words = append(words, text.Count(int(gpus), "GPU"))
	}
	return term.Clean(strings.Join(append(words, "("+cause(state)+")"), " "))
}

// Objects is a display that hands each version of a job to a printer.
type Objects func(*trainerv1.TrainJob) error

func (Objects) refresh(*board, time.Time) error { return nil }
func (Objects) end(*board, time.Time) error     { return nil }

func (show Objects) changed(_ *board, r *row, _ time.Time) error { return show(r.job) }
