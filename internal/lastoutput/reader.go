// Package lastoutput adds the end of a container's log to its pod's failure.
package lastoutput

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/logstream"
	"github.com/trainyard-dev/trainyard/internal/podfailure"
)

const (
	outputTimeout = 3 * time.Second
	outputLines   = 200
	// maxSuspects bounds the logs that are compared, of pods that failed within suspectTime of the first.
	maxSuspects = 8
	suspectTime = 10 * time.Second
)

// Reader reads the logs of one job's pods.
type Reader struct {
	Client    corev1client.PodsGetter
	Namespace string
	Pods      []corev1.Pod
	// Hide leaves out all that the containers wrote.
	Hide bool
	// Redact, if set, cleans an error of another cluster's before it is logged.
	Redact func(string) string
}

// Hidden tells whether a copy was made by a hub that hides output.
func Hidden(jobCopy *trainerv1.TrainJob) bool {
	return jobCopy.Annotations[api.AnnotationHideOutput] != ""
}

// FirstToFail looks for the first error in the logs of pods that failed together. Their statuses
// give only whole seconds, and the rank that crashes often exits after those that it takes with it.
// Known is the failure in the job's status, and may be nil.
func (r Reader) FirstToFail(ctx context.Context, known *trainerv1.PodFailure, first trainerv1.PodFailure, failures []trainerv1.PodFailure) *trainerv1.PodFailure {
	// The stored failure has its output already, which is kept if the pod has gone since.
	suspects, stored := []trainerv1.PodFailure{first}, ptr.Equal(known, &first)
	if i := slices.IndexFunc(failures, func(f trainerv1.PodFailure) bool { return podfailure.Same(f, first) }); i >= 0 {
		suspects[0] = failures[i]
	} else if stored {
		return &first
	}
	for _, f := range failures {
		if len(suspects) < maxSuspects && f.Container != "" && f.Restarts == first.Restarts && f.Time.Sub(first.Time.Time).Abs() <= suspectTime &&
			!slices.ContainsFunc(suspects, func(s trainerv1.PodFailure) bool { return s.Pod == f.Pod }) {
			suspects = append(suspects, f)
		}
	}
	errorTimes := make([]time.Time, len(suspects))
	var reading sync.WaitGroup
	for i := range suspects {
		reading.Go(func() { suspects[i], errorTimes[i] = r.WithOutput(ctx, suspects[i]) })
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

// WithOutput reads the end of a failed container's log. If that fails, the failure goes without.
func (r Reader) WithOutput(ctx context.Context, failure trainerv1.PodFailure) (trainerv1.PodFailure, time.Time) {
	if r.Hide {
		failure.Output = ""
		return failure, time.Time{}
	}
	if failure.Container == "" || r.Client == nil {
		return podfailure.WithOutput(failure, nil)
	}
	options := &corev1.PodLogOptions{Container: failure.Container, Timestamps: true, TailLines: new(int64(outputLines))}
	if i := slices.IndexFunc(r.Pods, func(pod corev1.Pod) bool { return pod.Name == failure.Pod }); i >= 0 {
		options.Previous = slices.ContainsFunc(slices.Concat(r.Pods[i].Status.ContainerStatuses, r.Pods[i].Status.InitContainerStatuses), func(s corev1.ContainerStatus) bool {
			return s.Name == failure.Container && s.State.Running != nil
		})
	}
	ctx, cancel := context.WithTimeout(ctx, outputTimeout)
	defer cancel()
	var lines lastLines
	stream, err := r.Client.Pods(r.Namespace).GetLogs(failure.Pod, options).Stream(ctx)
	if err == nil {
		defer stream.Close()
		err = new(logstream.Cursor).Read(stream, &lines)
	}
	if err != nil {
		cause := err.Error()
		if r.Redact != nil {
			cause = r.Redact(cause)
		}
		log.FromContext(ctx).V(1).Info("Cannot read a failed container's log", "pod", failure.Pod, "cause", cause)
		lines = nil
	}
	return podfailure.WithOutput(failure, lines)
}

// lastLines keeps the end of a log, and of each line.
type lastLines []podfailure.Line

func (l *lastLines) Text(at time.Time, text []byte, first bool) error {
	if first || len(*l) == 0 {
		*l = append((*l)[max(0, len(*l)-outputLines+1):], podfailure.Line{Time: at})
	}
	line := &(*l)[len(*l)-1].Text
	*line += string(text)
	*line = (*line)[max(0, len(*line)-trainerv1.MaxOutput):]
	return nil
}

func (*lastLines) Gap(string) error { return nil }
