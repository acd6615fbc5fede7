package term

import (
	"math"
	"strings"
)

var levels = []rune("▁▂▃▄▅▆▇█")

// Bar draws part of a whole. It is empty only for nothing, and full only for all.
func Bar(part, whole int64, width int) string {
	filled := 0
	switch {
	case width <= 0:
		return ""
	case whole <= 0 || part <= 0:
	case part >= whole:
		filled = width
	default:
		filled = min(max(int(math.Round(float64(part)/float64(whole)*float64(width))), 1), width-1)
	}
	return strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
}

// Sparkline draws up to width values, evenly picked and scaled from their lowest to their highest. A value that
// is not finite, such as a loss that has diverged, is drawn as "!".
func Sparkline(values []float64, width int) string {
	if all := values; len(all) > width {
		values = make([]float64, max(width, 0))
		for i := range values {
			values[width-1-i] = all[len(all)-1-i*(len(all)-1)/max(width-1, 1)]
		}
	}
	finite := func(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }
	low, high := math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if finite(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	// In halves, because the difference of two finite values may not be finite.
	span := high/2 - low/2
	line := make([]rune, len(values))
	for i, v := range values {
		switch {
		case !finite(v):
			line[i] = '!'
		case span == 0:
			line[i] = levels[len(levels)/2-1]
		default:
			line[i] = levels[int(math.Round((v/2-low/2)/span*float64(len(levels)-1)))]
		}
	}
	return string(line)
}
