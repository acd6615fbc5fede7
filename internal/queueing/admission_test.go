package queueing_test

import (
	"testing"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/queueing"
)

func jobWith(labels map[string]string, patchManagers ...string) *trainerv1.TrainJob {
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Labels: labels}}
	for _, manager := range patchManagers {
		job.Spec.RuntimePatches = append(job.Spec.RuntimePatches, upstream.RuntimePatch{Manager: manager})
	}
	return job
}

func standingWith(conditions ...metav1.Condition) queueing.Admission {
	return queueing.Admission{Installed: true, Workload: &kueue.Workload{
		ObjectMeta: metav1.ObjectMeta{Name: "trainjob-a"},
		Spec:       kueue.WorkloadSpec{QueueName: "research"},
		Status:     kueue.WorkloadStatus{Conditions: conditions},
	}}
}

func quotaReserved(status metav1.ConditionStatus, message string) metav1.Condition {
	return metav1.Condition{Type: kueue.WorkloadQuotaReserved, Status: status, Message: message}
}

func evicted(status metav1.ConditionStatus) metav1.Condition {
	return metav1.Condition{Type: kueue.WorkloadEvicted, Status: status, Reason: "Preempted", Message: "for another"}
}

func TestWhySuspendedSaysWhatWouldResumeTheJob(t *testing.T) {
	labels := map[string]string{constants.QueueLabel: "research"}
	queued := jobWith(labels, patches.KueueManager)
	classed := jobWith(map[string]string{constants.QueueLabel: "research", constants.WorkloadPriorityClassLabel: "high"}, patches.KueueManager)
	deactivated, held := standingWith(), standingWith()
	deactivated.Workload.Spec.Active, held.Workload.Spec.Active = new(false), new(false)
	held.Workload.Annotations = map[string]string{api.AnnotationDeactivated: "true"}

	for name, test := range map[string]struct {
		standing        queueing.Admission
		job             *trainerv1.TrainJob
		reason, message string
	}{
		"no queue":                     {queueing.Admission{Installed: true}, jobWith(nil, patches.KueueManager), api.ReasonSuspended, "set spec.suspend to false"},
		"no Kueue":                     {queueing.Admission{}, jobWith(labels), api.ReasonSuspended, "Kueue is not installed"},
		"the integration is off":       {queueing.Admission{Installed: true}, jobWith(labels), api.ReasonSuspended, "submit the job again"},
		"the job is older than Kueue":  {standingWith(), jobWith(labels, "example.com/user"), api.ReasonSuspended, "submit the job again"},
		"no Workload yet":              {queueing.Admission{Installed: true}, queued, api.ReasonWaitingForQuota, "add the job to queue research"},
		"no Workload, with a priority": {queueing.Admission{Installed: true}, classed, api.ReasonWaitingForQuota, "WorkloadPriorityClass high"},
		"deactivated by a person":      {deactivated, queued, api.ReasonSuspended, "trainjob-a is deactivated; set its spec.active to true"},
		"deactivated by the worker":    {held, queued, api.ReasonWaitingForQuota, "waiting in queue research"},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(test.standing.WhySuspended(test.job)).To(And(
				HaveField("Type", api.ConditionSuspended), HaveField("Reason", test.reason), HaveField("Message", ContainSubstring(test.message))))
		})
	}
}

func TestWhySuspendedPassesOnKueuesWords(t *testing.T) {
	checked := standingWith(quotaReserved(metav1.ConditionTrue, "reserved"))
	checked.Workload.Status.AdmissionChecks = []kueue.AdmissionCheckState{
		{Name: "done", State: kueue.CheckStateReady},
		{Name: "silent", State: kueue.CheckStatePending},
		{Name: "nodes", State: kueue.CheckStateRetry, Message: "no capacity"},
	}
	noRoom := quotaReserved(metav1.ConditionFalse, "no room")

	for name, test := range map[string]struct {
		standing queueing.Admission
		words    string
	}{
		"not evaluated":          {standingWith(), ""},
		"no quota":               {standingWith(noRoom), ": no room"},
		"evicted and queued":     {standingWith(evicted(metav1.ConditionTrue), noRoom), ": evicted (Preempted): for another; no room"},
		"evicted, said twice":    {standingWith(evicted(metav1.ConditionTrue), quotaReserved(metav1.ConditionFalse, "for another")), ": evicted (Preempted): for another"},
		"an eviction that is up": {standingWith(evicted(metav1.ConditionFalse), noRoom), ": no room"},
		"admission checks":       {checked, ": admission check silent is Pending; admission check nodes is Retry: no capacity"},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(test.standing.WhySuspended(jobWith(nil, patches.KueueManager)).Message).To(Equal("waiting in queue research" + test.words))
		})
	}
}

func TestAdmissionAndTheClock(t *testing.T) {
	queued := jobWith(map[string]string{constants.QueueLabel: "research"}, patches.KueueManager)
	resumed := queued.DeepCopy()
	resumed.Generation = 2
	reserved, admitted := quotaReserved(metav1.ConditionTrue, ""), metav1.Condition{Type: kueue.WorkloadAdmitted, Status: metav1.ConditionTrue}
	slow := metav1.Condition{Type: kueue.WorkloadEvicted, Status: metav1.ConditionTrue, Reason: kueue.WorkloadEvictedByPodsReadyTimeout}
	deactivated := standingWith(reserved, admitted, slow)
	deactivated.Workload.Spec.Active = new(false)

	for name, test := range map[string]struct {
		standing             queueing.Admission
		job                  *trainerv1.TrainJob
		admitted, keepsClock bool
	}{
		"no Kueue":                         {queueing.Admission{}, resumed, true, false},
		"never suspended by Kueue":         {queueing.Admission{Installed: true}, queued, true, false},
		"resumed before it has a Workload": {queueing.Admission{Installed: true}, resumed, false, false},
		"waiting":                          {standingWith(), resumed, false, false},
		"admitted":                         {standingWith(reserved, admitted, evicted(metav1.ConditionFalse)), resumed, true, true},
		"preempted":                        {standingWith(reserved, admitted, evicted(metav1.ConditionTrue)), resumed, false, false},
		"slow to start":                    {standingWith(slow), resumed, false, true},
		"deactivated":                      {deactivated, resumed, false, false},
	} {
		NewWithT(t).Expect([]bool{test.standing.Admitted(test.job), test.standing.KeepsClock()}).To(Equal([]bool{test.admitted, test.keepsClock}), name)
	}
}
