package describe

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
)

// TroubledFirst returns at most so many of the job's pods.
func (r *Report) TroubledFirst(limit int) []logsv1.Pod {
	return slices.SortedStableFunc(slices.Values(r.Pods), func(a, b logsv1.Pod) int { return cmp.Compare(health(a), health(b)) })[:min(limit, len(r.Pods))]
}

// health is lowest for the pods that most need a look.
func health(pod logsv1.Pod) int {
	switch {
	case pod.Phase == corev1.PodFailed:
		return 0
	case pod.Phase != corev1.PodSucceeded && pod.Status != string(corev1.PodRunning):
		return 1
	}
	return 2
}

// Restarts counts those of all a pod's containers.
func Restarts(pod logsv1.Pod) (restarts int) {
	for _, container := range pod.Containers {
		restarts += int(container.Restarts)
	}
	return restarts
}
