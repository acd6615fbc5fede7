package placement

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/trainyard-dev/trainyard/internal/settings"
)

// The defaults of the hub chart.
const (
	DefaultStrategy     = "pack"
	DefaultReserveAfter = "4h"
)

// Policy is what an administrator chooses of placement.
type Policy struct {
	// Pack is for Request.Pack.
	Pack bool
	// Reserve holds room for the first job in line: at once against lower priorities, and against
	// its own once it has waited ReserveAfter.
	Reserve      bool
	ReserveAfter time.Duration
}

// ParsePolicy reads the chart's two values. An empty one is its default.
func ParsePolicy(strategy, reserveAfter string) (policy Policy, _ error) {
	clean := func(value, fallback string) string {
		return cmp.Or(strings.ToLower(strings.TrimSpace(value)), fallback)
	}
	strategy, reserveAfter = clean(strategy, DefaultStrategy), clean(reserveAfter, DefaultReserveAfter)
	if policy.Pack = strategy == "pack"; !policy.Pack && strategy != "spread" {
		return Policy{}, fmt.Errorf("the strategy must be pack or spread, not %q", strategy)
	}
	if policy.ReserveAfter, policy.Reserve = settings.Duration(reserveAfter); !policy.Reserve && reserveAfter != "never" {
		return Policy{}, fmt.Errorf("the time before room is reserved must be a duration such as 4h or 1d, or never, not %q", reserveAfter)
	}
	return policy, nil
}
