package meter

import (
	"context"
	"fmt"
	"time"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

const (
	// quietTime outlasts the one second for which Kueue batches its events.
	quietTime = 1500 * time.Millisecond
	// settleLimit allows for the stock peer's cleaning up at 5 requests a second.
	settleLimit = 10 * time.Minute
)

// Settle waits until a moment passes with no write but heartbeats and Leases, and reads the fleet.
// So work that a controller puts off is charged to the jobs that caused it.
func Settle(ctx context.Context, f *fleet.Fleet) (Reading, error) {
	deadline := time.Now().Add(settleLimit)
	before, err := ReadWrites(ctx, f)
	if err != nil {
		return Reading{}, err
	}
	for {
		if err := steps.Pause(ctx, quietTime); err != nil {
			return Reading{}, err
		}
		var reading Reading
		if err := reading.readProcesses(f); err != nil {
			return Reading{}, err
		}
		if reading.Writes, err = ReadWrites(ctx, f); err != nil {
			return Reading{}, err
		}
		recent := reading.Writes.Since(before).Without(Leases, Reports)
		if len(recent) == 0 {
			return reading, nil
		}
		if time.Now().After(deadline) {
			return Reading{}, fmt.Errorf("the fleet is still writing after %s: %v", settleLimit, recent)
		}
		before = reading.Writes
	}
}
