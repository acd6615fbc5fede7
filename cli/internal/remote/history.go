package remote

import (
	"context"
	"fmt"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// History asks the hub for the past jobs of a namespace, or with "" of all.
func (c *Cluster) History(ctx context.Context, namespace string, options logsv1.HistoryOptions) (*logsv1.History, error) {
	return askWith[logsv1.History](ctx, c, logsv1.FleetPath(namespace, logsv1.ResourceHistory), options.Query())
}

// Usage asks likewise for GPU time.
func (c *Cluster) Usage(ctx context.Context, namespace string, options logsv1.HistoryOptions) (*logsv1.Usage, error) {
	return askWith[logsv1.Usage](ctx, c, logsv1.FleetPath(namespace, logsv1.ResourceUsage), options.Query())
}

// ArchivedCode asks the hub for a part of a folder that it has collected.
func (c *Cluster) ArchivedCode(ctx context.Context, key client.ObjectKey) (*corev1.ConfigMap, error) {
	return ask[corev1.ConfigMap](ctx, c, logsv1.FleetPath(key.Namespace, logsv1.ResourceCode, key.Name))
}

// JobOrRecord returns the job of a name, or the one with an ID. If that is gone, it also returns its record.
func (c *Cluster) JobOrRecord(ctx context.Context, key client.ObjectKey, id string) (*trainerv1.TrainJob, *logsv1.Record, error) {
	var job trainerv1.TrainJob
	if err := c.Get(ctx, key, &job); client.IgnoreNotFound(err) != nil || err == nil && id == "" {
		return &job, nil, err
	}
	record, err := askWith[logsv1.Record](ctx, c, logsv1.FleetPath(key.Namespace, logsv1.ResourceHistory, key.Name), logsv1.ArchiveOptions{ID: id}.AddTo(url.Values{}))
	switch {
	case err == nil && record.Job.UID == job.UID:
		return &job, nil, nil
	case err == nil:
		return record.Job, record, nil
	case apierrors.IsServiceUnavailable(err):
		return nil, nil, fmt.Errorf("looking for %s among past jobs: %w", key.Name, err)
	case id != "":
		return nil, nil, fmt.Errorf("%w; kubectl trainyard history has the IDs", err)
	}
	return nil, nil, NoSuchJob(key)
}
