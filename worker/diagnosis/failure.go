package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/text"
)

const (
	// aftershock is how long after one pod's failure its peers' failures are taken for effects of it.
	aftershock = time.Minute
	maxFailure = 512
)

// FailureOf describes how a pod last failed, or returns nil.
func FailureOf(pod *corev1.Pod) *trainerv1.PodFailure {
	failure := &trainerv1.PodFailure{Restarts: restartsOf(&pod.ObjectMeta), Time: pod.CreationTimestamp}
	disruption := podCondition(pod, corev1.DisruptionTarget)
	switch name, exit := failedContainer(pod); {
	case disruption != nil && disruption.Status == corev1.ConditionTrue:
		failure.Time = disruption.LastTransitionTime
		failure.Message = fmt.Sprintf("pod %s was disrupted (%s): %s", pod.Name, disruption.Reason, disruption.Message)
	case exit != nil && !killedByDeletion(pod, exit):
		if !exit.FinishedAt.IsZero() {
			failure.Time = exit.FinishedAt
		}
		failure.Message = fmt.Sprintf("pod %s: container %s ended with exit code %d (%s)", pod.Name, name, exit.ExitCode, cmp.Or(exit.Reason, "Error"))
		if exit.Message != "" {
			failure.Message += ": " + exit.Message
		}
	case pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "":
		failure.Message = fmt.Sprintf("pod %s failed (%s): %s", pod.Name, pod.Status.Reason, pod.Status.Message)
	default:
		return nil
	}
	failure.Message = text.Line(failure.Message, maxFailure)
	return failure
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
	if pod.DeletionTimestamp == nil {
		return false
	}
	asked := pod.DeletionTimestamp.Add(-time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second)
	return exit.FinishedAt.IsZero() || !exit.FinishedAt.Time.Before(asked)
}

// hasFailed tells whether a pod has failed and not recovered.
func hasFailed(pod corev1.Pod) bool {
	ready := podCondition(&pod, corev1.PodReady)
	return FailureOf(&pod) != nil && (ready == nil || ready.Status != corev1.ConditionTrue)
}

// Cause picks the failure to report: the first of the latest burst, since one rank's crash soon
// takes the others with it. Known is the earlier pick, and may be nil.
func Cause(known *trainerv1.PodFailure, failures []trainerv1.PodFailure) *trainerv1.PodFailure {
	failures = slices.SortedFunc(slices.Values(failures), func(a, b trainerv1.PodFailure) int {
		return cmp.Or(cmp.Compare(a.Restarts, b.Restarts), a.Time.Compare(b.Time.Time), cmp.Compare(a.Message, b.Message))
	})
	for _, failure := range failures {
		if known == nil || failure.Restarts > known.Restarts || failure.Restarts == known.Restarts && failure.Time.Sub(known.Time.Time) > aftershock {
			known = &failure
		}
	}
	return known
}
