// Package pods answers the questions about a pod that hub, worker and CLI share.
package pods

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	jobsetconstants "sigs.k8s.io/jobset/pkg/constants"
)

// Ended tells whether a pod in this phase will never run again.
func Ended(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
}

// Started tells whether a container has ever started. A kubelet that ends a pod gives even its
// waiting containers an exit code, but neither a start time nor an ID.
func Started(c corev1.ContainerStatus) bool {
	ended := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
	return c.ContainerID != "" || c.RestartCount > 0 || c.State.Running != nil || ended != nil && (!ended.StartedAt.IsZero() || ended.ContainerID != "")
}

// MayHaveRun tells whether any container of the pod may have started.
func MayHaveRun(pod *corev1.Pod) bool {
	if phase := pod.Status.Phase; phase == corev1.PodRunning || phase == corev1.PodSucceeded || phase == corev1.PodUnknown {
		return true
	}
	// The control plane ends the pods of a node that has stopped saying what they do.
	abandoned := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.DisruptionTarget && (c.Reason == "DeletionByPodGC" || c.Reason == "DeletionByTaintManager")
	})
	return abandoned && pod.Spec.NodeName != "" || slices.ContainsFunc(pod.Status.InitContainerStatuses, Started) || slices.ContainsFunc(pod.Status.ContainerStatuses, Started)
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

// Rank returns the pod's index within its Job, or 0 for the only one.
func Rank(pod *corev1.Pod) int32 {
	rank, _ := strconv.ParseInt(pod.Labels[batchv1.JobCompletionIndexAnnotation], 10, 32)
	return int32(rank)
}

// ScheduledAt returns when a pod that has a node was given it.
func ScheduledAt(pod *corev1.Pod) time.Time {
	if c := Condition(pod, corev1.PodScheduled); c != nil && c.Status == corev1.ConditionTrue && !c.LastTransitionTime.IsZero() {
		return c.LastTransitionTime.Time
	}
	return pod.CreationTimestamp.Time
}

// EndedAt returns when the last container of a pod ended, or zero if its status does not say.
func EndedAt(pod *corev1.Pod) (at time.Time) {
	if Ended(pod.Status.Phase) && !MayHaveRun(pod) && pod.DeletionTimestamp == nil {
		return ScheduledAt(pod)
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if c.State.Running != nil || !Ended(pod.Status.Phase) {
			return time.Time{}
		}
		if ended := c.State.Terminated; ended != nil && ended.FinishedAt.After(at) {
			at = ended.FinishedAt.Time
		}
	}
	return at
}

// Restarts returns how often the JobSet had restarted when it made this Job or pod.
func Restarts(object *metav1.ObjectMeta) int32 {
	restarts, _ := strconv.ParseInt(object.Labels[jobsetconstants.RestartsKey], 10, 32)
	return int32(restarts)
}

// Condition returns the pod's condition of a type, or nil.
func Condition(pod *corev1.Pod, conditionType corev1.PodConditionType) *corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == conditionType }); i >= 0 {
		return &pod.Status.Conditions[i]
	}
	return nil
}
