package cli

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/settings"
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
		if err != nil {
			return err
		}
		before, sentence := job.DeepCopy(), fmt.Sprintf("Job %s is %s.", job.Name, done)
		switch outOfQueue, _ := settings.Bool(job.Annotations[api.AnnotationSuspend]); {
		case lifecycle.Finished(job):
			return errFinished(job)
		case outOfQueue && !suspend:
			delete(job.Annotations, api.AnnotationSuspend)
			sentence = fmt.Sprintf("Job %s is back in its queue, and starts once that has quota.", job.Name)
		case queuedHere(job) && suspend:
			metav1.SetMetaDataAnnotation(&job.ObjectMeta, api.AnnotationSuspend, "true")
		case queuedHere(job) && lifecycle.IsSuspended(job):
			return fmt.Errorf("job %s is for Kueue to resume: %s", job.Name, cmp.Or(lifecycle.Current(job).Message, "it waits in its queue"))
		case lifecycle.IsSuspended(job) == suspend:
			return format.result(s.Out, hub, job, fmt.Sprintf("Job %s is %s.", job.Name, already))
		default:
			job.Spec.Suspend = &suspend
		}
		if err := hub.Patch(ctx, job, client.MergeFrom(before)); err != nil {
			return err
		}
		return format.result(s.Out, hub, job, sentence)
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

func errFinished(job *trainerv1.TrainJob) error {
	return fmt.Errorf("job %s is %s, and a result is final; submit a new job to run it again", job.Name, lifecycle.Current(job).Type)
}
