// Package diagnosis says what an unsuspended JobSet is really doing, from its Jobs, pods and events.
package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/pods"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// ReportDelay is the longest that a progress report waits before it is in the job's status.
const ReportDelay = 3 * time.Second

// Evidence is a JobSet and what descends from it.
type Evidence struct {
	JobSet *jobset.JobSet
	Jobs   []batchv1.Job
	Pods   []corev1.Pod
	// Warnings are the Warning events of the JobSet, its Jobs and its pods.
	Warnings []corev1.Event
}

// Diagnose returns the state of a job whose JobSet should be running and has no result.
func Diagnose(job *trainerv1.TrainJob, e Evidence, stallTimeout time.Duration, alarm *lifecycle.Alarm) lifecycle.State {
	lingering := Lingering(e.Pods, alarm)
	e = e.currentRun()
	was := lifecycle.Current(job)
	// Between a pod's failure and the verdict on it, neither "running" nor "restarting" is known.
	if e.awaitsVerdict() && (was.Type == api.ConditionRunning || was.Type == api.ConditionPending) {
		if lingering != "" {
			return lifecycle.Pending(api.ReasonRestarting, lingering)
		}
		return was
	}
	for _, check := range []func() lifecycle.State{e.refusedJobs, e.refusedPods, e.stuckPod, e.rejectedPods, e.outlived} {
		if state := check(); state.Type != "" {
			return state
		}
	}
	if ready, pods := e.allReady(); ready {
		return e.running(job, pods, stallTimeout, alarm)
	}
	unready := e.unready(alarm)
	if state := e.restarting(job); state.Type != "" {
		if !slices.ContainsFunc(e.Pods, hasFailed) {
			state.Message = cmp.Or(unready, state.Message)
		}
		state.Message = cmp.Or(lingering, state.Message)
		return state
	}
	if steps := e.initializers(); len(steps) > 0 {
		return lifecycle.Pending(api.ReasonInitializing, "waiting for "+text.List(steps, 3)+" to finish")
	}
	if late := cmp.Or(lingering, unready); late != "" {
		return lifecycle.Pending(api.ReasonStarting, late)
	}
	return e.starting()
}

