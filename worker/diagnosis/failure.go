package diagnosis

import (
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/podfailure"
	"github.com/trainyard-dev/trainyard/internal/pods"
)

// FailureOf describes how a pod last failed, or returns nil. Its output is the termination message.
func FailureOf(pod *corev1.Pod) *trainerv1.PodFailure { return podfailure.Of(pod) }

// Cause picks the failure to report: the first of the latest burst. Known is the earlier pick, and may be nil.
func Cause(known *trainerv1.PodFailure, failures []trainerv1.PodFailure) *trainerv1.PodFailure {
	return podfailure.Cause(known, failures)
}

// OrDeletion returns the deletion that made a Job fail, if one did, and otherwise the known cause, which may be nil.
func OrDeletion(known *trainerv1.PodFailure, deletions []trainerv1.PodFailure, jobs []batchv1.Job) *trainerv1.PodFailure {
	i := slices.IndexFunc(jobs, func(job batchv1.Job) bool { return HasCondition(&job, batchv1.JobFailed) })
	if i < 0 {
		return known
	}
	for _, deletion := range deletions {
		// A Job's startTime is set anew on resume.
		if deletion.Restarts != pods.Restarts(&jobs[i].ObjectMeta) || deletion.Time.Before(jobs[i].Status.StartTime) {
			continue
		}
		if known == nil || known.Restarts < deletion.Restarts || deletion.Time.Before(&known.Time) && known.Time.Sub(deletion.Time.Time) <= podfailure.Aftershock {
			return &deletion
		}
	}
	return known
}

// hasFailed tells whether a pod has failed and not recovered.
func hasFailed(pod corev1.Pod) bool {
	ready := pods.Condition(&pod, corev1.PodReady)
	return FailureOf(&pod) != nil && (ready == nil || ready.Status != corev1.ConditionTrue)
}
