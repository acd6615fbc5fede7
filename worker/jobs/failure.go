package jobs

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/logstream"
	"github.com/trainyard-dev/trainyard/worker/diagnosis"
)

const (
	outputTimeout = 3 * time.Second
	outputLines   = 200
	// maxSuspects bounds the logs that are compared, of pods that failed within suspectTime of the first.
	maxSuspects = 8
	suspectTime = 10 * time.Second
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
	if first := diagnosis.OrDeletion(diagnosis.Cause(execution.LastFailure, failures), seen.podFacts.deletions, jobs.Items); first != nil {
		execution.LastFailure = c.firstToFail(ctx, job, *first, failures, pods.Items)
		state.Message = execution.LastFailure.Message + "; " + state.Message
	}
	return state
}

// firstToFail looks for the first error in the logs of pods that failed together. Their statuses
// give only whole seconds, and the rank that crashes often exits after those that it takes with it.
func (c *Controller) firstToFail(ctx context.Context, job *trainerv1.TrainJob, first trainerv1.PodFailure, failures []trainerv1.PodFailure, pods []corev1.Pod) *trainerv1.PodFailure {
	// The stored failure has its output already, which is kept if the pod has gone since.
	suspects, stored := []trainerv1.PodFailure{first}, ptr.Equal(job.Status.Execution.LastFailure, &first)
	if i := slices.IndexFunc(failures, func(f trainerv1.PodFailure) bool { return diagnosis.Same(f, first) }); i >= 0 {
		suspects[0] = failures[i]
	} else if stored {
		return &first
	}
	for _, f := range failures {
		if len(suspects) < maxSuspects && f.Container != "" && f.Restarts == first.Restarts && f.Time.Sub(first.Time.Time).Abs() <= suspectTime &&
			!slices.ContainsFunc(suspects, func(known trainerv1.PodFailure) bool { return known.Pod == f.Pod }) {
			suspects = append(suspects, f)
		}
	}
	errorTimes := make([]time.Time, len(suspects))
	var reading sync.WaitGroup
	for i := range suspects {
		reading.Go(func() { suspects[i], errorTimes[i] = c.withOutput(ctx, job, suspects[i], pods) })
	}
	reading.Wait()
	best := 0
	for i, at := range errorTimes {
		// One that was killed wrote no error, and is not outdone by those that then did.
		if !at.IsZero() && at.Before(errorTimes[best]) {
			best = i
		}
	}
	if best == 0 && stored && len(first.Output) > len(suspects[0].Output) {
		return &first
	}
	return &suspects[best]
}

func (c *Controller) hidesOutput(job *trainerv1.TrainJob) bool {
	return c.HideOutput || job.Annotations[api.AnnotationHideOutput] != ""
}

// withOutput reads the end of a failed container's log. If that fails, the failure goes without.
func (c *Controller) withOutput(ctx context.Context, job *trainerv1.TrainJob, failure trainerv1.PodFailure, pods []corev1.Pod) (trainerv1.PodFailure, time.Time) {
	if c.hidesOutput(job) {
		failure.Output = ""
		return failure, time.Time{}
	}
	if failure.Container == "" || c.logs == nil {
		return diagnosis.WithOutput(failure, nil)
	}
	options := &corev1.PodLogOptions{Container: failure.Container, Timestamps: true, TailLines: new(int64(outputLines))}
	if i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Name == failure.Pod }); i >= 0 {
		options.Previous = slices.ContainsFunc(slices.Concat(pods[i].Status.ContainerStatuses, pods[i].Status.InitContainerStatuses), func(s corev1.ContainerStatus) bool {
			return s.Name == failure.Container && s.State.Running != nil
		})
	}
	ctx, cancel := context.WithTimeout(ctx, outputTimeout)
	defer cancel()
	var lines lastLines
	stream, err := c.logs.Pods(job.Namespace).GetLogs(failure.Pod, options).Stream(ctx)
	if err == nil {
		defer stream.Close()
		err = new(logstream.Cursor).Read(stream, &lines)
	}
	if err != nil {
		log.FromContext(ctx).V(1).Info("Cannot read a failed container's log", "pod", failure.Pod, "cause", err.Error())
		lines = nil
	}
	return diagnosis.WithOutput(failure, lines)
}

// lastLines keeps the end of a log, and of each line.
type lastLines []diagnosis.Line

func (l *lastLines) Text(at time.Time, text []byte, first bool) error {
	if first || len(*l) == 0 {
		*l = append((*l)[max(0, len(*l)-outputLines+1):], diagnosis.Line{Time: at})
	}
	line := &(*l)[len(*l)-1].Text
	*line += string(text)
	*line = (*line)[max(0, len(*line)-trainerv1.MaxOutput):]
	return nil
}

func (*lastLines) Gap(string) error { return nil }
