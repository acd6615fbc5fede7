package control

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
)

var schedulingWords = map[yardv1.Scheduling]string{
	yardv1.SchedulingOpen:     "takes new jobs",
	yardv1.SchedulingCordoned: "is cordoned: it takes no new jobs, and keeps those it has",
	yardv1.SchedulingDraining: "is draining: it takes no new jobs until kubectl trainyard uncordon",
	yardv1.SchedulingDeleting: "is leaving the fleet, and takes no new jobs",
}

// Schedule opens, cordons or drains a cluster.
func Schedule(ctx context.Context, hub *remote.Cluster, cluster *yardv1.WorkerCluster, to yardv1.Scheduling) (string, error) {
	before := cluster.DeepCopy()
	switch to {
	case yardv1.SchedulingCordoned:
		cluster.Spec.Unschedulable = true
	case yardv1.SchedulingDraining:
		cluster.Spec.Drain = true
	default:
		cluster.Spec.Unschedulable, cluster.Spec.Drain = false, false
	}
	err := hub.Patch(ctx, cluster, client.MergeFrom(before))
	return fmt.Sprintf("Cluster %s %s.", cluster.Name, schedulingWords[cluster.Scheduling()]), err
}
