package board

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"k8s.io/utils/ptr"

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
	sortBy, descending := strings.CutPrefix(sortBy, "-")
	rows := b.sorted()
	var metrics []string
	// values has each variable's, by job.
	values := map[string]map[*row]string{}
	for _, r := range rows {
		for _, metric := range r.report().Metrics {
			if !slices.Contains(metrics, metric.Name) {
				metrics = append(metrics, metric.Name)
			}
		}
		for _, variable := range ptr.Deref(r.job.Spec.Trainer, upstream.Trainer{}).Env {
			if values[variable.Name] == nil {
				values[variable.Name] = map[*row]string{}
			}
			values[variable.Name][r] = variable.Value
		}
	}
	varied := slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(name string) bool {
		return !slices.ContainsFunc(rows, func(r *row) bool { return values[name][r] != values[name][rows[0]] })
	})
	if i := slices.IndexFunc(metrics, func(name string) bool { return strings.EqualFold(name, sortBy) }); i >= 0 {
		sortBy = metrics[i]
		metrics = slices.Insert(slices.Delete(metrics, i, i+1), 0, sortBy)
	}
	// A job without a number goes last in either order.
	rank := func(r *row) float64 {
		switch samples := r.samples[sortBy]; {
		case len(samples) == 0 || math.IsNaN(samples[len(samples)-1]):
			return math.Inf(1)
		case descending:
			return -samples[len(samples)-1]
		default:
			return samples[len(samples)-1]
		}
	}
	slices.SortStableFunc(rows, func(x, y *row) int { return cmp.Compare(rank(x), rank(y)) })

	var table term.Table
	table.Row(slices.Concat([]string{"JOB"}, varied, []string{"STATE", "DONE"}, metrics, []string{"TREND"})...)
	for _, r := range rows {
		cells, state, done, trend := []string{r.job.Name}, r.state(), "", ""
		for _, name := range varied {
			cells = append(cells, term.Cut(values[name][r], 2*maxValue))
		}
		if percent := r.report().ProgressPercentage; percent != nil {
			done = fmt.Sprintf("%d%%", *percent)
		}
		if cells = append(cells, state.Type, done); colourOf(r) == yellow && state.Reason != "" {
			cells[len(cells)-2] = state.Reason
		}
		for _, name := range metrics {
			cells = append(cells, "")
			if i := slices.IndexFunc(r.report().Metrics, func(m upstream.Metric) bool { return m.Name == name }); i >= 0 {
				cells[len(cells)-1] = term.Cut(r.report().Metrics[i].Value, maxValue)
			}
		}
		if len(metrics) > 0 {
			trend = term.Sparkline(r.samples[metrics[0]], trendWidth)
		}
		table.Row(append(cells, trend)...)
	}
	return &table
}
