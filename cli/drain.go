package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// drainPlan is what a drain does to a cluster's unfinished jobs.
type drainPlan struct {
	Cluster string    `json:"cluster"`
	Jobs    []jobFate `json:"jobs"`
	// Finished counts the jobs that only keep their logs and volumes there.
	Finished int `json:"finished"`
}

type jobFate struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	State     string `json:"state"`
	Moves     bool   `json:"moves"`
	Why       string `json:"why"`
	// To is the cluster that would take a job that moves. If none would now, Nowhere says why.
	To      string `json:"to,omitempty"`
	Nowhere string `json:"nowhere,omitempty"`

	job *trainerv1.TrainJob
}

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
		// Listed first, since the jobs that move are soon no longer there.
		var jobs trainerv1.TrainJobList
		if err := hub.List(ctx, &jobs, client.MatchingFields{"status.placement.cluster": cluster.Name}); err != nil {
			return fmt.Errorf("listing the cluster's jobs: %w", err)
		}
		plan, sentence := planDrain(cluster.Name, jobs.Items), "This was a dry run, and nothing was changed."
		if err := plan.findRoom(ctx, hub); err != nil {
			term.Say(s.ErrOut, "Cannot tell where the jobs would go: %v", err)
		}
		if !dryRun() {
			if err := patchCluster(ctx, hub, cluster, func(c *yardv1.WorkerCluster) { c.Spec.Drain = true }); err != nil {
				return err
			}
			sentence = schedulingSentence(cluster)
		}
		if format.structured() {
			return printValue(s.Out, format, plan)
		}
		_, err = fmt.Fprintln(s.Out, plan.String()+sentence)
		return err
	}
	return command
}

func planDrain(cluster string, jobs []trainerv1.TrainJob) drainPlan {
	plan := drainPlan{Cluster: cluster, Jobs: []jobFate{}}
	for i := range jobs {
		job := &jobs[i]
		fate := jobFate{job: job, Namespace: job.Namespace, Name: job.Name, State: cmp.Or(lifecycle.Current(job).Type, api.ConditionPending)}
		switch placement := job.Status.Placement; {
		case lifecycle.Finished(job):
			plan.Finished++
			continue
		case !lifecycle.MayMove(placement):
			fate.Why = "it has started, and may not be rescheduled"
		case placement.Started:
			fate.Moves, fate.Why = true, "it may be rescheduled, and restarts elsewhere"
		default:
			fate.Moves, fate.Why = true, "it has not started"
		}
		plan.Jobs = append(plan.Jobs, fate)
	}
	return plan
}

func (p drainPlan) String() string {
	out := "The cluster has no unfinished jobs.\n"
	if len(p.Jobs) > 0 {
		var table term.Table
		table.Row("NAMESPACE", "JOB", "STATE", "ACTION", "WHY")
		for _, job := range p.Jobs {
			action, why := "moves", job.Why
			switch {
			case !job.Moves:
				action = "stays"
			case job.Nowhere != "":
				action, why = "waits", why+", but has nowhere to go: "+job.Nowhere
			case job.To != "":
				why += "; " + job.To + " can take it"
			}
			table.Row(job.Namespace, job.Name, job.State, action, why)
		}
		out = table.String() + "\n"
	}
	if p.Finished > 0 {
		out += fmt.Sprintf("The logs and volumes of %s stay there.\n", text.Count(p.Finished, "finished job"))
	}
	return out
}
