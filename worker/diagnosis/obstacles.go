package diagnosis

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	jobsetconstants "sigs.k8s.io/jobset/pkg/constants"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/pods"
	"github.com/trainyard-dev/trainyard/internal/resources"
)

var (
	// eventNoise differs between repeats of one event, and would rewrite the status each time.
	eventNoise = regexp.MustCompile(`\(combined from similar events\): |Error creating: (pods "[^"]*" is )?`)
	// invalidObject is how the API server words a schema violation, and no policy's denial.
	invalidObject = regexp.MustCompile(`(Job\.batch|PersistentVolumeClaim|Service) "[^"]*" is invalid: `)

	imagePullReasons = []string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "ImageInspectError", "RegistryUnavailable"}
	configReasons    = []string{"CreateContainerConfigError", "CreateContainerError", "RunContainerError"}
)

// refusedJobs finds that the JobSet's controller cannot create its Jobs, Service or claims.
func (e Evidence) refusedJobs() lifecycle.State {
	var newest time.Time
	wanted := 0
	for i := range e.JobSet.Spec.ReplicatedJobs {
		wanted += jobsets.Replicas(&e.JobSet.Spec.ReplicatedJobs[i])
	}
	if len(e.Jobs) >= wanted {
		return lifecycle.State{}
	}
	for i := range e.Jobs {
		if created := e.Jobs[i].CreationTimestamp.Time; created.After(newest) {
			newest = created
		}
	}
	message := e.warning(e.JobSet.UID, newest, jobsetconstants.JobCreationFailedReason,
		jobsetconstants.HeadlessServiceCreationFailedReason, jobsetconstants.PVCCreationFailedReason)
	switch {
	case message == "", strings.Contains(message, "already exists") && len(e.Jobs) > 0:
		return lifecycle.State{}
	case invalidObject.MatchString(message):
		return lifecycle.Failed(api.ReasonResourcesCreationFailed, message)
	}
	return lifecycle.Pending(api.ReasonResourcesCreationFailed, message+"; retrying")
}

// refusedPods finds pods that admission turned away, as Pod Security and quotas do.
func (e Evidence) refusedPods() lifecycle.State {
	for i := range e.Jobs {
		job := &e.Jobs[i]
		n := e.count(job)
		if n.live+n.succeeded >= jobsets.PodsPerJob(&job.Spec) || ptr.Deref(job.Spec.Suspend, false) || HasCondition(job, batchv1.JobComplete) {
			continue
		}
		// A Job's startTime is set anew on resume, and a refusal from before then is over.
		since := n.newest
		if started := job.Status.StartTime; started != nil && started.After(since) {
			since = started.Time
		}
		if message := e.warning(job.UID, since, "FailedCreate"); message != "" {
			return lifecycle.Pending(api.ReasonPodCreationFailed, fmt.Sprintf("the pods of Job %s are refused: %s", job.Name, message))
		}
	}
	return lifecycle.State{}
}

func (e Evidence) stuckPod() lifecycle.State {
	for i := range e.Pods {
		pod := &e.Pods[i]
		if pods.Ended(pod.Status.Phase) {
			continue
		}
		if c := pods.Condition(pod, corev1.PodScheduled); c != nil && c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable {
			if pod.Status.NominatedNodeName != "" {
				return lifecycle.Pending(api.ReasonStarting, fmt.Sprintf("pod %s waits for the pods that it preempted to stop", pod.Name))
			}
			return lifecycle.Pending(api.ReasonUnschedulable, fmt.Sprintf("pod %s cannot be scheduled: %s", pod.Name, c.Message))
		}
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			waiting := ptr.Deref(container.State.Waiting, corev1.ContainerStateWaiting{})
			detail := strings.TrimSuffix(waiting.Reason+": "+waiting.Message, ": ")
			switch {
			case slices.Contains(imagePullReasons, waiting.Reason):
				return lifecycle.Pending(api.ReasonImagePullFailed, fmt.Sprintf("pod %s cannot get the image %s: %s", pod.Name, container.Image, detail))
			case slices.Contains(configReasons, waiting.Reason):
				return lifecycle.Pending(api.ReasonContainerConfigError, fmt.Sprintf("pod %s cannot start container %s: %s", pod.Name, container.Name, detail))
			}
		}
	}
	return lifecycle.State{}
}

// rejectedPods finds that no pod is left but those that their nodes turned away.
func (e Evidence) rejectedPods() lifecycle.State {
	if len(e.Pods) == 0 || slices.ContainsFunc(e.Pods, func(pod corev1.Pod) bool { return !pods.Rejected(&pod) }) {
		return lifecycle.State{}
	}
	pod := &e.Pods[0]
	return lifecycle.Pending(api.ReasonPodRejected, fmt.Sprintf("node %s rejected pod %s (%s): %s", pod.Spec.NodeName, pod.Name, pod.Status.Reason, pod.Status.Message))
}

// BlocksPods tells whether a state is that of a job with a pod that cannot start.
func BlocksPods(state lifecycle.State) bool {
	return state.Type == api.ConditionPending && slices.Contains([]string{
		api.ReasonUnschedulable, api.ReasonPodCreationFailed, api.ReasonImagePullFailed, api.ReasonContainerConfigError,
	}, state.Reason)
}

// HeldGPUs counts the GPUs of the pods that are on nodes.
func HeldGPUs(all []corev1.Pod) (gpus int64) {
	for i := range all {
		if all[i].Spec.NodeName != "" && !pods.Ended(all[i].Status.Phase) {
			gpus += resources.GPUs(resources.OfPod(&all[i].Spec))
		}
	}
	return gpus
}

func (e Evidence) starting() lifecycle.State {
	for i := range e.Pods {
		pod := &e.Pods[i]
		if pod.Status.Phase != corev1.PodPending {
			continue
		}
		if c := pods.Condition(pod, corev1.PodScheduled); c != nil && c.Reason == corev1.PodReasonSchedulingGated {
			return lifecycle.Pending(api.ReasonStarting, fmt.Sprintf("pod %s waits for its scheduling gates to be lifted", pod.Name))
		}
		if message := e.warning(pod.UID, time.Time{}, "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox"); message != "" {
			return lifecycle.Pending(api.ReasonStarting, fmt.Sprintf("pod %s is not set up yet: %s", pod.Name, message))
		}
	}
	return lifecycle.Pending(api.ReasonStarting, lifecycle.StartingMessage)
}

// warning returns the message of an object's latest event with one of these reasons, if that is
// no older than since.
func (e Evidence) warning(about types.UID, since time.Time, reasons ...string) (message string) {
	for i := range e.Warnings {
		event := &e.Warnings[i]
		if event.InvolvedObject.UID != about || !slices.Contains(reasons, event.Reason) {
			continue
		}
		cleaned := eventNoise.ReplaceAllString(event.Message, "")
		if at := pods.EventTime(event); at.After(since) || at.Equal(since) && cleaned > message {
			message, since = cleaned, at
		}
	}
	return message
}
