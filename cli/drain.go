package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/control"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/text"
)

func newDrain(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "drain CLUSTER",
		Short: "Cordon a cluster and move the jobs that may move",
		Long: `Cordon a cluster, and move the jobs that have not started or that have the annotation ` + api.AnnotationReschedule + `.
The others run to their end. The hub makes the moves after the command has returned.`,
		Args:              arguments("CLUSTER"),
		ValidArgsFunction: firstOnly(s.completeClusters),
	}
	format := addOutput(command)
	dryRun := addDryRun(command, "Only show what would move and what would stay")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		hub, cluster, err := s.cluster(ctx, args[0])
		if err != nil {
			return err
		}
		plan, err := control.PlanDrain(ctx, hub, cluster.Name)
		if err != nil {
			return err
		} else if plan.Unsure != nil {
			term.Say(s.ErrOut, "Cannot tell where the jobs would go: %v", plan.Unsure)
		}
		sentence := "This was a dry run, and nothing was changed."
		if !dryRun() {
			if sentence, err = control.Schedule(ctx, hub, cluster, yardv1.SchedulingDraining); err != nil {
				return err
			}
		}
		if format.structured() {
			return printValue(s.Out, format, plan)
		}
		_, err = fmt.Fprintln(s.Out, drainTable(plan)+sentence)
		return err
	}
	return command
}

func drainTable(p control.DrainPlan) string {
	out := "The cluster has no unfinished jobs.\n"
	if len(p.Jobs) > 0 {
		var table term.Table
		table.Row("NAMESPACE", "JOB", "STATE", "ACTION", "WHY")
		for _, job := range p.Jobs {
			table.Row(job.Namespace, job.Name, job.State, job.Action(), job.Because())
		}
		out = table.String() + "\n"
	}
	if p.Finished > 0 {
		out += fmt.Sprintf("The logs and volumes of %s stay there.\n", text.Count(p.Finished, "finished job"))
	}
	return out
}
