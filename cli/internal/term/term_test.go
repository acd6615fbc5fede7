package term

import (
	"math"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestDrawing(t *testing.T) {
	for name, c := range map[string]struct{ got, want string }{
		"an empty bar":                    {Bar(0, 8, 4), "░░░░"},
		"half a bar":                      {Bar(4, 8, 4), "██░░"},
		"a little is not nothing":         {Bar(1, 1000, 4), "█░░░"},
		"nearly all is not all":           {Bar(999, 1000, 4), "███░"},
		"more than all":                   {Bar(math.MaxInt64, 8, 4), "████"},
		"a bar of nothing":                {Bar(3, 0, 4), "░░░░"},
		"a bar with no room":              {Bar(3, 8, -1), ""},
		"a rising line":                   {Sparkline([]float64{0, 1, 2, 3, 4, 5, 6, 7}, 10), "▁▂▃▄▅▆▇█"},
		"a flat line":                     {Sparkline([]float64{2, 2}, 10), "▄▄"},
		"a long line keeps both its ends": {Sparkline([]float64{7, 99, 3, 99, 0}, 3), "█▄▁"},
		"a diverged loss":                 {Sparkline([]float64{1, 2, math.Inf(1), math.NaN()}, 10), "▁█!!"},
		"the widest range":                {Sparkline([]float64{-math.MaxFloat64, math.MaxFloat64}, 10), "▁█"},
		"a line with no room":             {Sparkline([]float64{1}, -3), ""},
		"escapes, C1 and bidi are spaces": {Clean("a\x1b[31mb\u009b2Jc\u202ed\r\n"), "a [31mb 2Jc d  "},
		"a raw C1 byte":                   {Clean("a\x9bb"), "a\ufffdb"},
		"wide characters count double":    {Fit("損失関数", 6), "損失… "},
		"short text is padded":            {Fit("ab", 4), "ab  "},
		"no time":                         {Exact(0), "0s"},
		"days and minutes":                {Exact(7*24*time.Hour + 90*time.Second), "7d1m30s"},
		"a clock that is ahead":           {Rough(-time.Hour), "0s"},
	} {
		NewWithT(t).Expect(c.got).To(Equal(c.want), name)
	}
}

func TestTableAlignsCleanCells(t *testing.T) {
	var table Table
	table.Row("NAME", "NOTE", "END")
	table.Row("損失", "", "a\tb\x1b[1m")
	NewWithT(t).Expect(table.String()).To(Equal("NAME   NOTE   END\n損失   -      a b [1m\n"))
}
