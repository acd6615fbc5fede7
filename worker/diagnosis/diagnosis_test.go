package diagnosis

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	jobsetconstants "sigs.k8s.io/jobset/pkg/constants"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

func at(second int) metav1.Time {
	return metav1.NewTime(time.Date(2026, 1, 2, 3, 0, second, 0, time.UTC))
}

// scene is, until changed, a job seen at second 100 whose two pods have been ready since second 10.
type scene struct {
	Evidence
	job   trainerv1.TrainJob
	stall time.Duration
}

type change func(*scene)

func newScene() *scene {
	spec := batchv1.JobSpec{Parallelism: new(int32(2))}
	s := &scene{Evidence: Evidence{
		JobSet: &jobset.JobSet{
			ObjectMeta: metav1.ObjectMeta{UID: "set"},
			Spec:       jobset.JobSetSpec{ReplicatedJobs: []jobset.ReplicatedJob{{Name: "node", Template: batchv1.JobTemplateSpec{Spec: spec}}}},
		},
		Jobs: []batchv1.Job{{ObjectMeta: metav1.ObjectMeta{Name: "j", UID: "j", Labels: map[string]string{jobset.ReplicatedJobNameKey: "node"}}, Spec: spec}},
	}}
	for _, name := range []string{"a", "b"} {
		s.Pods = append(s.Pods, corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), CreationTimestamp: at(10), OwnerReferences: []metav1.OwnerReference{{UID: "j", Controller: new(true)}}},
			Status:     corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
		})
	}
	s.job.Status.Execution = &trainerv1.Execution{}
	return s
}

func wasRunning(s *scene) {
	lifecycle.Enter(&s.job, lifecycle.Running(api.ReasonPodsReady, "before"), at(10).Time)
}
func noPods(s *scene)    { s.Pods = nil }
func noJobs(s *scene)    { s.Jobs, s.Pods = nil, nil }
func counted(s *scene)   { s.Jobs[0].Status.Failed = 1 }
func ignorable(s *scene) { s.Jobs[0].Spec.PodFailurePolicy = &batchv1.PodFailurePolicy{} }

func stallAfter(seconds int) change {
	return func(s *scene) { s.stall = time.Duration(seconds) * time.Second }
}

func reportedAt(second int) change {
	return func(s *scene) { s.job.Status.Execution.LastReportTime = &metav1.MicroTime{Time: at(second).Time} }
}

func podIs(status corev1.PodStatus) change { return func(s *scene) { s.Pods[1].Status = status } }

func justExited(code int32) change {
	return func(s *scene) {
		s.Pods[1].Spec.RestartPolicy = corev1.RestartPolicyNever
		s.Pods[1].Status = corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{State: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code}}}}}
	}
}

func pendingWith(conditionType corev1.PodConditionType, reason string) change {
	return podIs(corev1.PodStatus{Phase: corev1.PodPending, Conditions: []corev1.PodCondition{{Type: conditionType, Status: corev1.ConditionFalse, Reason: reason, Message: "why"}}})
}

func waiting(reason string) change {
	return podIs(corev1.PodStatus{Phase: corev1.PodPending, InitContainerStatuses: []corev1.ContainerStatus{{
		Name: "c", Image: "img", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: "why"}},
	}}})
}

func warned(about types.UID, second int, reason, message string) change {
	return func(s *scene) {
		s.Warnings = append(s.Warnings, corev1.Event{InvolvedObject: corev1.ObjectReference{UID: about}, Reason: reason, Message: message, LastTimestamp: at(second)})
	}
}

