package jobs

import (
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/worker/diagnosis"
)

func TestStoppedWaitsForAResultOnItsWay(t *testing.T) {
	type conditions = []batchv1.JobConditionType
	for name, test := range map[string]struct {
		pod                corev1.PodPhase
		job                conditions
		jobCount, setCount int32
		want               bool
	}{
		"a pod that was killed":               {pod: corev1.PodFailed, want: true},
		"a pod that still runs":               {pod: corev1.PodRunning},
		"a success that the Job has not seen": {pod: corev1.PodSucceeded},
		"one success of several":              {pod: corev1.PodSucceeded, jobCount: 1, want: true},
		"a Job about to complete":             {pod: corev1.PodSucceeded, jobCount: 1, job: conditions{batchv1.JobSuccessCriteriaMet}},
		"a Job about to fail":                 {pod: corev1.PodFailed, job: conditions{batchv1.JobFailureTarget}},
		"a Job that the JobSet has not seen":  {pod: corev1.PodSucceeded, jobCount: 1, job: conditions{batchv1.JobComplete}},
		"a Job that did not end the JobSet":   {pod: corev1.PodSucceeded, jobCount: 1, job: conditions{batchv1.JobComplete}, setCount: 1, want: true},
	} {
		set := &jobset.JobSet{Spec: jobset.JobSetSpec{Suspend: new(true)}, Status: jobset.JobSetStatus{
			Conditions:           []metav1.Condition{{Type: string(jobset.JobSetSuspended), Status: metav1.ConditionTrue}},
			ReplicatedJobsStatus: []jobset.ReplicatedJobStatus{{Name: "node", Succeeded: test.setCount}},
		}}
		job := batchv1.Job{
			ObjectMeta: metav1.ObjectMeta{UID: "job", Labels: map[string]string{jobset.ReplicatedJobNameKey: "node"}},
			Status:     batchv1.JobStatus{Succeeded: test.jobCount},
		}
		for _, condition := range append(test.job, batchv1.JobSuspended) {
			job.Status.Conditions = append(job.Status.Conditions, batchv1.JobCondition{Type: condition, Status: corev1.ConditionTrue})
		}
		pod := corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "pod", OwnerReferences: []metav1.OwnerReference{{UID: job.UID, Controller: new(true)}}},
			Status:     corev1.PodStatus{Phase: test.pod},
		}
		if got := stopped(diagnosis.Evidence{JobSet: set, Jobs: []batchv1.Job{job}, Pods: []corev1.Pod{pod}}); got != test.want {
			t.Errorf("%s: stopped is %t, want %t", name, got, test.want)
		}
	}
}
