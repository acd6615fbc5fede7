package settings

import (
	"cmp"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// longestDuration is what a TTL's seconds can hold, about 68 years.
const longestDuration = math.MaxInt32 * time.Second

var leadingDays = regexp.MustCompile(`^(\d+(?:\.\d+)?)d(.*)$`)

// Duration reads a Go duration that may start with days, or a number of seconds, in any case and
// with any spaces.
func Duration(value string) (_ time.Duration, known bool) {
	rest, days := strings.ToLower(strings.Join(strings.Fields(value), "")), 0.0
	if match := leadingDays.FindStringSubmatch(rest); match != nil {
		// The pattern admits only numbers, and one too large is infinite.
		days, _ = strconv.ParseFloat(match[1], 64)
		rest = cmp.Or(match[2], "0")
	} else if rest != "" && strings.Trim(rest, "0123456789") == "" {
		rest += "s"
	}
	span, err := time.ParseDuration(rest)
	if err != nil || span < 0 || 24*days+span.Hours() > longestDuration.Hours() {
		return 0, false
	}
	return span + time.Duration(days*float64(24*time.Hour)), true
}
