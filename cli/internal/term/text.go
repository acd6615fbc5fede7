// Package term draws tables, bars and sparklines. Text from a job or a worker goes through Clean,
// so that it cannot move the cursor or set colours.
package term

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/trainyard-dev/trainyard/internal/text"
)

// maxLine bounds one cell or line, in bytes.
const maxLine = 4096

// columns ignores the locale, by which the blocks of a bar might count double.
var columns = &runewidth.Condition{StrictEmojiNeutral: true}

// Clean returns s on one line, with no control characters.
func Clean(s string) string { return text.Line(s, maxLine) }

// Say writes one clean line.
func Say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, Clean(fmt.Sprintf(format, args...)))
}

// Width counts the terminal columns that s takes once it is clean.
func Width(s string) int { return columns.StringWidth(Clean(s)) }

// Cut cleans s and shortens it to at most width columns.
func Cut(s string, width int) string {
	if width <= 0 {
		return ""
	}
	return columns.Truncate(Clean(s), width, "…")
}

// Fit cleans s and cuts or pads it to exactly width columns.
func Fit(s string, width int) string { return columns.FillRight(Cut(s, width), width) }

// Rough writes a span as kubectl writes an age. A negative one is 0s.
func Rough(d time.Duration) string { return duration.HumanDuration(max(d, 0)) }

// Exact writes whole seconds without the units that are zero, as in 7d or 1h30m.
func Exact(d time.Duration) string {
	if d < time.Second {
		return "0s"
	}
	var out strings.Builder
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		if d >= unit {
			fmt.Fprintf(&out, "%d%c", d/unit, "dhms"[i])
			d %= unit
		}
	}
	return out.String()
}

// Hours writes seconds as hours, with enough digits to tell a short time from none.
func Hours(seconds int64) string {
	digits := 1
	if seconds > 0 && seconds < 3600 {
		digits = 3
	}
	return strconv.FormatFloat(float64(seconds)/3600, 'f', digits, 64)
}
