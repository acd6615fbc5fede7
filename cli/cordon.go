package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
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

func newCordon(s *session) *cobra.Command {
	return scheduling(s, &cobra.Command{Use: "cordon CLUSTER", Short: "Send a cluster no new jobs"},
		func(cluster *yardv1.WorkerCluster) { cluster.Spec.Unschedulable = true })
}

func newUncordon(s *session) *cobra.Command {
	return scheduling(s, &cobra.Command{Use: "uncordon CLUSTER", Short: "End a cordon or a drain"},
		func(cluster *yardv1.WorkerCluster) { cluster.Spec.Unschedulable, cluster.Spec.Drain = false, false })
}

func scheduling(s *session, command *cobra.Command, change func(*yardv1.WorkerCluster)) *cobra.Command {
	command.Args, command.ValidArgsFunction = arguments("CLUSTER"), firstOnly(s.completeClusters)
	format := addOutput(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		hub, cluster, err := s.cluster(command.Context(), args[0])
		if err != nil {
			return err
		}
		if err := patchCluster(command.Context(), hub, cluster, change); err != nil {
			return err
		}
		return format.result(s.Out, hub, cluster, schedulingSentence(cluster))
	}
	return command
}

func schedulingSentence(cluster *yardv1.WorkerCluster) string {
	return fmt.Sprintf("Cluster %s %s.", cluster.Name, schedulingWords[cluster.Scheduling()])
}

func patchCluster(ctx context.Context, hub *remote.Cluster, cluster *yardv1.WorkerCluster, change func(*yardv1.WorkerCluster)) error {
	before := cluster.DeepCopy()
	change(cluster)
	return hub.Patch(ctx, cluster, client.MergeFrom(before))
}
