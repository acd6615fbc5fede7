package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/settings"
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
		ctx := command.Context()
		hub, key, err := s.job(args[0])
		if err != nil {
			return err
		}
		job, err := hub.Job(ctx, key)
		if err != nil {
			return err
		}
		before, sentence := job.DeepCopy(), fmt.Sprintf("Job %s is no longer asked to move.", job.Name)
		if delete(job.Annotations, api.AnnotationMove); !*cancel {
			if err := checkMove(ctx, hub, job, *to); err != nil {
				return err
			}
			metav1.SetMetaDataAnnotation(&job.ObjectMeta, api.AnnotationMove, settings.Move{CopyUID: job.Status.Placement.CopyUID, To: *to}.String())
			sentence = fmt.Sprintf("Job %s leaves %s once %s has room.", job.Name, job.Status.Placement.Cluster, cmp.Or(*to, "another cluster"))
			if lifecycle.Current(job).Type == api.ConditionSuspended {
				sentence += " It must be resumed first."
			}
		}
		if err := hub.Patch(ctx, job, client.MergeFrom(before)); err != nil {
			return err
		}
		return format.result(s.Out, hub, job, sentence)
	}
	return command
}

func checkMove(ctx context.Context, hub *remote.Cluster, job *trainerv1.TrainJob, to string) error {
	switch {
	case lifecycle.Finished(job):
		return errFinished(job)
	case !lifecycle.IsPlaced(job):
		return fmt.Errorf("the hub has not placed job %s on a cluster; choose where it may go with the annotation %s", job.Name, api.AnnotationClusterSelector)
	case to == "":
		return nil
	case to == job.Status.Placement.Cluster:
		return fmt.Errorf("job %s is on %s already; to restart it there, suspend and resume it", job.Name, to)
	}
	clusters, err := hub.WorkerClusters(ctx, job.Namespace)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(clusters.Items, func(c yardv1.WorkerCluster) bool { return c.Name == to })
	if i < 0 {
		return remote.NoSuchCluster(to)
	}
	// The hub also applies the runtime's selector, and says so in the job's state.
	if chosen, _ := settings.Of(job, nil); !chosen.Selector.Matches(clusters.Items[i].SelectorLabels()) {
		return fmt.Errorf("%s does not match the job's cluster selector %s; change the annotation %s first", to, chosen.Selector, api.AnnotationClusterSelector)
	}
	return nil
}