// currentRun drops what belongs to an earlier restart or is on its way out.
func (e Evidence) currentRun() Evidence {
	past := func(object *metav1.ObjectMeta) bool {
		return object.DeletionTimestamp != nil || pods.Restarts(object) < e.JobSet.Status.Restarts
	}
	e.Jobs = slices.DeleteFunc(slices.Clone(e.Jobs), func(job batchv1.Job) bool { return past(&job.ObjectMeta) })
	e.Pods = slices.DeleteFunc(slices.Clone(e.Pods), func(pod corev1.Pod) bool { return past(&pod.ObjectMeta) })
	slices.SortFunc(e.Jobs, func(a, b batchv1.Job) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(e.Pods, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	return e
}

// podCount is the pods of one Job by what they are doing.
type podCount struct {
	ready, live, succeeded, failed int
	// unjudged is true if the Job's controller has yet to look at a failed pod.
	unjudged bool
	newest   time.Time
}

func (e Evidence) count(job *batchv1.Job) podCount {
	var n podCount
	for i := range e.Pods {
		pod := &e.Pods[i]
		if !metav1.IsControlledBy(pod, job) {
			continue
		}
		if pod.CreationTimestamp.After(n.newest) {
			n.newest = pod.CreationTimestamp.Time
		}
		switch phaseOf(pod) {
		case corev1.PodSucceeded:
			n.succeeded++
		case corev1.PodFailed:
			n.failed++
			n.unjudged = n.unjudged || slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer)
		default:
			n.live++
			if c := pods.Condition(pod, corev1.PodReady); c != nil && c.Status == corev1.ConditionTrue {
				n.ready++
			}
		}
	}
	// Kubernetes may have removed pods that succeeded.
	n.succeeded = max(n.succeeded, int(job.Status.Succeeded))
	return n
}

// phaseOf foresees a pod's last phase, which a kubelet sets a moment after it has made the pod unready.
func phaseOf(pod *corev1.Pod) corev1.PodPhase {
	containers := pod.Status.ContainerStatuses
	switch {
	case pod.Status.Phase != corev1.PodRunning || len(containers) == 0 || slices.ContainsFunc(containers, func(c corev1.ContainerStatus) bool { return c.State.Terminated == nil }):
	case !slices.ContainsFunc(containers, func(c corev1.ContainerStatus) bool { return c.State.Terminated.ExitCode != 0 }):
		return corev1.PodSucceeded
	case pod.Spec.RestartPolicy == corev1.RestartPolicyNever:
		return corev1.PodFailed
	}
	return pod.Status.Phase
}

func (e Evidence) awaitsVerdict() bool {
	for i := range e.Jobs {
		job := &e.Jobs[i]
		// A pod failure policy may ignore a failure, and the Job then never counts it.
		n := e.count(job)
		uncounted := n.failed > int(job.Status.Failed) && (n.unjudged || job.Spec.PodFailurePolicy == nil)
		if uncounted || HasCondition(job, batchv1.JobFailureTarget, batchv1.JobFailed) {
			return true
		}
	}
	return false
}

func (e Evidence) allReady() (ready bool, pods int) {
	for _, replicated := range jobsets.Main(&e.JobSet.Spec) {
		readyJobs := 0
		for i := range e.Jobs {
			job := &e.Jobs[i]
			if job.Labels[jobset.ReplicatedJobNameKey] != replicated.Name {
				continue
			}
			if n := e.count(job); n.ready+n.succeeded >= jobsets.PodsPerJob(&job.Spec) || HasCondition(job, batchv1.JobSuccessCriteriaMet, batchv1.JobComplete) {
				readyJobs++
			}
		}
		if readyJobs < jobsets.Replicas(replicated) {
			return false, 0
		}
		pods += jobsets.Pods(replicated)
	}
	return true, pods
}

func (e Evidence) running(job *trainerv1.TrainJob, pods int, stallTimeout time.Duration, alarm *lifecycle.Alarm) lifecycle.State {
	quietSince := alarm.Now
	if c := meta.FindStatusCondition(job.Status.Conditions, api.ConditionRunning); c != nil {
		quietSince = c.LastTransitionTime.Time
	}
	// A report from before these processes existed says nothing about them.
	report := job.Status.Execution.LastReportTime
	reported := report != nil && !slices.ContainsFunc(e.Pods, func(pod corev1.Pod) bool { return startedAfter(&pod, report.Time) })
	// Later reports may still be on their way to the status.
	if reported && report.Add(ReportDelay).After(quietSince) {
		quietSince = report.Add(ReportDelay)
	}
	switch {
	case stallTimeout > 0 && alarm.Passed(quietSince.Add(stallTimeout)):
		return lifecycle.Running(api.ReasonStalled, fmt.Sprintf("the pods are ready, but no progress was reported for %s; check their logs", stallTimeout))
	case reported:
		return lifecycle.Running(api.ReasonTraining, "the trainer is reporting progress")
	}
	return lifecycle.Running(api.ReasonPodsReady, text.Count(pods, "pod")+" ready; no progress reported yet")
}

// startedAfter tells whether a running pod was made, or had a container restarted, after a time.
func startedAfter(pod *corev1.Pod, t time.Time) bool {
	restarted := func(c corev1.ContainerStatus) bool {
		return c.RestartCount > 0 && c.State.Running != nil && c.State.Running.StartedAt.After(t)
	}
	return pod.Status.Phase == corev1.PodRunning && (pod.CreationTimestamp.After(t) || slices.ContainsFunc(pod.Status.ContainerStatuses, restarted))
}

func (e Evidence) restarting(job *trainerv1.TrainJob) lifecycle.State {
	was, failure := lifecycle.Current(job), job.Status.Execution.LastFailure
	var message string
	switch restarts := e.JobSet.Status.Restarts; {
	case restarts > 0 && meta.IsStatusConditionTrue(e.JobSet.Status.Conditions, string(jobset.JobSetRestarting)):
		message = fmt.Sprintf("the JobSet is restarting (restart %d)", restarts)
	case slices.ContainsFunc(e.Pods, hasFailed):
		message = "restarting a pod that failed"
	case was.Is(api.ConditionPending, api.ReasonRestarting):
		return was
	case was.Type == api.ConditionRunning:
		return lifecycle.Pending(api.ReasonRestarting, "a pod was removed or is no longer ready; waiting for it to return")
	default:
		return lifecycle.State{}
	}
	if failure != nil {
		message += ": " + failure.Message
	}
	return lifecycle.Pending(api.ReasonRestarting, message)
}

func (e Evidence) initializers() (steps []string) {
	main := jobsets.Main(&e.JobSet.Spec)
	for i := range e.Jobs {
		name := e.Jobs[i].Labels[jobset.ReplicatedJobNameKey]
		isMain := slices.ContainsFunc(main, func(r *jobset.ReplicatedJob) bool { return r.Name == name })
		if !isMain && !HasCondition(&e.Jobs[i], batchv1.JobComplete) && !slices.Contains(steps, name) {
			steps = append(steps, name)
		}
	}
	for i := range e.Pods {
		if c := pods.Condition(&e.Pods[i], corev1.PodInitialized); c == nil || c.Status != corev1.ConditionFalse {
			continue
		}
		for _, container := range e.Pods[i].Status.InitContainerStatuses {
			if step := "init container " + container.Name; container.State.Running != nil && !slices.Contains(steps, step) {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

// HasCondition tells whether any of these conditions is true of a Job.
func HasCondition(job *batchv1.Job, types ...batchv1.JobConditionType) bool {
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Status == corev1.ConditionTrue && slices.Contains(types, c.Type)
	})
}
