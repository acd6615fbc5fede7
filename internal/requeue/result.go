// Package requeue says when a reconciler runs next.
package requeue

import (
	"cmp"
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

// conflictRetry is a fallback: the change that caused a conflict usually brings its own event.
const conflictRetry = 500 * time.Millisecond

// Result ends a reconcile that must run again by wakeAt, unless that is zero. An error is retried
// with backoff, unless that could miss wakeAt.
func Result(ctx context.Context, now, wakeAt time.Time, err error) (reconcile.Result, error) {
	var wait time.Duration
	if !wakeAt.IsZero() {
		wait = max(wakeAt.Sub(now), time.Millisecond)
	}
	switch {
	case apierrors.IsConflict(err):
		wait = min(cmp.Or(wait, conflictRetry), conflictRetry)
	case err != nil && (wait == 0 || wait > lifecycle.LongestBackoff):
		return reconcile.Result{}, err
	case err != nil:
		log.FromContext(ctx).Error(err, "Reconciler error")
		wait = min(wait, time.Second)
	}
	return reconcile.Result{RequeueAfter: wait}, nil
}

// Backoff paces the retries of a reconciler.
func Backoff[R comparable]() workqueue.TypedRateLimiter[R] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[R](50*time.Millisecond, lifecycle.LongestBackoff)
}
