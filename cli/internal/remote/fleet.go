package remote

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

// Queue asks the hub for the waiting jobs as a namespace sees them, or with "" for all.
func (c *Cluster) Queue(ctx context.Context, namespace string) (*logsv1.Queue, error) {
	return ask[logsv1.Queue](ctx, c, logsv1.FleetPath(namespace, logsv1.ResourceQueue))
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
		w := Worker{Object: &list.Items[i], NotReady: api.ReasonConnecting}
		switch ready := meta.FindStatusCondition(w.Object.Status.Conditions, api.ConditionReady); {
		case ready == nil:
		case ready.Status != metav1.ConditionTrue:
			w.NotReady = ready.Reason
		default:
			report, err := ask[yardv1.WorkerReport](ctx, c, logsv1.FleetPath("", logsv1.ResourceReports, w.Object.Name))
			if err != nil {
				return nil, fmt.Errorf("reading the room of %s: %w", w.Object.Name, err)
			}
			w.NotReady, w.Room = "", report.Status.Room
		}
		workers = append(workers, w)
	}
	return workers, nil
}
