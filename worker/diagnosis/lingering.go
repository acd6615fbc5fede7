package diagnosis

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubeflow/trainer/v2/pkg/constants"
	corev1 "k8s.io/api/core/v1"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/podfailure"
	"github.com/trainyard-dev/trainyard/internal/pods"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// patience is how long a pod may be late, to get ready or to go, before it is named.
const patience = 20 * time.Second

// Lingering names a pod that was deleted and refuses to go, or is empty.
func Lingering(all []corev1.Pod, alarm *lifecycle.Alarm) string {
	var late *corev1.Pod
	for i := range all {
		if pod := &all[i]; pod.DeletionTimestamp != nil && alarm.Passed(pod.DeletionTimestamp.Add(patience)) && (late == nil || pod.Name < late.Name) {
			late = pod
		}
	}
	switch {
	case late == nil:
		return ""
	case pods.Ended(late.Status.Phase) && len(late.Finalizers) > 0:
		return text.Line(fmt.Sprintf("pod %s has stopped, but is kept by the finalizer %s", late.Name, strings.Join(late.Finalizers, ", ")), podfailure.MaxMessage)
	}
	return fmt.Sprintf("pod %s is still on node %s after its grace period; if that node is lost, an administrator must delete the node", late.Name, late.Spec.NodeName)
}

// outlived finds a pod whose trainer has ended for good, and that other containers keep on its node.
func (e Evidence) outlived() lifecycle.State {
	for i := range e.Pods {
		pod := &e.Pods[i]
		var exit *corev1.ContainerStateTerminated
		var others []string
		for _, container := range pod.Status.ContainerStatuses {
			if container.Name == constants.Node {
				exit = container.State.Terminated
			} else if container.State.Running != nil {
				others = append(others, container.Name)
			}
		}
		if exit != nil && len(others) > 0 && !pods.Ended(pod.Status.Phase) && (exit.ExitCode == 0 || pod.Spec.RestartPolicy == corev1.RestartPolicyNever) {
			return lifecycle.Running(api.ReasonSidecarRunning, fmt.Sprintf(
				"the trainer of pod %s ended with exit code %d, but %s outlives it and keeps the node; delete the job, and make such a container an init container with restartPolicy: Always",
				pod.Name, exit.ExitCode, text.List(others, 3)))
		}
	}
	return lifecycle.State{}
}

// unready names a pod that runs and is not ready, or is empty.
func (e Evidence) unready(alarm *lifecycle.Alarm) string {
	for i := range e.Pods {
		pod := &e.Pods[i]
		ready := pods.Condition(pod, corev1.PodReady)
		if pod.Status.Phase != corev1.PodRunning || ready == nil || ready.Status == corev1.ConditionTrue || !alarm.Passed(ready.LastTransitionTime.Add(patience)) {
			continue
		}
		if j := slices.IndexFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return !c.Ready }); j >= 0 {
			return fmt.Sprintf("container %s of pod %s is not ready; check its probes and its log", pod.Status.ContainerStatuses[j].Name, pod.Name)
		}
		if ready.Reason == "ReadinessGatesNotReady" {
			return fmt.Sprintf("pod %s waits for its readiness gates", pod.Name)
		}
		return fmt.Sprintf("node %s has stopped reporting on pod %s; Kubernetes replaces the pod unless the node returns", pod.Spec.NodeName, pod.Name)
	}
	return ""
}
