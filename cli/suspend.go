package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/queueing"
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
	done, already := "resumed", "not suspended"
	if suspend {
		done, already = "suspended", "already suspended"
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		hub, key, err := s.job(args[0])
		if err != nil {
			return err
		}
		job, err := hub.Job(ctx, key)
		switch {
		case err != nil:
			return err
		case lifecycle.Finished(job):
			return fmt.Errorf("job %s is %s, and a result is final; submit a new job to run it again", job.Name, lifecycle.Current(job).Type)
		// A job that Kueue holds is not suspended for good, so that is no "already".
		case queuedHere(job) && (suspend || lifecycle.IsSuspended(job)):
			return kueueDecides(ctx, hub, job, suspend)
		case lifecycle.IsSuspended(job) == suspend:
			return format.result(s.Out, hub, job, fmt.Sprintf("Job %s is %s.", job.Name, already))
		}
		before := job.DeepCopy()
		job.Spec.Suspend = &suspend
		if err := hub.Patch(ctx, job, client.MergeFrom(before)); err != nil {
			return err
		}
		return format.result(s.Out, hub, job, fmt.Sprintf("Job %s is %s.", job.Name, done))
	}
	return command
}

// queuedHere tells whether a Kueue in the job's own cluster owns spec.suspend. The queue label
// alone does not show that: it may be meant for a worker's Kueue.
func queuedHere(job *trainerv1.TrainJob) bool {
	i := slices.IndexFunc(job.Spec.RuntimePatches, patches.IsKueue)
	if i < 0 {
		return false
	}
	// Kueue can also be set to manage jobs that name no queue.
	patch := job.Spec.RuntimePatches[i].TrainingRuntimeSpec
	admitted := patch != nil && patch.Template != nil && patch.Template.Spec != nil && len(patch.Template.Spec.ReplicatedJobs) > 0
	return queueing.Queue(job) != "" || admitted ||
		lifecycle.Current(job).Is(api.ConditionSuspended, api.ReasonWaitingForQuota)
}

// kueueDecides says how to get the same effect through the job's Workload.
func kueueDecides(ctx context.Context, hub *remote.Cluster, job *trainerv1.TrainJob, suspend bool) error {
	name := fmt.Sprintf("$(kubectl get workloads -n %s -l %s=%s -o name)", job.Namespace, kueueconstants.JobUIDLabel, job.UID)
	var workloads kueue.WorkloadList
	err := hub.List(ctx, &workloads, client.InNamespace(job.Namespace), client.MatchingLabels{kueueconstants.JobUIDLabel: string(job.UID)})
	if err == nil && len(workloads.Items) == 1 {
		name = "workload/" + workloads.Items[0].Name
	}
	advice := "Kueue resumes it once its queue has quota. If its Workload was deactivated, activate that:"
	if suspend {
		advice = "To pause it, deactivate its Workload:"
	}
	return fmt.Errorf("job %s is queued, so Kueue owns its spec.suspend and would undo the change\n%s\n"+
		`  kubectl patch -n %s %s --type merge -p '{"spec":{"active":%t}}'`, job.Name, advice, job.Namespace, name, !suspend)
}
