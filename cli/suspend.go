package cli

import (
	"context"

	"github.com/spf13/cobra"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/control"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
)

func newSuspend(s *session) *cobra.Command {
	return suspension(s, true, &cobra.Command{
		Use:   "suspend JOB",
		Short: "Stop a job's pods, keeping its cluster and volumes",
	})
}

func newResume(s *session) *cobra.Command {
	return suspension(s, false, &cobra.Command{
		Use:   "resume JOB",
		Short: "Start a suspended job again, with a fresh deadline",
	})
}

func suspension(s *session, suspend bool, command *cobra.Command) *cobra.Command {
	command.Args, command.ValidArgsFunction = arguments("JOB"), firstOnly(s.completeJobs)
	format := addOutput(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		return s.changeJob(command.Context(), args[0], format, func(ctx context.Context, hub *remote.Cluster, job *trainerv1.TrainJob) (string, error) {
			return control.Suspend(ctx, hub, job, suspend)
		})
	}
	return command
}
