// Package pods answers the questions about a pod that hub, worker and CLI share.
package pods

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
)

// Ended tells whether a pod in this phase will never run again.
func Ended(phase corev1.PodPhase) bool {
	return phase == corev1.PodSucceeded || phase == corev1.PodFailed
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
