package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/trainyard-dev/trainyard/cli/internal/describe"
)

func newDescribe(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:               "describe JOB",
		Short:             "Say what a job is doing and why, with its pods, events, deadline and TTL",
		Args:              arguments("JOB"),
		ValidArgsFunction: firstOnly(s.completeJobs),
	}
	format := addOutput(command, formatWide)
	var id string
	addID(command, &id)
	command.RunE = func(command *cobra.Command, args []string) error {
		hub, key, err := s.job(args[0])
		if err != nil {
			return err
		}
		report, err := describe.Gather(command.Context(), hub, key, id, time.Now())
		if err != nil {
			return err
		}
		if format.structured() {
			return printValue(s.Out, format, report)
		}
		return report.Print(s.Out, format.value == formatWide, time.Now())
	}
	return command
}
