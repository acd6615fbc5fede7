package jobs

import (
	"context"
	"errors"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/lastoutput"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/podfailure"
	"github.com/trainyard-dev/trainyard/worker/diagnosis"
)

// explainFailure adds the pod that caused it to a JobSet's failure.
func (c *Controller) explainFailure(ctx context.Context, job *trainerv1.TrainJob, seen *observation, state lifecycle.State) lifecycle.State {
	if state.Type != api.ConditionFailed || seen.JobSet == nil || state != jobsets.Result(seen.JobSet) {
		return state
	}
	// The other caches may lag behind the JobSet's, and all this is written only once.
	var jobs batchv1.JobList
	var pods corev1.PodList
	execution := job.Status.Execution
	if err := errors.Join(c.liveChildren(ctx, seen.JobSet, &pods), c.liveChildren(ctx, seen.JobSet, &jobs)); err != nil {
		log.FromContext(ctx).Error(err, "Explaining the failure from cached pods alone")
		execution.NeverRan = false
	}
	*execution = withPods(*execution, diagnosis.Evidence{JobSet: seen.JobSet, Jobs: jobs.Items, Pods: pods.Items}, seen.podFacts)
	execution.Stuck = stuckFor(*execution, state, pods.Items)
	failures := seen.podFacts.failuresWith(pods.Items)
	if first := diagnosis.OrDeletion(podfailure.Cause(execution.LastFailure, failures), seen.podFacts.countedDeletions, jobs.Items); first != nil {
		execution.LastFailure = c.outputOf(job, pods.Items).FirstToFail(ctx, execution.LastFailure, *first, failures)
		state.Message = podfailure.Explain(execution.LastFailure, state.Message)
	}
	return state
}

func (c *Controller) outputOf(job *trainerv1.TrainJob, pods []corev1.Pod) lastoutput.Reader {
	return lastoutput.Reader{Client: c.logs, Namespace: job.Namespace, Pods: pods, Hide: c.HideOutput || lastoutput.Hidden(job)}
}
