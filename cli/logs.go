package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trainyard-dev/trainyard/cli/internal/tail"
)

func newLogs(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "logs JOB",
		Short: "Print a job's logs, whichever cluster runs it",
		Long: `Print the log of a running or finished job: that of its launcher if it has one, and otherwise of node 0.

With -f, wait for a pending job and follow it, across restarts and moves, until it has finished.
With an archive, the job may be gone, and the log has every restart of that node within the attempt.`,
		Example: `  kubectl trainyard logs mnist -f
  kubectl trainyard logs mnist --node 3 --tail 50
  kubectl trainyard logs mnist --all
  kubectl trainyard logs mnist --attempt all`,
		Args:              arguments("JOB"),
		ValidArgsFunction: firstOnly(s.completeJobs),
	}
	var options tail.Options
	flags := command.Flags()
	flags.BoolVarP(&options.Follow, "follow", "f", false, "Wait for the log and stream it until the job has finished")
	flags.BoolVar(&options.All, "all", false, "Print every pod's log, each line after its pod's name")
	flags.StringVar(&options.Pod, "pod", "", "Print this pod's log, such as an initializer's")
	flags.StringVarP(&options.Container, "container", "c", "", "Print this container's log instead of the main one's")
	flags.BoolVarP(&options.Previous, "previous", "p", false, "Print the log from before the container's last restart")
	flags.BoolVar(&options.Timestamps, "timestamps", false, "Start each line with its time")
	node := flags.Int("node", 0, "Print the log of the trainer node with this rank")
	lines := flags.Int64("tail", -1, "Print only this many of the last lines; -1 is all")
	attempt := flags.String("attempt", "", "Print this attempt's log, or with all each one's, from the archive")
	addID(command, &options.ID)
	command.MarkFlagsMutuallyExclusive("follow", "attempt")
	command.MarkFlagsMutuallyExclusive("all", "node", "pod")
	command.MarkFlagsMutuallyExclusive("follow", "previous")

	command.RunE = func(command *cobra.Command, args []string) error {
		switch {
		case *node < 0:
			return usagef("--node must be 0 or more")
		case *lines < -1:
			return usagef("--tail must be 0 or more, or -1 for all lines")
		case *lines >= 0:
			options.TailLines = lines
		}
		if number, err := strconv.ParseUint(*attempt, 10, 31); strings.EqualFold(*attempt, "all") {
			options.Attempt = tail.AllAttempts
		} else if options.Attempt = int32(number); flags.Changed("attempt") && (err != nil || number == 0) {
			return usagef("--attempt must be a number from 1, as describe shows them, or all")
		}
		if flags.Changed("node") {
			options.Node = node
		}
		hub, key, err := s.job(args[0])
		if err != nil {
			return err
		}
		return (&tail.Printer{Hub: hub, Job: key, Options: options, Out: s.Out, Notes: s.ErrOut}).Run(command.Context())
	}
	return command
}
