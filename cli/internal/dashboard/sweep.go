package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/board"
	"github.com/trainyard-dev/trainyard/internal/curves"
)

type sweepSummary struct {
	Namespace, Name, Owner string
	Created                time.Time
	Counts                 map[string]int
}

func (s *Server) sweeps(ctx context.Context, v *visit) ([]*sweepSummary, error) {
	jobs, _, err := s.visible(ctx, v.Namespace)
	sweeps := map[string]*sweepSummary{}
	for _, job := range jobs {
		row := rowOf(job)
		if row.Sweep == "" {
			continue
		}
		key := row.Namespace + "/" + row.Sweep
		sweep := cmp.Or(sweeps[key], &sweepSummary{Namespace: row.Namespace, Name: row.Sweep, Counts: map[string]int{}})
		if cmp.Or(row.Created.Compare(sweep.Created), cmp.Compare(row.Owner, sweep.Owner)) > 0 {
			sweep.Created, sweep.Owner = row.Created, row.Owner
		}
		sweep.Counts[row.State.Type]++
		sweeps[key] = sweep
	}
	return slices.SortedFunc(maps.Values(sweeps), func(a, b *sweepSummary) int {
		return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace))
	}), err
}

type sweepPage struct {
	Name, Sort         string
	Variables, Metrics []string
	Rows               []sweepRow
	Chart              chart
}

type sweepRow struct {
	*jobRow
	Variables, Metrics []string
}

func (s *Server) sweep(ctx context.Context, v *visit) (*sweepPage, error) {
	jobs, _, err := s.visible(ctx, v.Namespace)
	page := &sweepPage{Name: v.request.PathValue("sweep"), Sort: v.Query.Get("sort")}
	jobs = slices.DeleteFunc(jobs, func(job *trainerv1.TrainJob) bool { return job.Labels[api.LabelSweep] != page.Name })
	// So that job 10 follows job 9.
	slices.SortFunc(jobs, func(a, b *trainerv1.TrainJob) int {
		return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	// The columns keep their places whichever sorts.
	columns := board.SweepOf(jobs, "")
	if page.Variables, page.Metrics = columns.Variables, columns.Metrics; len(page.Metrics) > 0 && !slices.Contains(page.Metrics, strings.TrimPrefix(page.Sort, "-")) {
		page.Sort = page.Metrics[0]
	}
	page.Chart = chart{Title: strings.TrimPrefix(page.Sort, "-"), Note: "by time into each run", Elapsed: true}
	for _, job := range board.SweepOf(jobs, page.Sort).Jobs {
		row := sweepRow{jobRow: rowOf(job)}
		for _, name := range page.Variables {
			row.Variables = append(row.Variables, board.Variable(job, name))
		}
		for _, name := range page.Metrics {
			row.Metrics = append(row.Metrics, board.Latest(job, name))
		}
		page.Rows = append(page.Rows, row)
		if curve := curves.Named(job, page.Chart.Title); len(curve.Values) > 0 {
			page.Chart.Lines = append(page.Chart.Lines, lineOf(job.Name, curve, 0))
		}
	}
	if len(page.Chart.Lines) > 3*maxLines {
		page.Chart.Lines, page.Chart.Note = page.Chart.Lines[:3*maxLines], fmt.Sprintf("of the table's first %d, %s", 3*maxLines, page.Chart.Note)
	}
	// A line keeps its colour as the ranks change.
	slices.SortFunc(page.Chart.Lines, func(a, b line) int { return cmp.Or(cmp.Compare(len(a.Name), len(b.Name)), cmp.Compare(a.Name, b.Name)) })
	return page, err
}
