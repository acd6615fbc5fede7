package jobs

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/pods"
	"github.com/trainyard-dev/trainyard/worker/diagnosis"
)

// nextExecution adds the facts that would be lost with the pods.
func nextExecution(job *trainerv1.TrainJob, seen *observation) *trainerv1.Execution {
	execution := lifecycle.ExecutionOf(job)
	execution.Fenced = execution.Fenced || seen.hubSilent
	execution.FenceArmed = seen.marks.FenceAfter > 0
	if !lifecycle.HadJobSet(job) && seen.marks.Hub != "" {
		execution.NeverRan = true
	}
	if execution.StoppedFor != seen.marks.Hold {
		execution.StoppedFor = ""
	}
	if seen.JobSet != nil {
		execution.JobSetUID = seen.JobSet.UID
		execution = withPods(execution, seen.Evidence, seen.podFacts)
		execution.LastFailure = cmp.Or(seen.newFailure, execution.LastFailure)
	}
	return &execution
}

// withPods adds what the pods show now, and have shown before.
func withPods(execution trainerv1.Execution, e diagnosis.Evidence, facts podFacts) trainerv1.Execution {
	for i := range e.Pods {
		facts = facts.with(&e.Pods[i])
	}
	execution.Scheduled = execution.Scheduled || facts.scheduled || everScheduled(e)
	if execution.NeverRan = execution.NeverRan && !mayHaveRun(e, facts); !execution.NeverRan {
		execution.Stuck = ""
	}
	return execution
}

// mayHaveRun takes every failure and restart for a run, unless a rejected pod was seen to account for it.
func mayHaveRun(e diagnosis.Evidence, facts podFacts) bool {
	for i := range e.Jobs {
		if job := &e.Jobs[i]; job.Status.Succeeded+ptr.Deref(job.Status.Ready, 0) > 0 || int(job.Status.Failed) > facts.failedUnstarted(job.UID) {
			return true
		}
	}
	return facts.ran || int(e.JobSet.Status.Restarts) > facts.restartsWithRejections()
}

// rejections tells whether a node has rejected one of the pods, and whether another might still start.
func rejections(all []corev1.Pod) (rejected, starting bool) {
	for i := range all {
		rejected = rejected || pods.Rejected(&all[i])
		starting = starting || all[i].Spec.NodeName != "" && !pods.Ended(all[i].Status.Phase)
	}
	return rejected, starting
}

// proofTime is how long a failure waits for the pods beside a rejected one to end.
const proofTime = time.Minute

// awaitsProof tells whether a failed job may yet turn out never to have run.
func awaitsProof(execution *trainerv1.Execution, e diagnosis.Evidence, alarm *lifecycle.Alarm) bool {
	failed := meta.FindStatusCondition(e.JobSet.Status.Conditions, string(jobset.JobSetFailed))
	rejected, starting := rejections(e.Pods)
	return execution.NeverRan && failed != nil && rejected && starting && !alarm.Passed(failed.LastTransitionTime.Add(proofTime))
}

// stuckFor returns why a job that has been given nodes, but has never run, cannot start.
func stuckFor(execution trainerv1.Execution, state lifecycle.State, all []corev1.Pod) string {
	rejected, starting := rejections(all)
	switch {
	case !execution.NeverRan || !execution.Scheduled || state.Reason == api.ReasonDeadlineExceeded || state.Reason == api.ReasonJobSetDeleted:
	case rejected && !starting:
		return api.ReasonPodRejected
	case state.Is(api.ConditionPending, api.ReasonImagePullFailed), state.Is(api.ConditionPending, api.ReasonContainerConfigError):
		return state.Reason
	}
	return ""
}

// everScheduled also reads the traces that pods leave behind, in case no controller saw them.
func everScheduled(e diagnosis.Evidence) bool {
	for i := range e.Jobs {
		if status := &e.Jobs[i].Status; status.Succeeded+status.Failed+ptr.Deref(status.Ready, 0) > 0 {
			return true
		}
	}
	return e.JobSet.Status.Restarts > 0 || slices.ContainsFunc(e.Pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName != "" })
}
