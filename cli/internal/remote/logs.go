package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
)

// Pods asks the hub for a job's pods and volumes.
func (c *Cluster) Pods(ctx context.Context, job client.ObjectKey) (*logsv1.JobPods, error) {
	return ask[logsv1.JobPods](ctx, c, logsv1.Path(job.Namespace, job.Name, logsv1.SubresourcePods))
}

// WorkerEvents asks the hub for the worker's events about a job.
func (c *Cluster) WorkerEvents(ctx context.Context, job client.ObjectKey) (*logsv1.JobEvents, error) {
	return ask[logsv1.JobEvents](ctx, c, logsv1.Path(job.Namespace, job.Name, logsv1.SubresourceEvents))
}

// ArchivedLogs asks the hub what the archive has of an attempt.
func (c *Cluster) ArchivedLogs(ctx context.Context, job client.ObjectKey, options logsv1.ArchiveOptions) (*logsv1.ArchivedLogs, error) {
	return askWith[logsv1.ArchivedLogs](ctx, c, logsv1.Path(job.Namespace, job.Name, logsv1.SubresourcePods), options.AddTo(url.Values{}))
}

// Log opens the log of one of a job's pods, or with an attempt the archive's.
func (c *Cluster) Log(ctx context.Context, job client.ObjectKey, options logsv1.LogOptions, archive logsv1.ArchiveOptions) (io.ReadCloser, error) {
	log, err := c.request(logsv1.Path(job.Namespace, job.Name, logsv1.SubresourceLog), archive.AddTo(options.Query())).Stream(ctx)
	return log, explain(err)
}

func (c *Cluster) request(path string, query url.Values) *rest.Request {
	request := c.raw.Get().AbsPath(path)
	for key := range query {
		request.Param(key, query.Get(key))
	}
	return request
}

func ask[T any](ctx context.Context, c *Cluster, path string) (*T, error) {
	return askWith[T](ctx, c, path, nil)
}

func askWith[T any](ctx context.Context, c *Cluster, path string, query url.Values) (*T, error) {
	return answerTo[T](ctx, c.request(path, query))
}

func answerTo[T any](ctx context.Context, request *rest.Request) (*T, error) {
	result := request.Do(ctx)
	// Only Error reads the Status in the body.
	if err := result.Error(); err != nil {
		return nil, explain(err)
	}
	body, _ := result.Raw()
	var answer T
	if err := json.Unmarshal(body, &answer); err != nil {
		return nil, fmt.Errorf("reading the hub's answer: %w", err)
	}
	return &answer, nil
}

// explain adds the next step to errors that come from the hub's API server, not from the logs API.
func explain(err error) error {
	switch {
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%w; ask for the role trainyard-view in this namespace", err)
	case !apierrors.IsUnexpectedServerError(err):
		return err
	case apierrors.IsNotFound(err):
		return fmt.Errorf("this cluster does not serve %s; point kubectl at a hub installed with logs.enabled=true", logsv1.GroupVersion.Group)
	}
	return fmt.Errorf("the hub's logs API does not answer: %w; check kubectl get apiservice %s.%s",
		err, logsv1.GroupVersion.Version, logsv1.GroupVersion.Group)
}
