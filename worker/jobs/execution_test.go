package jobs

import (
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/worker/diagnosis"
)

// The hub runs a job again on the strength of Stuck, so any doubt must clear it.
func TestOnlyAJobThatIsKnownNeverToHaveRunIsStuck(t *testing.T) {
	podWith := func(uid types.UID, status corev1.PodStatus) corev1.Pod {
		owners := []metav1.OwnerReference{{UID: "job", Controller: new(true)}}
		return corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: uid, OwnerReferences: owners}, Spec: corev1.PodSpec{NodeName: "n"}, Status: status}
	}
	ended := func(state corev1.ContainerStateTerminated) []corev1.ContainerStatus {
		return []corev1.ContainerStatus{{State: corev1.ContainerState{Terminated: &state}}}
	}
	began := ended(corev1.ContainerStateTerminated{StartedAt: metav1.NewTime(epoch)})
	rejected := podWith("rejected", corev1.PodStatus{Phase: corev1.PodFailed, Reason: "UnexpectedAdmissionError", ContainerStatuses: ended(corev1.ContainerStateTerminated{ExitCode: 137})})
	beside := func(status corev1.PodStatus) []corev1.Pod { return []corev1.Pod{rejected, podWith("other", status)} }
	for name, c := range map[string]struct {
		pods, gone       []corev1.Pod
		failed, restarts int32
		stuck, waits     bool
	}{
		"its pod was rejected":        {pods: []corev1.Pod{rejected}, failed: 1, stuck: true},
		"again after a restart":       {pods: []corev1.Pod{rejected}, failed: 1, restarts: 1, stuck: true},
		"another may yet start":       {pods: beside(corev1.PodStatus{Phase: corev1.PodPending}), failed: 1, waits: true},
		"another runs":                {pods: beside(corev1.PodStatus{Phase: corev1.PodRunning}), failed: 1},
		"another was evicted running": {pods: beside(corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted", ContainerStatuses: began}), failed: 2},
		"another ran its init":        {pods: beside(corev1.PodStatus{Phase: corev1.PodFailed, InitContainerStatuses: began}), failed: 2},
		"another's node was lost": {failed: 2, pods: beside(corev1.PodStatus{
			Phase: corev1.PodFailed, Conditions: []corev1.PodCondition{{Type: corev1.DisruptionTarget, Reason: "DeletionByPodGC"}}})},
		"another ran and is gone":  {pods: []corev1.Pod{rejected}, gone: beside(corev1.PodStatus{Phase: corev1.PodRunning}), failed: 1},
		"a failure went unseen":    {pods: []corev1.Pod{rejected}, failed: 2},
		"and so did a whole start": {pods: []corev1.Pod{rejected}, failed: 1, restarts: 2},
	} {
		t.Run(name, func(t *testing.T) {
			job, set := &trainerv1.TrainJob{}, newJobSet()
			job.Status.Execution, set.Status.Restarts = &trainerv1.Execution{JobSetUID: set.UID, NeverRan: true}, c.restarts
			end(set, jobset.JobSetFailed)
			set.Status.Conditions[0].LastTransitionTime = metav1.NewTime(epoch)
			seen := &observation{jobSetAPI: true, Evidence: diagnosis.Evidence{JobSet: set, Pods: c.pods, Jobs: []batchv1.Job{
				{ObjectMeta: metav1.ObjectMeta{UID: "job"}, Status: batchv1.JobStatus{Failed: c.failed}},
			}}}
			for i := range c.gone {
				seen.podFacts = seen.podFacts.with(&c.gone[i])
			}
			g, p := NewWithT(t), decide(job, seen, epoch)
			g.Expect(p.status.Execution.Stuck).To(WithTransform(func(reason string) bool { return reason == api.ReasonPodRejected }, Equal(c.stuck)))
			g.Expect(p.state.Final()).To(Equal(!c.waits))
			g.Expect(decide(job, seen, epoch.Add(proofTime)).state.Final()).To(BeTrue())
		})
	}
}

func TestAnExitAfterADeletionIsNoCrash(t *testing.T) {
	g := NewWithT(t)
	deleted := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a", DeletionTimestamp: new(metav1.Unix(130, 0)), DeletionGracePeriodSeconds: new(int64(30))}}
	ended := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a", DeletionTimestamp: new(metav1.Unix(103, 0)), DeletionGracePeriodSeconds: new(int64(0))}}
	ended.Status = corev1.PodStatus{Phase: corev1.PodFailed, ContainerStatuses: []corev1.ContainerStatus{{
		Name: "node", State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, FinishedAt: metav1.Unix(102, 0)}},
	}}}
	g.Expect(podFacts{}.with(&deleted).with(&ended).failuresWith([]corev1.Pod{ended})).To(BeEmpty())
	g.Expect(podFacts{}.failuresWith([]corev1.Pod{ended})).To(HaveLen(1), "a pod that had ended before its deletion looks the same")
}

func TestOnlyADeletionThatItsJobCountsIsBlamed(t *testing.T) {
	crash := &trainerv1.PodFailure{Pod: "crashed", Time: metav1.Unix(107, 0)}
	failed := []batchv1.Job{{Status: batchv1.JobStatus{Conditions: []batchv1.JobCondition{{Type: batchv1.JobFailed, Status: corev1.ConditionTrue}}}}}
	for want, finalizers := range map[string][]string{"deleted": {batchv1.JobTrackingFinalizer}, "crashed": nil} {
		pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "deleted", DeletionTimestamp: new(metav1.Unix(100, 0)), Finalizers: finalizers}}
		released := *pod.DeepCopy()
		released.Finalizers = nil
		facts := podFacts{}.with(&pod).with(&released)
		NewWithT(t).Expect(diagnosis.OrDeletion(crash, facts.countedDeletions, failed)).To(HaveField("Pod", want))
	}
}
