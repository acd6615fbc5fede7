package board

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// trendWidth is that of the sparkline of the first metric.
const trendWidth = 16

// Comparison returns a display with a row for each job and a column for each metric. Off a terminal
// that table comes last, after plain lines. The order is by a metric, with a minus before it from the highest.
func Comparison(out io.Writer, sortBy string) Display {
	display := DisplayFor(out)
	if l, onTerminal := display.(*live); onTerminal {
		l.draw = func(b *board, s screen, _ time.Time) (lines []string) {
			all := strings.Split(strings.TrimSuffix(b.compare(sortBy).String(), "\n"), "\n")
			if keep := max(s.height-1, 1); len(all) > s.height {
				all = append(all[:keep], "and "+text.Count(len(all)-keep, "more job"))
			}
			for _, line := range all {
				lines = append(lines, s.line(span{text: line}))
			}
			return lines
		}
		return l
	}
	return summed{plain{out}, sortBy}
}

type summed struct {
	plain
	sortBy string
}

func (s summed) end(b *board, _ time.Time) error {
	_, err := fmt.Fprint(s.out, "\n", b.compare(s.sortBy))
	return err
}

func (b *board) compare(sortBy string) *term.Table {
	var jobs []*trainerv1.TrainJob
	for _, r := range b.sorted() {
		jobs = append(jobs, r.job)
	}
	sweep := SweepOf(jobs, sortBy)
	var table term.Table
	table.Row(slices.Concat([]string{"JOB"}, sweep.Variables, []string{"STATE", "DONE"}, sweep.Metrics, []string{"TREND"})...)
	for _, job := range sweep.Jobs {
		r := b.rows[client.ObjectKeyFromObject(job)]
		cells, state, done, trend := []string{job.Name}, r.state(), "", ""
		for _, name := range sweep.Variables {
			cells = append(cells, term.Cut(Variable(job, name), 2*maxValue))
		}
		if percent := r.report().ProgressPercentage; percent != nil {
			done = fmt.Sprintf("%d%%", *percent)
		}
		if cells = append(cells, state.Type, done); colourOf(r) == yellow && state.Reason != "" {
			cells[len(cells)-2] = state.Reason
		}
		for _, name := range sweep.Metrics {
			cells = append(cells, term.Cut(Latest(job, name), maxValue))
		}
		if len(sweep.Metrics) > 0 {
			trend = term.Sparkline(r.trend(sweep.Metrics[0]), trendWidth)
		}
		table.Row(append(cells, trend)...)
	}
	return &table
}
