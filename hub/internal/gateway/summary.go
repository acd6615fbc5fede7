package gateway

import (
	"cmp"
	"slices"
	"strconv"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/pods"
	"github.com/trainyard-dev/trainyard/internal/text"
)

const (
	defaultContainerAnnotation = "kubectl.kubernetes.io/default-container"
	// trainerContainer is Trainer's name for the container that trains.
	trainerContainer = "node"
)

// name bounds a short string from a worker.
func name[S ~string](s S) S { return S(text.Line(string(s), maxName)) }

func summarizePod(pod *corev1.Pod) logsv1.Pod {
	// A pod that lacks these is the only one of its kind, so 0 is right.
	replica, _ := strconv.Atoi(pod.Labels[jobset.JobIndexKey])
	index, _ := strconv.Atoi(pod.Annotations[batchv1.JobCompletionIndexAnnotation])
	status, message := podStatus(pod)
	return logsv1.Pod{
		Name: name(pod.Name), UID: name(pod.UID), Created: pod.CreationTimestamp,
		Step: name(pod.Labels[jobset.ReplicatedJobNameKey]), Replica: replica, Index: index,
		Node: name(pod.Spec.NodeName), Phase: name(pod.Status.Phase),
		Status: name(status), Message: text.Line(message, maxMessage),
		Containers: summarizeContainers(pod),
	}
}

// podStatus returns the most telling word for a pod's state, and the message that goes with it.
func podStatus(pod *corev1.Pod) (status, message string) {
	switch {
	case pod.Status.Phase == corev1.PodSucceeded:
		return "Completed", ""
	case pod.Status.Reason != "":
		return pod.Status.Reason, pod.Status.Message
	case pod.DeletionTimestamp != nil && pod.Status.Phase != corev1.PodFailed:
		return "Terminating", ""
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if ended := container.State.Terminated; ended != nil && ended.ExitCode != 0 {
			return cmp.Or(ended.Reason, "Error"), "exit code " + strconv.Itoa(int(ended.ExitCode))
		}
		if waiting := container.State.Waiting; waiting != nil && waiting.Reason != "" {
			return waiting.Reason, waiting.Message
		}
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse && condition.Reason != "" {
			return condition.Reason, condition.Message
		}
	}
	return string(pod.Status.Phase), ""
}

// summarizeContainers puts the default container first, and the init containers last.
func summarizeContainers(pod *corev1.Pod) []logsv1.Container {
	var containers []logsv1.Container
	main := slices.Clone(pod.Spec.Containers)
	preferred := cmp.Or(pod.Annotations[defaultContainerAnnotation], trainerContainer)
	if i := slices.IndexFunc(main, func(c corev1.Container) bool { return c.Name == preferred }); i > 0 {
		main[0], main[i] = main[i], main[0]
	}
	statuses := slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses)
	for i, spec := range slices.Concat(main, pod.Spec.InitContainers) {
		if i == logsv1.MaxContainers {
			break
		}
		var status corev1.ContainerStatus
		if at := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == spec.Name }); at >= 0 {
			status = statuses[at]
		}
		container := logsv1.Container{
			Name: name(spec.Name), Init: i >= len(main), Ready: status.Ready, Restarts: status.RestartCount,
			Started: status.State.Running != nil || status.State.Terminated != nil || status.LastTerminationState.Terminated != nil,
		}
		if ended := status.State.Terminated; ended != nil {
			container.ExitCode = new(ended.ExitCode)
		}
		containers = append(containers, container)
	}
	return containers
}

func summarizeVolume(claim *corev1.PersistentVolumeClaim) logsv1.Volume {
	size, bound := claim.Status.Capacity[corev1.ResourceStorage]
	if !bound {
		size = claim.Spec.Resources.Requests[corev1.ResourceStorage]
	}
	return logsv1.Volume{
		Claim: name(claim.Name), UID: name(claim.UID), Phase: name(claim.Status.Phase),
		Size: name(size.String()), StorageClass: name(ptr.Deref(claim.Spec.StorageClassName, "")),
	}
}

// summarizeEvent reads both the old fields of an event and those that events.k8s.io writes.
func summarizeEvent(event *corev1.Event) logsv1.Event {
	summary := logsv1.Event{
		Time:  metav1.NewTime(cmp.Or(pods.EventTime(event), event.CreationTimestamp.Time)),
		Count: max(event.Count, 1), Type: name(event.Type), Reason: name(event.Reason),
		Object: name(event.InvolvedObject.Kind + "/" + event.InvolvedObject.Name), Message: text.Line(event.Message, maxMessage),
	}
	if event.Series != nil {
		summary.Count = event.Series.Count
	}
	return summary
}