func TestDiagnose(t *testing.T) {
	const (
		podsReady = "Running/PodsReady: 2 pods ready; no progress reported yet"
		training  = "Running/Training: the trainer is reporting progress"
		starting  = "Pending/Starting: starting the pods"
		unchanged = "Running/PodsReady: before"
	)
	evicted := podIs(corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted"})
	refused := warned("j", 50, "FailedCreate", `(combined from similar events): Error creating: pods "j-x7" is forbidden: exceeded quota`)
	for name, c := range map[string]struct {
		changes []change
		want    string
	}{
		"ready":              {nil, podsReady},
		"one rank succeeded": {[]change{podIs(corev1.PodStatus{Phase: corev1.PodSucceeded})}, podsReady},
		"one is about to":    {[]change{wasRunning, justExited(0)}, podsReady},
		"or about to fail":   {[]change{wasRunning, justExited(1)}, unchanged},
		"active, not ready":  {[]change{podIs(corev1.PodStatus{Phase: corev1.PodRunning}), reportedAt(90)}, starting},
		"no Jobs yet":        {[]change{noJobs}, starting},

		"reporting":              {[]change{reportedAt(90)}, training},
		"a report of older pods": {[]change{reportedAt(5)}, podsReady},
		"a report from before a container restart": {[]change{reportedAt(50), func(s *scene) {
			s.Pods[0].Status.ContainerStatuses = []corev1.ContainerStatus{{RestartCount: 1, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: at(60)}}}}
		}}, podsReady},
		"never reported":                      {[]change{wasRunning, stallAfter(90)}, "Running/Stalled: the pods are ready, but no progress was reported for 1m30s; check their logs"},
		"fell silent":                         {[]change{wasRunning, stallAfter(7), reportedAt(90)}, "Running/Stalled: the pods are ready, but no progress was reported for 7s; check their logs"},
		"the stall clock starts with Running": {[]change{stallAfter(1)}, podsReady},
		"a report may be on its way":          {[]change{wasRunning, stallAfter(1), reportedAt(97)}, training},

		"unschedulable": {[]change{pendingWith(corev1.PodScheduled, "Unschedulable")}, "Pending/Unschedulable: pod b cannot be scheduled: why"},
		"gated":         {[]change{pendingWith(corev1.PodScheduled, "SchedulingGated")}, "Pending/Starting: pod b waits for its scheduling gates to be lifted"},
		"image":         {[]change{waiting("ErrImageNeverPull")}, "Pending/ImagePullFailed: pod b cannot get the image img: ErrImageNeverPull: why"},
		"config":        {[]change{waiting("CreateContainerError")}, "Pending/ContainerConfigError: pod b cannot start container c: CreateContainerError: why"},
		"mount":         {[]change{waiting("PodInitializing"), warned("b", 20, "FailedMount", "no disk")}, "Pending/Starting: pod b is not set up yet: no disk"},
		"init container": {[]change{pendingWith(corev1.PodInitialized, ""), func(s *scene) {
			s.Pods[1].Status.InitContainerStatuses = []corev1.ContainerStatus{{Name: "fetch", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
		}}, "Pending/Initializing: waiting for init container fetch to finish"},
		"initializer": {[]change{noPods, func(s *scene) { s.Jobs[0].Labels[jobset.ReplicatedJobNameKey] = "model-initializer" }},
			"Pending/Initializing: waiting for model-initializer to finish"},

		"refused pods":                   {[]change{noPods, refused}, "Pending/PodCreationFailed: the pods of Job j are refused: forbidden: exceeded quota"},
		"a refusal that has passed":      {[]change{refused}, podsReady},
		"a refusal from before a resume": {[]change{noPods, refused, func(s *scene) { s.Jobs[0].Status.StartTime = new(at(60)) }}, starting},
		"refused Jobs":                   {[]change{noJobs, warned("set", 5, jobsetconstants.JobCreationFailedReason, "quota")}, "Pending/ResourcesCreationFailed: quota; retrying"},
		"invalid Jobs": {[]change{noJobs, warned("set", 5, jobsetconstants.JobCreationFailedReason, `Job.batch "j" is invalid: env`)},
			`Failed/ResourcesCreationFailed: Job.batch "j" is invalid: env`},

		"a failure awaits its verdict": {[]change{wasRunning, evicted}, unchanged},
		"also under a failure policy":  {[]change{wasRunning, evicted, ignorable, func(s *scene) { s.Pods[1].Finalizers = []string{batchv1.JobTrackingFinalizer} }}, unchanged},
		"a failure that is retried":    {[]change{wasRunning, evicted, counted}, "Pending/Restarting: restarting a pod that failed"},
		"a failure that is ignored":    {[]change{wasRunning, evicted, ignorable}, "Pending/Restarting: restarting a pod that failed"},
		"a pod was deleted": {[]change{wasRunning, func(s *scene) { s.Pods[0].DeletionTimestamp = new(at(99)) }},
			"Pending/Restarting: a pod was removed or is no longer ready; waiting for it to return"},
		"the pods of the last run do not count": {[]change{wasRunning, func(s *scene) {
			s.JobSet.Status = jobset.JobSetStatus{Restarts: 2, Conditions: []metav1.Condition{{Type: string(jobset.JobSetRestarting), Status: metav1.ConditionTrue}}}
			s.job.Status.Execution.LastFailure = &trainerv1.PodFailure{Message: "cause"}
		}}, "Pending/Restarting: the JobSet is restarting (restart 2): cause"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene()
			for _, change := range c.changes {
				change(s)
			}
			state := Diagnose(&s.job, s.Evidence, s.stall, &lifecycle.Alarm{Now: at(100).Time})
			NewWithT(t).Expect(state.Type + "/" + state.Reason + ": " + state.Message).To(Equal(c.want))
		})
	}
}

func TestStallingSetsAnAlarm(t *testing.T) {
	s, alarm := newScene(), &lifecycle.Alarm{Now: at(100).Time}
	wasRunning(s)
	reportedAt(90)(s)
	Diagnose(&s.job, s.Evidence, time.Minute, alarm)
	NewWithT(t).Expect(alarm.Next().Sub(alarm.Now)).To(Equal(50*time.Second + ReportDelay))
}
