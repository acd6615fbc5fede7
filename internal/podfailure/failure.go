// Package podfailure describes how a pod failed, and picks the failure that made a job fail.
package podfailure

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/pods"
	"github.com/trainyard-dev/trainyard/internal/text"
)

const (
	// Aftershock is how long after one pod's failure its peers' failures are taken for effects of it.
	Aftershock = time.Minute
	// MaxMessage bounds what is said of one pod.
	MaxMessage = 512
)

// Of describes how a pod last failed, or returns nil. Its output is the termination message.
func Of(pod *corev1.Pod) *trainerv1.PodFailure {
	failure, who := newFailure(pod)
	disruption := pods.Condition(pod, corev1.DisruptionTarget)
	switch name, exit := failedContainer(pod); {
	case disruption != nil && disruption.Status == corev1.ConditionTrue:
		failure.Time = disruption.LastTransitionTime
		failure.Message = fmt.Sprintf("%s was disrupted (%s): %s", who, disruption.Reason, disruption.Message)
	case exit != nil && !killedByDeletion(pod, exit):
		if !exit.FinishedAt.IsZero() {
			failure.Time = exit.FinishedAt
		}
		failure.Container, failure.ExitCode, failure.Output = name, exit.ExitCode, exit.Message
		failure.Message = fmt.Sprintf("%s: container %s ended with exit code %d (%s)", who, name, exit.ExitCode, cmp.Or(exit.Reason, "Error"))
		// A kubelet that ends a pod, as for its use of a disk, says why only there.
		if pod.Status.Reason != "" {
			failure.Message += fmt.Sprintf(" as the pod failed (%s): %s", pod.Status.Reason, pod.Status.Message)
		}
	case pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "":
		failure.Message = fmt.Sprintf("%s failed (%s): %s", who, pod.Status.Reason, pod.Status.Message)
	default:
		return nil
	}
	failure.Message = text.Line(failure.Message, MaxMessage)
	return failure
}

func newFailure(pod *corev1.Pod) (failure *trainerv1.PodFailure, who string) {
	failure = &trainerv1.PodFailure{Restarts: pods.Restarts(&pod.ObjectMeta), Time: pod.CreationTimestamp, Pod: pod.Name, Rank: pods.Rank(pod), Node: pod.Spec.NodeName}
	if who = "pod " + pod.Name; failure.Node != "" {
		who += fmt.Sprintf(" (rank %d, on node %s)", failure.Rank, failure.Node)
	}
	return failure, who
}

// DeletionOf describes a pod that was deleted as it ran, or returns nil. That alone is no failure,
// as a suspension and a restart delete pods too.
func DeletionOf(pod *corev1.Pod) *trainerv1.PodFailure {
	if pod.DeletionTimestamp == nil || pods.Ended(pod.Status.Phase) {
		return nil
	}
	failure, who := newFailure(pod)
	failure.Time, failure.Message = metav1.NewTime(deletedAt(pod)), who+" was deleted"
	return failure
}

func deletedAt(pod *corev1.Pod) time.Time {
	return pod.DeletionTimestamp.Add(-time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second)
}

func failedContainer(pod *corev1.Pod) (string, *corev1.ContainerStateTerminated) {
	// Main containers first: a sidecar among the init containers is killed when they end.
	for _, container := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		exit := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
		if exit != nil && exit.ExitCode != 0 && pod.Status.Phase != corev1.PodSucceeded {
			return container.Name, exit
		}
	}
	return "", nil
}

func killedByDeletion(pod *corev1.Pod, exit *corev1.ContainerStateTerminated) bool {
	return pod.DeletionTimestamp != nil && (exit.FinishedAt.IsZero() || !exit.FinishedAt.Time.Before(deletedAt(pod)))
}

// Explain puts a failure, which may be nil, before the message of the result that it caused.
func Explain(failure *trainerv1.PodFailure, result string) string {
	if failure == nil {
		return result
	}
	return failure.Message + "; " + result
}

// Same tells whether two descriptions are of one failure.
func Same(a, b trainerv1.PodFailure) bool {
	return a.Pod == b.Pod && a.Restarts == b.Restarts && a.Time.Equal(&b.Time)
}

// Cause picks the failure to report: the first of the latest burst, since one rank's crash soon
// takes the others with it. Known is the earlier pick, and may be nil. Within a second it comes
// first, and then the others in the order given.
func Cause(known *trainerv1.PodFailure, failures []trainerv1.PodFailure) (cause *trainerv1.PodFailure) {
	if failures = slices.Clone(failures); known != nil {
		failures = slices.Insert(failures, 0, *known)
	}
	slices.SortStableFunc(failures, func(a, b trainerv1.PodFailure) int {
		return cmp.Or(cmp.Compare(a.Restarts, b.Restarts), a.Time.Compare(b.Time.Time))
	})
	for _, failure := range failures {
		if cause == nil || failure.Restarts > cause.Restarts || failure.Time.Sub(cause.Time.Time) > Aftershock {
			cause = &failure
		}
	}
	return cause
}
