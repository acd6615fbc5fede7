package lifecycle

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	// LongestBackoff caps the wait between retries, so that a job carries on soon after its
	// obstacle has gone.
	LongestBackoff = 15 * time.Second
	// conflictRetry is a fallback: the change that caused a conflict usually brings its own event.
	conflictRetry = 500 * time.Millisecond
)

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

// In makes the alarm ring no later than d from now.
func (a *Alarm) In(d time.Duration) { a.Passed(a.Now.Add(d)) }

// Wait returns the time from now until the alarm rings, or 0 if it is not set.
func (a *Alarm) Wait(now time.Time) time.Duration {
	if a.next.IsZero() {
		return 0
	}
	return max(a.next.Sub(now), time.Millisecond)
}

// Result ends a reconcile. An error is retried with backoff, unless that could miss the alarm.
func (a *Alarm) Result(ctx context.Context, err error) (reconcile.Result, error) {
	switch wait := a.Wait(time.Now()); {
	case apierrors.IsConflict(err):
		a.In(conflictRetry)
	case err != nil && (wait == 0 || wait > LongestBackoff):
		return reconcile.Result{}, err
	case err != nil:
		log.FromContext(ctx).Error(err, "Reconciler error")
		a.In(time.Second)
	}
	return reconcile.Result{RequeueAfter: a.Wait(time.Now())}, nil
}
