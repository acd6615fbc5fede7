// Package runtimes removes the runtimes that a hub wrote for its copies, once no copy has used
// them for a while.
package runtimes

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// Collector counts from when it first sees a runtime unused, so a restart only delays it. If it
// removes one just as a new copy arrives, the hub writes it again.
type Collector struct {
	Client    client.Client
	Retention time.Duration

	unusedSince map[types.UID]time.Time
}

// Start implements manager.Runnable.
func (c *Collector) Start(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := c.collect(ctx, time.Now()); err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot remove unused runtimes")
		}
	}, min(c.Retention/4, time.Minute))
	return nil
}

func (c *Collector) collect(ctx context.Context, now time.Time) (errs error) {
	var runtimes trainerv1.TrainingRuntimeList
	if err := c.Client.List(ctx, &runtimes, client.HasLabels{api.LabelRuntimeDigest}); err != nil {
		return err
	}
	// Finished and terminating jobs count too: Kueue refuses every update of a job whose runtime is gone.
	var jobs trainerv1.TrainJobList
	if err := c.Client.List(ctx, &jobs, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	used := sets.New[client.ObjectKey]()
	for i := range jobs.Items {
		used.Insert(client.ObjectKey{Namespace: jobs.Items[i].Namespace, Name: jobs.Items[i].Spec.RuntimeRef.Name})
	}

	unusedSince := map[types.UID]time.Time{}
	for i := range runtimes.Items {
		runtime := &runtimes.Items[i]
		if used.Has(client.ObjectKeyFromObject(runtime)) {
			continue
		}
		since, known := c.unusedSince[runtime.UID]
		if !known {
			since = now
		}
		unusedSince[runtime.UID] = since
		if now.Sub(since) >= c.Retention {
			if err := c.Client.Delete(ctx, runtime, client.Preconditions{UID: &runtime.UID}); client.IgnoreNotFound(err) != nil {
				errs = errors.Join(errs, fmt.Errorf("deleting %s: %w", client.ObjectKeyFromObject(runtime), err))
			}
		}
	}
	c.unusedSince = unusedSince
	return errs
}
