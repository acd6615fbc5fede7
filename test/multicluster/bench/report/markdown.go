package report

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// sprintf groups thousands.
var sprintf = message.NewPrinter(language.English).Sprintf

// Fill replaces what stands between the markers of a page, such as <!-- bench:scale --> and
// <!-- /bench:scale -->. A section without results stays as it is.
func (r Results) Fill(page string) (string, error) {
	if _, from := r.Scale.tables(); len(from.runs) > 1 || len(r.origins().runs) > 1 {
		return "", errors.New("the page shows the figures of one run, and these come from several: run `make bench` or `make bench-scale` without flags")
	}
	comparison := r.Comparison()
	if comparison != "" {
		comparison = "\n![The comparison as bar charts](" + ChartFile + ")\n" + comparison
	}
	for _, section := range [][2]string{
		{"compare", comparison}, {"release", r.AgainstRelease()}, {"writes", r.WriteBreakdown()}, {"scale", r.Scale.Tables()}, {"fleet", r.Fleet.Table()},
	} {
		opening, closing := "<!-- bench:"+section[0]+" -->", "<!-- /bench:"+section[0]+" -->"
		head, rest, _ := strings.Cut(page, opening)
		_, tail, found := strings.Cut(rest, closing)
		if !found {
			return "", fmt.Errorf("the page needs %s and then %s", opening, closing)
		}
		if section[1] != "" {
			page = head + opening + "\n" + section[1] + "\n" + closing + tail
		}
	}
	return page, nil
}

// table renders Markdown that is aligned for a terminal too. The first row is the header.
func table(rows ...[]string) string {
	widths := make([]int, len(rows[0]))
	rule := make([]string, len(widths))
	for i := range widths {
		for _, row := range rows {
			widths[i] = max(widths[i], len(row[i]), 3)
		}
		rule[i] = strings.Repeat("-", widths[i])
	}
	var text strings.Builder
	for _, row := range slices.Concat(rows[:1], [][]string{rule}, rows[1:]) {
		text.WriteString("\n|")
		for i, cell := range row {
			fmt.Fprintf(&text, " %-*s |", widths[i], cell)
		}
	}
	return text.String() + "\n"
}

// figure rounds to what a benchmark can tell apart.
func figure(value float64) string {
	switch size := math.Abs(value); {
	case size >= 100 || size == 0:
		return sprintf("%.0f", value)
	case size >= 1:
		return sprintf("%.1f", value)
	default:
		return sprintf("%.2f", value)
	}
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

// origins says which run each result comes from, since a result stays until it is measured again.
type origins struct {
	runs  []Run
	names map[Run][]string
}

func (o *origins) add(name string, run Run) {
	if o.names == nil {
		o.names = map[Run][]string{}
	}
	if o.names[run] == nil {
		o.runs = append(o.runs, run)
	}
	o.names[run] = append(o.names[run], name)
}

func (o origins) String() string {
	describe := func(run Run) string {
		text := fmt.Sprintf("version %s on %s", run.Version, run.Machine)
		if run.Profiled {
			text += ", slowed by profiling"
		}
		return text
	}
	if len(o.runs) == 1 {
		return "\nMeasured with " + describe(o.runs[0]) + ".\n"
	}
	text := "\nMeasured in separate runs:\n\n"
	for _, run := range o.runs {
		text += "- " + strings.Join(o.names[run], "; ") + ": " + run.Began.Format(time.DateTime) + ", " + describe(run) + "\n"
	}
	return text
}
