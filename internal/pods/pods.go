// Package pods answers the questions about a pod that hub, worker and CLI share.
package pods

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
)

// Ended tells whether a pod in this phase will never run again.
func Ended(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}

// MayHaveRun tells whether any container of the pod may have started. A kubelet that ends a pod
// gives even its waiting containers an exit code, but neither a start time nor an ID.
func MayHaveRun(pod *corev1.Pod) bool {
	started := func(c corev1.ContainerStatus) bool {
		ended := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
		return c.ContainerID != "" || c.RestartCount > 0 || c.State.Running != nil || ended != nil && (!ended.StartedAt.IsZero() || ended.ContainerID != "")
	}
	if phase := pod.Status.Phase; phase == corev1.PodRunning || phase == corev1.PodSucceeded || phase == corev1.PodUnknown {
		return true
	}
	// The control plane ends the pods of a node that has stopped saying what they do.
	abandoned := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.DisruptionTarget && (c.Reason == "DeletionByPodGC" || c.Reason == "DeletionByTaintManager")
	})
	return abandoned && pod.Spec.NodeName != "" || slices.ContainsFunc(pod.Status.InitContainerStatuses, started) || slices.ContainsFunc(pod.Status.ContainerStatuses, started)
}

// Rejected tells whether a node failed the pod, for a reason of its own, before it started a container.
func Rejected(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "" && pod.Spec.NodeName != "" && !MayHaveRun(pod)
}

// OfJobSet tells whether the pod belongs to the JobSet with this UID, which may be empty for none.
func OfJobSet(pod *corev1.Pod, uid types.UID) bool {
	return uid != "" && pod.Labels[jobset.JobSetUIDKey] == string(uid)
}

// EventTime returns when an event of either events API was last seen.
func EventTime(event *corev1.Event) time.Time {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	}
	return event.EventTime.Time
}
