package board

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// Widths, in columns.
const (
	stateWidth   = len(api.ConditionSuspended)
	gpusWidth    = len("GPUS")
	percentWidth = len(" 100%")
	leftWidth    = len("59m59s")
	minBarWidth  = 10
	maxBarWidth  = 80
	maxValue     = 12
	gap          = "  "
)

// Colours, as ANSI codes.
const (
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

// screen is what a frame must fit.
type screen struct {
	width, height int
	colour        bool
}

// span is a part of a line in one colour.
type span struct{ text, colour string }

// line cuts the spans to the screen's width before it colours them. All text of a frame passes here.
func (s screen) line(spans ...span) string {
	var out strings.Builder
	room := s.width
	for _, part := range spans {
		shown := term.Cut(part.text, room)
		room -= term.Width(shown)
		if s.colour && part.colour != "" && shown != "" {
			shown = "\x1b[" + part.colour + "m" + shown + "\x1b[0m"
		}
		out.WriteString(shown)
	}
	return strings.TrimRight(out.String(), " ")
}

// layout is the widths of one frame's columns.
type layout struct {
	screen
	name, cluster, bar int
}

// frame draws the board. Short of room, it drops details, those of finished jobs first, and then jobs.
func (b *board) frame(s screen, now time.Time) []string {
	rows := b.sorted()
	if len(rows) == 0 {
		return []string{s.line(span{"No jobs yet.", dim})}
	}
	l := layout{screen: s, name: len("NAME"), cluster: len("CLUSTER")}
	for _, r := range rows {
		l.name = max(l.name, min(term.Width(b.name(r)), s.width/3))
		l.cluster = max(l.cluster, min(term.Width(r.cluster()), s.width/8))
	}
	l.bar = min(max(s.width-l.name-l.cluster-gpusWidth-stateWidth-percentWidth-leftWidth-5*len(gap), minBarWidth), maxBarWidth)

	draw := func(rows []*row, detailed func(*row) bool) []string {
		lines := []string{l.header()}
		for _, r := range rows {
			lines = append(lines, l.summary(b.name(r), r, now))
			if detailed(r) {
				lines = append(lines, l.details(r)...)
			}
		}
		return lines
	}
	if len(rows) < s.height {
		for _, detailed := range []func(*row) bool{func(*row) bool { return true }, func(r *row) bool { return !r.ended() }} {
			if lines := draw(rows, detailed); len(lines) <= s.height {
				return lines
			}
		}
	}
	brief := func(*row) bool { return false }
	if len(rows) < s.height {
		return draw(rows, brief)
	}
	active := slices.DeleteFunc(slices.Clone(rows), (*row).ended)
	shown := slices.Concat(active, slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return !r.ended() }))[:max(0, s.height-2)]
	return append(draw(shown, brief), s.line(span{"and " + text.Count(len(rows)-len(shown), "more job"), dim}))
}

func (l layout) header() string {
	return l.line(span{text: strings.Join([]string{
		term.Fit("NAME", l.name), term.Fit("CLUSTER", l.cluster), "GPUS", term.Fit("STATE", stateWidth),
		term.Fit("PROGRESS", l.bar+percentWidth), "LEFT",
	}, gap)})
}

// summary is a job's first line. A job that reports no percentage has its reason in place of a bar.
func (l layout) summary(name string, r *row, now time.Time) string {
	state, colour := r.state(), colourOf(r)
	progress := span{text: term.Fit(state.Reason, l.bar+percentWidth)}
	if percent := r.report().ProgressPercentage; percent != nil {
		progress = span{fmt.Sprintf("%s %3d%%", term.Bar(int64(*percent), 100, l.bar), *percent), colour}
	}
	left := ""
	if remaining, known := r.remaining(now); known {
		left = term.Rough(remaining)
	}
	return l.line(
		span{text: term.Fit(name, l.name) + gap + term.Fit(cmp.Or(r.cluster(), "-"), l.cluster) + gap + term.Fit(strconv.FormatInt(r.job.Status.Scheduling.GPUs, 10), gpusWidth) + gap},
		span{term.Fit(state.Type, stateWidth) + gap, colour}, progress, span{text: gap + left})
}

// details are the cause of a state that needs one, and a line for each metric.
func (l layout) details(r *row) []string {
	var lines []string
	if state := r.state(); state.Type != api.ConditionComplete && !state.Is(api.ConditionRunning, api.ReasonTraining) {
		message := state.Message
		if r.report().ProgressPercentage != nil {
			message = cause(state)
		}
		lines = append(lines, l.line(span{gap + message, dim}))
	}
	// Sparklines start under the bar, if names and values leave room for that.
	labelWidth := l.name + l.cluster + gpusWidth + stateWidth + 2*len(gap)
	valueWidth := 0
	for _, metric := range r.report().Metrics {
		valueWidth = max(valueWidth, min(term.Width(metric.Value), maxValue))
	}
	for _, metric := range r.report().Metrics {
		labelWidth = max(labelWidth, min(term.Width(metric.Name), l.width/3)+len(gap)+valueWidth)
	}
	for _, metric := range r.report().Metrics {
		label := gap + term.Fit(metric.Name, labelWidth-len(gap)-valueWidth) + gap + term.Fit(metric.Value, valueWidth) + gap
		lines = append(lines, l.line(span{text: label}, span{term.Sparkline(r.trend(metric.Name), l.width-term.Width(label)), cyan}))
	}
	return lines
}

func colourOf(r *row) string {
	switch state := r.state(); {
	case state.Type == api.ConditionComplete:
		return green
	case state.Type == api.ConditionFailed, state.Type == stateDeleted:
		return red
	case state.Is(api.ConditionRunning, api.ReasonTraining), state.Is(api.ConditionRunning, api.ReasonPodsReady):
		return cyan
	}
	return yellow
}
