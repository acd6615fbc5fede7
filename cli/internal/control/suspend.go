// Package control changes jobs and clusters, for the commands and the dashboard alike. Each change
// updates the object that it is given, and returns a sentence for the user.
package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

// Suspend stops a job's pods, or with false starts them again.
func Suspend(ctx context.Context, hub *remote.Cluster, job *trainerv1.TrainJob, suspend bool) (string, error) {
	done, already := "resumed", "not suspended"
	if suspend {
		done, already = "suspended", "already suspended"
	}
	before, sentence := job.DeepCopy(), fmt.Sprintf("Job %s is %s.", job.Name, done)
	switch {
	case lifecycle.Finished(job):
		return "", errFinished(job)
	case outOfQueue(job) && !suspend:
		delete(job.Annotations, api.AnnotationSuspend)
		sentence = fmt.Sprintf("Job %s is back in its queue, and starts once that has quota.", job.Name)
	case queuedHere(job) && suspend:
		metav1.SetMetaDataAnnotation(&job.ObjectMeta, api.AnnotationSuspend, "true")
	case queuedHere(job) && lifecycle.IsSuspended(job):
		return "", fmt.Errorf("job %s is for Kueue to resume: %s", job.Name, cmp.Or(lifecycle.Current(job).Message, "it waits in its queue"))
	case lifecycle.IsSuspended(job) == suspend:
		return fmt.Sprintf("Job %s is %s.", job.Name, already), nil
	default:
		job.Spec.Suspend = &suspend
	}
	return sentence, hub.Patch(ctx, job, client.MergeFrom(before))
}

// Suspended tells whether a job is stopped until a user resumes it.
func Suspended(job *trainerv1.TrainJob) bool {
	return outOfQueue(job) || lifecycle.IsSuspended(job) && !queuedHere(job)
}

func outOfQueue(job *trainerv1.TrainJob) bool {
	out, _ := settings.Bool(job.Annotations[api.AnnotationSuspend])
	return out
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
