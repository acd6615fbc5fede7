package jobsets

import (
	"cmp"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

// Result returns the JobSet's result as a job's state, or the zero State if it has none.
func Result(set *jobset.JobSet) lifecycle.State {
	for _, outcome := range []struct {
		from jobset.JobSetConditionType
		to   string
	}{{jobset.JobSetCompleted, api.ConditionComplete}, {jobset.JobSetFailed, api.ConditionFailed}} {
		if c := meta.FindStatusCondition(set.Status.Conditions, string(outcome.from)); c != nil && c.Status == metav1.ConditionTrue {
			return lifecycle.State{Type: outcome.to, Reason: cmp.Or(c.Reason, outcome.to), Message: c.Message}
		}
	}
	return lifecycle.State{}
}

// JobsStatus returns the JobSet's counters, with all five set, as the Kubeflow SDK requires.
func JobsStatus(set *jobset.JobSet) []upstream.JobStatus {
	var statuses []upstream.JobStatus
	for _, s := range set.Status.ReplicatedJobsStatus {
		statuses = append(statuses, upstream.JobStatus{
			Name: s.Name, Ready: &s.Ready, Succeeded: &s.Succeeded, Failed: &s.Failed, Active: &s.Active, Suspended: &s.Suspended,
		})
	}
	return statuses
}
