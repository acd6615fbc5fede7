package cli

import (
	"github.com/spf13/cobra"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/control"
)

func newCordon(s *session) *cobra.Command {
	return scheduling(s, &cobra.Command{Use: "cordon CLUSTER", Short: "Send a cluster no new jobs"}, yardv1.SchedulingCordoned)
}

func newUncordon(s *session) *cobra.Command {
	return scheduling(s, &cobra.Command{Use: "uncordon CLUSTER", Short: "End a cordon or a drain"}, yardv1.SchedulingOpen)
}

func scheduling(s *session, command *cobra.Command, to yardv1.Scheduling) *cobra.Command {
	command.Args, command.ValidArgsFunction = arguments("CLUSTER"), firstOnly(s.completeClusters)
	format := addOutput(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		hub, cluster, err := s.cluster(command.Context(), args[0])
		if err != nil {
			return err
		}
		sentence, err := control.Schedule(command.Context(), hub, cluster, to)
		if err != nil {
			return err
		}
		return format.result(s.Out, hub, cluster, sentence)
	}
	return command
}
