package cli

import (
	"context"

	"github.com/spf13/cobra"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/control"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
)

func newMove(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "move JOB",
		Short: "Restart a job on another cluster",
		Long: `Restart a job on another cluster, once one has room for it. Until then the job carries on.
Its pods stop before any start elsewhere. Its logs, and the volumes that were made for it, are deleted with them.`,
		Args:              arguments("JOB"),
		ValidArgsFunction: firstOnly(s.completeJobs),
	}
	format := addOutput(command)
	to := command.Flags().String("to", "", "The cluster to go to; by default the best other one")
	cancel := command.Flags().Bool("cancel", false, "Take back a move that has not begun, or its --to")
	command.MarkFlagsMutuallyExclusive("to", "cancel")
	completeFlag(command, "to", s.completeClusters)
	command.RunE = func(command *cobra.Command, args []string) error {
		return s.changeJob(command.Context(), args[0], format, func(ctx context.Context, hub *remote.Cluster, job *trainerv1.TrainJob) (string, error) {
			if *cancel {
				return control.CancelMove(ctx, hub, job)
			}
			return control.Move(ctx, hub, job, *to)
		})
	}
	return command
}
