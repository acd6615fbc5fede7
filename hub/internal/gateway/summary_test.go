package gateway

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

func TestPodStatus(t *testing.T) {
	in := func(state corev1.ContainerState) []corev1.ContainerStatus {
		return []corev1.ContainerStatus{{State: state}}
	}
	waiting := func(reason string) []corev1.ContainerStatus {
		return in(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}})
	}
	killed := in(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "OOMKilled", ExitCode: 137}})
	for want, status := range map[string]corev1.PodStatus{
		"Running":          {Phase: corev1.PodRunning},
		"Completed":        {Phase: corev1.PodSucceeded},
		"Evicted":          {Phase: corev1.PodFailed, Reason: "Evicted", ContainerStatuses: killed},
		"OOMKilled":        {Phase: corev1.PodFailed, InitContainerStatuses: killed, ContainerStatuses: waiting("PodInitializing")},
		"ImagePullBackOff": {Phase: corev1.PodPending, ContainerStatuses: waiting("ImagePullBackOff")},
		"Unschedulable":    {Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: "Unschedulable"}}},
	} {
		NewWithT(t).Expect(summarizePod(&corev1.Pod{Status: status}).Status).To(Equal(want))
	}
}

func TestContainerInBackOffHasALog(t *testing.T) {
	crashing := pod("own", "")
	crashing.Annotations[defaultContainerAnnotation] = "sidecar"
	crashing.Spec.InitContainers = []corev1.Container{{Name: "setup"}}
	crashing.Status.ContainerStatuses = []corev1.ContainerStatus{{
		Name: "node", RestartCount: 2, LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{}},
	}}
	NewWithT(t).Expect(summarizeContainers(&crashing)).To(HaveExactElements(
		And(HaveField("Name", "sidecar"), HaveField("Started", false)),
		And(HaveField("Name", "node"), HaveField("Started", true), HaveField("Restarts", int32(2))),
		And(HaveField("Name", "setup"), HaveField("Init", true))))
}
