// Package steps runs the parts of a fleet's start, a chaos run or a benchmark: in order, side by
// side, or until they succeed.
package steps

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Step is one such part.
type Step = func(context.Context) error

// InOrder stops at the first failure.
func InOrder(ctx context.Context, steps ...Step) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Together runs steps concurrently. The first failure cancels the rest.
func Together(ctx context.Context, steps ...Step) error {
	return Each(ctx, steps, func(step Step, ctx context.Context) error { return step(ctx) })
}

// Each calls do for all items concurrently. The order of do's parameters suits method expressions.
func Each[T any](ctx context.Context, items []T, do func(T, context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, item := range items {
		group.Go(func() error { return do(item, ctx) })
	}
	return group.Wait()
}

// Pause is for the length of a fault or a measurement, never to wait for an effect.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

type finalError struct{ error }

// Final marks an error as one that ends a Poll at once.
func Final(err error) error { return finalError{err} }

// Poll is how often to try, and for how long.
type Poll struct{ Every, Limit time.Duration }

// Until repeats a step until it succeeds, and otherwise reports its last complaint.
func (p Poll) Until(ctx context.Context, what string, step Step) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, p.Every, p.Limit, true, func(ctx context.Context) (bool, error) {
		err := step(ctx)
		if final, ok := errors.AsType[finalError](err); ok {
			last = nil
			return false, final.error
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		return err == nil, nil
	})
	if err != nil {
		return fmt.Errorf("%s: %w", what, errors.Join(err, last))
	}
	return nil
}
