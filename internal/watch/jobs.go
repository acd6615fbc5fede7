package watch

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// EachJob visits cached jobs, which visit must not change. A cache fails to list only as it stops,
// so the error is merely logged.
func EachJob(ctx context.Context, cached client.Reader, visit func(*trainerv1.TrainJob), options ...client.ListOption) {
	var jobs trainerv1.TrainJobList
	if err := cached.List(ctx, &jobs, append(options, client.UnsafeDisableDeepCopy)...); err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot list cached jobs")
	}
	for i := range jobs.Items {
		visit(&jobs.Items[i])
	}
}
