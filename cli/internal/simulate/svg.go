package simulate

import (
	_ "embed" // For the chart.
	"fmt"
	"html/template"
	"io"
	"math"
	"strings"
)

//go:embed chart.svg.tmpl
var chartText string

var chart = template.Must(template.New("chart").Parse(chartText))

// The chart's plots, in pixels.
const (
	barsWidth      = 560
	rowHeight      = 40
	timelineWidth  = 640
	timelineHeight = 160
	timelineSteps  = 160
)

type bar struct {
	Y          int
	Width      float64
	Kind, Text string
}

type row struct {
	Y     int
	Label string
	Bars  []bar
}

// Draw writes the waits by size, and the use of the GPUs over time, as an SVG.
func (r *Result) Draw(w io.Writer, settings string) error {
	unit, length := r.unit()
	longest := 1e-9
	for _, waits := range r.Waits {
		longest = max(longest, waits.P95, waits.Mean)
	}
	var rows []row
	for i, waits := range r.Waits {
		barOf := func(y int, kind string, wait float64) bar {
			return bar{y, math.Round(barsWidth * wait / longest), kind, fmt.Sprintf("%.2f %s", wait/length, kind)}
		}
		rows = append(rows, row{i * rowHeight, waits.GPUs, []bar{barOf(0, "mean", waits.Mean), barOf(16, "p95", waits.P95)}})
	}
	var used, stranded strings.Builder
	step := (r.To - r.From) / timelineSteps
	for i := range timelineSteps {
		inUse, idle := r.shares(r.From+float64(i)*step, r.From+float64(i+1)*step)
		x := (i + 1) * timelineWidth / timelineSteps
		fmt.Fprintf(&used, "V%.1fH%d", timelineHeight*(1-inUse), x)
		fmt.Fprintf(&stranded, "V%.1fH%d", timelineHeight*(1-inUse-idle), x)
	}
	top := 130 + len(rows)*rowHeight
	return chart.Execute(w, struct {
		Headline, Settings, Unit, Used, Stranded string
		Rows                                     []row
		TimelineTop, Height                      int
	}{r.headline(), settings, unit, used.String(), stranded.String(), rows, top, top + timelineHeight + 40})
}
