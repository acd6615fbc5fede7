package chaos

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// resultOf and jobSetResult repeat the product's reading of conditions, so that a bug there cannot hide itself.
func resultOf(job *trainerv1.TrainJob) (results []metav1.Condition) {
	for _, condition := range job.Status.Conditions {
		if condition.Status == metav1.ConditionTrue && (condition.Type == api.ConditionComplete || condition.Type == api.ConditionFailed) {
			results = append(results, condition)
		}
	}
	return results
}

func finished(job *trainerv1.TrainJob) bool { return len(resultOf(job)) > 0 }

func jobSetResult(set *jobset.JobSet) string {
	switch {
	case meta.IsStatusConditionTrue(set.Status.Conditions, string(jobset.JobSetCompleted)):
		return api.ConditionComplete
	case meta.IsStatusConditionTrue(set.Status.Conditions, string(jobset.JobSetFailed)):
		return api.ConditionFailed
	}
	return ""
}

// checkResultIsFinal holds for a hub's job and for a copy alike.
func (c *checker) checkResultIsFinal(job *life) {
	var settled string
	for _, event := range job.events {
		version, result := event.Object.(*trainerv1.TrainJob), ""
		for _, condition := range resultOf(version) {
			result += fmt.Sprintf("%s/%s at %s, completed %s", condition.Type, condition.Reason, condition.LastTransitionTime, version.Status.CompletionTime)
		}
		if settled != "" && result != settled {
			c.report(ResultChanged, fmt.Sprintf("%s was %q, and at %s is %q", job, settled, event, result))
			return
		}
		settled = result
	}
}

// checkResultIsTrue verifies that a job ends, and as its recorded JobSet or its deadline says.
func (c *checker) checkResultIsTrue(job *life) {
	end := first(job, finished)
	if end == nil {
		if !c.Abandoned.Has(job.uid) {
			c.report(NoResult, fmt.Sprintf("%s ends with %+v", job, job.last().Object.(*trainerv1.TrainJob).Status.Conditions))
		}
		return
	}
	version := end.Object.(*trainerv1.TrainJob)
	result := resultOf(version)[0]
	if result.Reason == api.ReasonDeadlineExceeded {
		c.counts[Overdue]++
		deadline, start := version.Spec.ActiveDeadlineSeconds, version.Status.StartTime
		if deadline == 0 || start == nil || end.Latest.Before(start.Add(seconds(deadline))) {
			c.report(WrongResult, fmt.Sprintf("%s, started %s with a deadline of %ds, was overdue at %s", job, start, deadline, end))
		}
		return
	}
	c.counts[Results(result.Type)]++
	placed := version.Status.Placement
	if result.Reason == api.ReasonWorkerLost && placed != nil && placed.Cluster == c.Removed && end.Latest.After(c.RemovedAt) {
		return
	}
	if placed == nil || !slices.ContainsFunc(below[*jobset.JobSet](job), func(set *life) bool {
		same := first(set, func(s *jobset.JobSet) bool { return jobSetResult(s) == result.Type })
		return set.parent.uid == placed.CopyUID && !end.Before(same)
	}) {
		c.report(WrongResult, fmt.Sprintf("%s is %s/%s at %s, but its JobSet was not: %s", job, result.Type, result.Reason, end, result.Message))
	}
}
