package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/cli/internal/describe"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

// moment is a step of a job's life, and the stretch until the next.
type moment struct {
	At   time.Time
	What string
	// OnNodes tells whether the job's pods have nodes in that stretch, which starts at X and is Width long, in percent.
	OnNodes  bool
	Took     string
	X, Width float64

	effect effect
}

// effect is what a moment does to the job's pods. Within one second, moments come in this order.
type effect int

const (
	begins effect = iota
	stops
	isPlaced
	starts
	fails
	ends
)

type timeline []moment

// timelineOf uses only what the job's status keeps, so it is as long as the job is old.
func timelineOf(r *describe.Report, now time.Time) (line timeline) {
	add := func(at time.Time, e effect, format string, args ...any) {
		// A worker's clock may differ.
		line = append(line, moment{At: slices.MaxFunc([]time.Time{at, r.Created.Time}, time.Time.Compare), effect: e, What: fmt.Sprintf(format, args...)})
	}
	add(r.Created.Time, begins, "Submitted")
	result, counted := lifecycle.Result(r.Job), false
	for i, attempt := range r.Attempts {
		for j, span := range attempt.Usage {
			add(span.Start.Time, starts, "Attempt %d has nodes on %s", attempt.Number, attempt.Cluster)
			counted = counted || r.Placement != nil && attempt.Number == r.Placement.Attempt
			if last := i == len(r.Attempts)-1 && j == len(attempt.Usage)-1; span.GPUs == 0 && (!last || result == nil) {
				add(span.End.Time, stops, "Its pods on %s stopped", attempt.Cluster)
				if span.End.Equal(&span.Start) {
					line = line[:len(line)-2]
				}
			}
		}
	}
	if placed := r.Placement; placed != nil {
		for _, left := range placed.Departures {
			add(left.Time.Time, stops, "Left %s (%s): %s", left.Cluster, left.Reason, left.Message)
		}
		// Only GPUs have their time on nodes counted.
		if e := isPlaced; placed.Time != nil && placed.Cluster != "" {
			if placed.Started && !counted {
				e = starts
			}
			add(placed.Time.Time, e, "Attempt %d placed on %s", placed.Attempt, placed.Cluster)
		}
	}
	if r.LastFailure != nil {
		add(r.LastFailure.Time.Time, fails, "A pod failed: %s", r.LastFailure.Message)
	}
	open := result == nil && r.Record == nil
	switch suspended := meta.FindStatusCondition(r.Job.Status.Conditions, api.ConditionSuspended); {
	case result != nil:
		add(result.LastTransitionTime.Time, ends, "%s (%s)", result.Type, result.Reason)
	case !open:
		add(r.Record.Ended.Time, ends, "Deleted")
	case r.State == api.ConditionSuspended:
		add(suspended.LastTransitionTime.Time, ends, "Suspended")
	}
	slices.SortStableFunc(line, func(a, b moment) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.effect, b.effect)) })
	if !open {
		now = line[len(line)-1].At
	}
	line.measure(now, open)
	return line
}

func (line timeline) measure(end time.Time, open bool) {
	whole, onNodes := max(end.Sub(line[0].At), time.Second).Seconds(), false
	for i := range line {
		m, until := &line[i], end
		if i+1 < len(line) {
			until = line[i+1].At
		}
		onNodes = m.effect == starts || onNodes && m.effect == fails
		m.OnNodes, m.X, m.Width = onNodes, 100*m.At.Sub(line[0].At).Seconds()/whole, 100*max(until.Sub(m.At), 0).Seconds()/whole
		if i+1 < len(line) || open {
			m.Took = term.Rough(until.Sub(m.At))
		}
	}
}
