package report

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// ChartFile is the chart's name, beside the page that shows it.
const ChartFile = "performance.svg"

// The chart's layout, in pixels.
const (
	columns     = 2
	margin      = 20
	panelWidth  = 440
	labelWidth  = 150
	barWidth    = 210
	barHeight   = 16
	lineHeight  = 24
	titleHeight = 30
)

var colours = map[string]string{Trainyard: "#0b62c4", TrainyardKueue: "#6fa8e6", PeerLifted: "#6b7280", PeerStock: "#b3b8c2"}

// Chart draws a panel of bars for each measure. It leaves out the floor, whose bars would flatten the others.
func (r Results) Chart() string {
	names := slices.DeleteFunc(r.measured(), func(name string) bool { return colours[name] == "" })
	panelHeight := titleHeight + len(names)*lineHeight + margin
	width, height := columns*panelWidth+margin, (len(measures)+columns-1)/columns*panelHeight+margin

	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="13">`+"\n", width, height)
	fmt.Fprintf(&svg, "<title>Trainyard beside Trainer with MultiKueue</title>\n"+`<rect width="%d" height="%d" fill="#ffffff"/>`+"\n", width, height)
	text := func(x, y int, style, content string) {
		fmt.Fprintf(&svg, `<text x="%d" y="%d" fill="#1f2328"%s>%s</text>`+"\n", x, y+barHeight-3, style, html.EscapeString(content))
	}
	for i, m := range measures {
		x, y := margin+i%columns*panelWidth, margin+i/columns*panelHeight
		better := " (less is better)"
		if m.higherIsBetter {
			better = " (more is better)"
		}
		text(x, y, ` font-weight="bold"`, m.title+better)
		longest := 0.0
		for _, name := range names {
			longest = max(longest, m.median(r.Rows[name]))
		}
		for j, name := range names {
			top, value, length := y+titleHeight+j*lineHeight, m.median(r.Rows[name]), 1
			if value > 0 {
				length = max(length, int(value/longest*barWidth))
			}
			text(x, top, "", titles[name])
			fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`+"\n", x+labelWidth, top, length, barHeight, colours[name])
			text(x+labelWidth+length+6, top, "", figure(value))
		}
	}
	return svg.String() + "</svg>\n"
}
