package lifecycle

import "time"

// LongestBackoff caps the wait between retries, so that a job carries on soon after its obstacle
// has gone.
const LongestBackoff = 15 * time.Second

// Alarm is the time of one reconcile, and the earliest later time that any decision depends on.
type Alarm struct {
	Now  time.Time
	next time.Time
}

// Passed tells whether at has come. If not, the alarm rings no later than then.
func (a *Alarm) Passed(at time.Time) bool {
	if !a.Now.Before(at) {
		return true
	}
	if a.next.IsZero() || at.Before(a.next) {
		a.next = at
	}
	return false
}

// By makes the alarm ring no later than at, unless that is zero or has come.
func (a *Alarm) By(at time.Time) { a.Passed(at) }

// In makes the alarm ring no later than d from now.
func (a *Alarm) In(d time.Duration) { a.Passed(a.Now.Add(d)) }

// Next returns when the alarm rings, or the zero time if it is not set.
func (a *Alarm) Next() time.Time { return a.next }
