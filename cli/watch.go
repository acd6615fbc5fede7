package cli

import (
	"context"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/board"
)

func newWatch(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "watch [JOB]...",
		Short: "Show live progress, time remaining and metrics",
		Long: `Show the progress of the jobs named, or of all jobs in the namespace. Off a terminal, print a line for each change.

With jobs named, exit once they have ended: with 0 if all are Complete, 3 if one failed, and 4 if one was deleted first.`,
		Example: `  kubectl trainyard watch
  kubectl apply -f mnist.yaml && kubectl trainyard watch mnist --timeout 2h
  kubectl trainyard watch --sweep lr-search --sort loss`,
		ValidArgsFunction: s.completeJobs,
	}
	format := addOutput(command)
	everywhere := command.Flags().BoolP("all-namespaces", "A", false, "Show the jobs of all namespaces")
	timeout := addTimeout(command, 0, "How long to watch")

	sweep := command.Flags().String("sweep", "", "Compare the jobs of this sweep side by side, until they have ended")
	sortBy := command.Flags().String("sort", "", "Order a sweep by this metric, lowest first, or with -NAME highest first")
	command.RunE = func(command *cobra.Command, args []string) error {
		if *sweep != "" && (*everywhere || len(args) > 0 || len(validation.IsValidLabelValue(*sweep)) > 0) || *sweep == "" && *sortBy != "" {
			return usagef("--sweep takes a sweep's name in place of jobs and --all-namespaces, and --sort needs it")
		}
		if *everywhere && len(args) > 0 {
			return usagef("a job is named within one namespace, so leave out --all-namespaces")
		}
		names := make([]string, len(args))
		for i, argument := range args {
			var err error
			if names[i], err = objectName("trainjob", argument); err != nil {
				return err
			}
		}
		hub, err := s.hub()
		if err != nil {
			return err
		}
		namespace, err := s.namespaceUnless(*everywhere)
		if err != nil {
			return err
		}
		display := board.DisplayFor(s.Out)
		if *sweep != "" {
			if names, err = hub.Sweep(command.Context(), namespace, *sweep); err != nil {
				return err
			}
			display = board.Comparison(s.Out, *sortBy)
		}
		if format.structured() {
			printer := format.printer(hub.Scheme())
			display = board.Objects(func(job *trainerv1.TrainJob) error { return printer.PrintObj(job.DeepCopy(), s.Out) })
		}
		return timeout.run(command.Context(), func(ctx context.Context) error { return board.Watch(ctx, hub, namespace, names, display) })
	}
	return command
}
