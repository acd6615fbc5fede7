package dashboard

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
)

// period is a choice of how far to look back, and of what one point of the chart covers.
type period struct {
	Key, Title, Each string
	step             time.Duration
	steps            int
}

var (
	periods = []period{
		{"1h", "Hour", "minute", time.Minute, 60}, {"1d", "Day", "hour", time.Hour, 24}, {"7d", "Week", "6 hours", 6 * time.Hour, 28},
		{"30d", "30 days", "day", 24 * time.Hour, 30}, {"1y", "Year", "week", 7 * 24 * time.Hour, 52},
	}
	groupings = []string{logsv1.ByNamespace, logsv1.ByUser, logsv1.ByCluster, logsv1.ByModel}
)

type usagePage struct {
	Periods   []period
	Groupings []string
	Period    period
	By        string
	Rows      []*logsv1.UsageRow
	Total     int64
	Archived  bool
	Chart     chart
}

func (s *Server) usage(ctx context.Context, v *visit) (*usagePage, error) {
	scopes, err := s.access.scopes(ctx, v.Namespace)
	if err != nil {
		return nil, err
	}
	p := periods[max(slices.IndexFunc(periods, func(p period) bool { return p.Key == cmp.Or(v.Query.Get("period"), "7d") }), 0)]
	page := &usagePage{Periods: periods, Groupings: groupings, Period: p, By: groupings[max(slices.Index(groupings, v.Query.Get("by")), 0)]}
	from, rows := v.Now.Add(-time.Duration(p.steps)*p.step), map[string]*logsv1.UsageRow{}
	for _, scope := range scopes {
		report, err := s.hub.Usage(ctx, scope, logsv1.HistoryOptions{From: from, By: page.By, Steps: p.steps})
		if err != nil {
			return nil, err
		}
		page.Archived = report.Archived
		for _, row := range report.Rows {
			sum := cmp.Or(rows[row.Name], &logsv1.UsageRow{Name: cmp.Or(row.Name, "(unknown)"), Steps: make([]int64, p.steps)})
			sum.Jobs, sum.GPUSeconds, rows[row.Name] = sum.Jobs+row.Jobs, sum.GPUSeconds+row.GPUSeconds, sum
			page.Total += row.GPUSeconds
			for i := range min(len(row.Steps), p.steps) {
				sum.Steps[i] += row.Steps[i]
			}
		}
	}
	page.Rows = slices.SortedFunc(maps.Values(rows), func(a, b *logsv1.UsageRow) int {
		return cmp.Or(cmp.Compare(b.GPUSeconds, a.GPUSeconds), cmp.Compare(a.Name, b.Name))
	})
	page.Chart = chart{Title: "GPU-hours", Note: "in each " + p.Each}
	if len(page.Rows) > maxLines {
		page.Chart.Note += ", of the largest"
	}
	for _, row := range page.Rows[:min(len(page.Rows), maxLines)] {
		l := line{Name: row.Name}
		for i, seconds := range row.Steps {
			l.X, l.Y = append(l.X, from.Add(time.Duration(i+1)*p.step).Unix()), append(l.Y, new(math.Round(float64(seconds)/3.6)/1000))
		}
		page.Chart.Lines = append(page.Chart.Lines, l)
	}
	return page, nil
}
