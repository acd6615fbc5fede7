package requeue

import (
	"fmt"
	"sync/atomic"
	"time"
)

// Watchdog tells a controller that is stuck from one that is idle, or that is stuck on one object.
// The zero Watchdog is ready to use.
type Watchdog struct{ askedAt atomic.Pointer[time.Time] }

// Progressed notes that a reconcile has ended.
func (d *Watchdog) Progressed() { d.askedAt.Store(nil) }

// Check gives the controller something to do with wake, which is false if the controller is not
// running. It fails if no reconcile has ended within limit of an earlier check.
func (d *Watchdog) Check(now time.Time, limit time.Duration, wake func() bool) error {
	d.askedAt.CompareAndSwap(nil, &now)
	if !wake() {
		d.Progressed()
	}
	if asked := d.askedAt.Load(); asked != nil && now.Sub(*asked) > limit {
		return fmt.Errorf("no reconcile has ended for %s", now.Sub(*asked).Round(time.Second))
	}
	return nil
}
