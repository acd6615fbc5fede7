package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// waitLimit is far above any normal wait, because test machines are often overloaded.
	waitLimit    = 4 * time.Minute
	pollInterval = 150 * time.Millisecond
)

// step is one part of setting up a cluster.
type step func(context.Context) error

// finalError ends a wait at once.
type finalError struct{ error }

// await repeats check until it succeeds, and otherwise reports its last complaint.
func await(ctx context.Context, what string, check step) error {
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	var last error
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		if final, ok := errors.AsType[finalError](err); ok {
			return final.error
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("waiting for %s: %w: %w", what, ctx.Err(), last)
		case <-time.After(pollInterval):
		}
	}
}

// together runs steps concurrently. The first failure cancels the rest.
func together(ctx context.Context, steps ...step) error {
	return each(ctx, steps, func(s step, ctx context.Context) error { return s(ctx) })
}

// each calls do for all items concurrently. The order of do's parameters suits method expressions.
func each[T any](ctx context.Context, items []T, do func(T, context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, item := range items {
		group.Go(func() error { return do(item, ctx) })
	}
	return group.Wait()
}

func inOrder(ctx context.Context, steps ...step) error {
	for _, s := range steps {
		if err := s(ctx); err != nil {
			return err
		}
	}
	return nil
}

// answers checks that a GET of url succeeds.
func answers(client *http.Client, url string) step {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err == nil && response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s answered %s: %s", url, response.Status, body)
		}
		return err
	}
}

// probeClient asks the components' plain-HTTP health endpoints.
var probeClient = &http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
