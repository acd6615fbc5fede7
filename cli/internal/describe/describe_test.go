package describe

import (
	"fmt"
	"strings"
	"testing"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		message string
		fields  []trainerv1.Refusal
		want    []Refusal
		omitted int32
	}{
		{message: "starting the pods"},
		{message: "any words", fields: []trainerv1.Refusal{{Cluster: "east", Message: "a; west: b"}}, want: []Refusal{{"east", "a; west: b"}}},
		{message: noCluster + "none has joined"},
		{message: noCluster + "east: cordoned; us.west: a: b", want: []Refusal{{"east", "cordoned"}, {"us.west", "a: b"}}},
		{message: noCluster + "east: closed; label it; and 3 other clusters", want: []Refusal{{"east", "closed; label it"}}, omitted: 3},
	} {
		g, job := NewWithT(t), &trainerv1.TrainJob{}
		job.Status.Refusals = c.fields
		lifecycle.Enter(job, lifecycle.Pending(api.ReasonWaitingForCluster, c.message), now)
		report := newReport(job, nil, true, now)
		g.Expect(report).To(And(HaveField("Refusals", c.want), HaveField("OmittedRefusals", c.omitted)), c.message)
		g.Expect(strings.Contains(printed(g, report, false), "\n  and 3 other clusters\n")).To(Equal(c.omitted > 0))
	}
}

func TestLimits(t *testing.T) {
	defaults := &trainerv1.TrainingRuntime{Spec: trainerv1.TrainingRuntimeSpec{
		RunPolicy: &trainerv1.RunPolicy{ActiveDeadlineSeconds: new(int64(3600)), TTLSecondsAfterFinished: new(int32(86400))},
	}}
	for name, c := range map[string]struct {
		change        func(*trainerv1.TrainJob)
		runtime       *trainerv1.TrainingRuntime
		unreadable    bool
		deadline, ttl string
	}{
		"none": {deadline: "none", ttl: "none; the job is kept until it is deleted"},
		"the runtime's": {
			runtime:  defaults,
			deadline: "1h, set by the runtime's runPolicy; 50m left", ttl: "1d, set by the runtime's runPolicy; it starts when the job finishes",
		},
		"the job's own, once it has finished": {
			runtime: defaults, change: func(job *trainerv1.TrainJob) {
				job.Spec.ActiveDeadlineSeconds, job.Spec.TTLSecondsAfterFinished = 90, new(int32(1800))
				lifecycle.Enter(job, lifecycle.Failed("FailedJobs", ""), now.Add(-5*time.Minute))
			},
			deadline: "1m30s, set by the job; the job has finished", ttl: "30m, set by the job; the job and its logs are deleted in 25m",
		},
		"suspended, under GitOps": {
			runtime: defaults, change: func(job *trainerv1.TrainJob) {
				job.Spec.Suspend, job.Status.StartTime, job.Labels = new(true), nil, map[string]string{"argocd.argoproj.io/instance": "a"}
			},
			deadline: "1h, set by the runtime's runPolicy; it starts anew when the job is resumed",
			ttl:      "none; no default applies, as Argo CD would recreate the job",
		},
		"evicted for a slow start": {
			change:   func(job *trainerv1.TrainJob) { job.Spec.Suspend, job.Spec.ActiveDeadlineSeconds = new(true), 3600 },
			deadline: "1h, set by the job; 50m left", ttl: "none; the job is kept until it is deleted",
		},
		"an unreadable snapshot is not the same as none": {unreadable: true, deadline: unknownDefault, ttl: unknownDefault},
	} {
		job := &trainerv1.TrainJob{}
		if job.Status.StartTime = new(metav1.NewTime(now.Add(-10 * time.Minute))); c.change != nil {
			c.change(job)
		}
		report := newReport(job, c.runtime, !c.unreadable, now)
		NewWithT(t).Expect([]string{report.Deadline.Summary, report.TTL.Summary}).To(HaveExactElements(c.deadline, c.ttl), name)
	}
}

func printed(g *WithT, report *Report, wide bool) string {
	var out strings.Builder
	g.Expect(report.Print(&out, wide, now)).To(Succeed())
	return out.String()
}

func TestPrintPassesNoControlCharacter(t *testing.T) {
	g := NewWithT(t)
	const bad = "\x1b[2J\r\u009b\a"
	job := &trainerv1.TrainJob{}
	job.Spec.RuntimeRef.Name = bad
	job.Status.Conditions = []metav1.Condition{{Type: api.ConditionFailed, Status: metav1.ConditionTrue, Reason: bad, Message: bad}}
	job.Status.TrainerStatus = &upstream.TrainerStatus{Metrics: []upstream.Metric{{Name: bad, Value: bad}}}
	job.Status.Placement = &trainerv1.Placement{Cluster: bad, Move: &trainerv1.Move{Message: bad}, Departures: []trainerv1.Departure{{Message: bad}}}
	report := newReport(job, nil, true, now)
	report.Pods, report.Events = []logsv1.Pod{{Name: bad, Message: bad}}, []logsv1.Event{{Message: bad}}
	report.Volumes, report.Gaps = []logsv1.Volume{{Claim: bad}}, []string{bad}
	g.Expect(printed(g, report, false)).To(And(ContainSubstring("[2J"), Not(MatchRegexp(`[\x00-\x09\x0b-\x1f\x{80}-\x{9f}]`))))
}

func TestLargeJobShowsItsFailedPod(t *testing.T) {
	g := NewWithT(t)
	report := &Report{}
	for i := range 100 {
		report.Pods = append(report.Pods, logsv1.Pod{Name: fmt.Sprint("pod-", i), Phase: corev1.PodRunning, Status: "Running"})
	}
	report.Pods[99].Phase = corev1.PodFailed
	g.Expect(printed(g, report, false)).To(And(ContainSubstring("20 of 100"), ContainSubstring("pod-99"), Not(ContainSubstring("pod-50"))))
	g.Expect(printed(g, report, true)).To(ContainSubstring("pod-50"))
}
