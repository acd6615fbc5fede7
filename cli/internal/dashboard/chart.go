package dashboard

import (
	"encoding/json"
	"math"
	"strconv"

	"github.com/trainyard-dev/trainyard/internal/curves"
)

// maxLines is how many a reader can tell apart.
const maxLines = 8

// chart is what static/charts.js draws.
type chart struct {
	Title string `json:"-"`
	// Note says in words what the lines show.
	Note string `json:"-"`
	// Elapsed makes X seconds into a run, and not a Unix time.
	Elapsed bool   `json:"elapsed"`
	Lines   []line `json:"lines"`
}

type line struct {
	Name string  `json:"name"`
	X    []int64 `json:"x"`
	// Y is nil where a value is not finite.
	Y []*float64 `json:"y"`
}

// JSON goes into an attribute, since the content policy allows no script in a page.
func (c chart) JSON() (string, error) {
	encoded, err := json.Marshal(c)
	return string(encoded), err
}

func lineOf(name string, curve curves.Curve, start int64) line {
	l := line{Name: name}
	for i, value := range curve.Values {
		if l.X, l.Y = append(l.X, start+int64(curve.Seconds[i])), append(l.Y, &value); math.IsNaN(value) || math.IsInf(value, 0) {
			l.Y[i] = nil
		}
	}
	return l
}

func number(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }
