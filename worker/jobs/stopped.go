package jobs

import (
	"cmp"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/pods"
	"github.com/trainyard-dev/trainyard/worker/diagnosis"
)

// stopped tells whether no pod is left, none can come, and no result is on its way up. A pod can
// succeed as it is suspended, and its Job and then its JobSet finish after they showed Suspended.
func stopped(e diagnosis.Evidence) bool {
	if !isSuspended(e.JobSet) || jobsets.Result(e.JobSet).Final() {
		return false
	}
	if len(e.Jobs) > 0 && !meta.IsStatusConditionTrue(e.JobSet.Status.Conditions, string(jobset.JobSetSuspended)) {
		return false
	}
	// JobSet looks for a result in the pass that counts a Job as succeeded.
	uncounted := map[string]int32{}
	for _, status := range e.JobSet.Status.ReplicatedJobsStatus {
		uncounted[status.Name] = -status.Succeeded
	}
	for i := range e.Jobs {
		job := &e.Jobs[i]
		if diagnosis.HasCondition(job, batchv1.JobComplete) {
			name := job.Labels[jobset.ReplicatedJobNameKey]
			if uncounted[name]++; uncounted[name] > 0 {
				return false
			}
		} else if !atRest(job, e.Pods) {
			return false
		}
	}
	return !slices.ContainsFunc(e.Pods, func(pod corev1.Pod) bool { return !pods.Ended(pod.Status.Phase) })
}

// atRest tells whether a Job is suspended, is not about to end, and has counted its pods' successes.
func atRest(job *batchv1.Job, pods []corev1.Pod) bool {
	succeeded := sets.New[string]()
	for i := range pods {
		if pod := &pods[i]; pod.Status.Phase == corev1.PodSucceeded && metav1.IsControlledBy(pod, job) {
			succeeded.Insert(cmp.Or(pod.Annotations[batchv1.JobCompletionIndexAnnotation], pod.Name))
		}
	}
	return diagnosis.HasCondition(job, batchv1.JobSuspended) && succeeded.Len() <= int(job.Status.Succeeded) &&
		!diagnosis.HasCondition(job, batchv1.JobSuccessCriteriaMet, batchv1.JobFailureTarget, batchv1.JobFailed)
}
