package remote

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

// Queue asks the hub for the waiting jobs as a namespace sees them, or with "" for all.
func (c *Cluster) Queue(ctx context.Context, namespace string) (*logsv1.Queue, error) {
	return ask[logsv1.Queue](ctx, c, logsv1.FleetPath(namespace, logsv1.ResourceQueue))
}

// Placement asks the hub where this many jobs like this one would run now.
func (c *Cluster) Placement(ctx context.Context, job *trainerv1.TrainJob, count int) (*logsv1.Placement, error) {
	body, err := json.Marshal(job)
	if err != nil {
		return nil, err
	}
	return answerTo[logsv1.Placement](ctx, c.raw.Post().AbsPath(logsv1.FleetPath(job.Namespace, logsv1.ResourcePlacements)).Param("count", strconv.Itoa(count)).Body(body))
}

// WorkerClusters lists them whole for a user who may, and otherwise as the users of a namespace see them.
func (c *Cluster) WorkerClusters(ctx context.Context, namespace string) (*yardv1.WorkerClusterList, error) {
	var list yardv1.WorkerClusterList
	if err := c.List(ctx, &list); !apierrors.IsForbidden(err) {
		return &list, err
	}
	return ask[yardv1.WorkerClusterList](ctx, c, logsv1.FleetPath(namespace, logsv1.ResourceClusters))
}

// Worker is a cluster and its room now.
type Worker struct {
	Object *yardv1.WorkerCluster
	// NotReady is the reason why it is not Ready, if so. It then has no room.
	NotReady string
	Room     yardv1.Room
}

// Workers reads every cluster's report through the hub, which takes a role in the whole cluster.
func (c *Cluster) Workers(ctx context.Context) (workers []Worker, _ error) {
	var list yardv1.WorkerClusterList
	if err := c.List(ctx, &list); err != nil {
		return nil, err
	}
	for i := range list.Items {
		w := Worker{Object: &list.Items[i], NotReady: list.Items[i].NotReady()}
		if w.NotReady == "" {
			report, err := c.Report(ctx, w.Object.Name)
			if err != nil {
				return nil, fmt.Errorf("reading the room of %s: %w", w.Object.Name, err)
			}
			w.Room = report.Status.Room
		}
		workers = append(workers, w)
	}
	return workers, nil
}

// Report reads one cluster's through the hub.
func (c *Cluster) Report(ctx context.Context, cluster string) (*yardv1.WorkerReport, error) {
	return ask[yardv1.WorkerReport](ctx, c, logsv1.FleetPath("", logsv1.ResourceReports, cluster))
}

// Check has the hub check a cluster, or with "" itself.
func (c *Cluster) Check(ctx context.Context, cluster string) (*logsv1.Check, error) {
	return ask[logsv1.Check](ctx, c, logsv1.FleetPath("", logsv1.ResourceChecks, cluster))
}
