package lifecycle

import (
	"math"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/yamltest"
)

var (
	epoch    = time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)
	complete = State{api.ConditionComplete, "AllJobsCompleted", "done"}
)

func withDefaults(ttl *int32, deadline *int64) *trainerv1.TrainingRuntime {
	return &trainerv1.TrainingRuntime{Spec: trainerv1.TrainingRuntimeSpec{RunPolicy: &trainerv1.RunPolicy{TTLSecondsAfterFinished: ttl, ActiveDeadlineSeconds: deadline}}}
}

func TestPolicyOf(t *testing.T) {
	const both = "\nspec: {activeDeadlineSeconds: 1, ttlSecondsAfterFinished: 0}"
	ownDeadline, ownTTL := Limit{time.Second, FromJob}, Limit{0, FromJob}
	defaultDeadline, defaultTTL := Limit{time.Hour, FromRuntime}, Limit{time.Minute, FromRuntime}
	runtime := withDefaults(new(int32(60)), new(int64(3600)))
	for job, want := range map[string]Policy{
		`{}`:                                 {defaultDeadline, defaultTTL},
		both:                                 {ownDeadline, ownTTL},
		`spec: {activeDeadlineSeconds: 1}`:   {ownDeadline, defaultTTL},
		`spec: {ttlSecondsAfterFinished: 0}`: {defaultDeadline, ownTTL},

		`metadata: {labels: {trainyard.dev/hub: h}}` + both:                                                  {},
		`metadata: {labels: {kueue.x-k8s.io/multikueue-origin: m}}` + both:                                   {Deadline: ownDeadline},
		`spec: {managedBy: kueue.x-k8s.io/multikueue}`:                                                       {},
		`spec: {managedBy: kueue.x-k8s.io/multikueue, activeDeadlineSeconds: 1, ttlSecondsAfterFinished: 0}`: {TTL: ownTTL},

		`metadata: {ownerReferences: [{kind: OptimizationJob, controller: true}]}` + both: {Deadline: ownDeadline},
		`metadata: {ownerReferences: [{kind: OptimizationJob}]}` + both:                   {ownDeadline, ownTTL},
		`metadata: {annotations: {argocd.argoproj.io/tracking-id: a}}`:                    {Deadline: defaultDeadline},
		`metadata: {labels: {helm.toolkit.fluxcd.io/name: a}}`:                            {Deadline: defaultDeadline},
		`metadata: {labels: {helm.toolkit.fluxcd.io/name: a}}` + both:                     {ownDeadline, ownTTL},
	} {
		NewWithT(t).Expect(PolicyOf(yamltest.Parse[trainerv1.TrainJob](t, job), runtime)).To(Equal(want), job)
	}
	NewWithT(t).Expect(PolicyOf(&trainerv1.TrainJob{}, nil)).To(BeZero())
}

func TestLargestLimitsDoNotOverflow(t *testing.T) {
	g, job := NewWithT(t), &trainerv1.TrainJob{}
	policy := PolicyOf(job, withDefaults(new(int32(math.MaxInt32)), new(int64(math.MaxInt64))))
	UpdateTimes(job, ClockRunning, epoch)
	alarm := &Alarm{Now: epoch.AddDate(60, 0, 0)}
	g.Expect(policy.Overdue(job, alarm)).To(BeFalse())
	Enter(job, complete, epoch)
	g.Expect(policy.Expired(job, alarm)).To(BeFalse())
	g.Expect(alarm.Next()).To(Equal(epoch.Add(math.MaxInt32 * time.Second)))
}

func TestAdoptClocks(t *testing.T) {
	const created = "metadata: {creationTimestamp: 2026-01-02T03:00:00Z}\n"
	for text, minutes := range map[string]int{
		``: 0,
		`status: {conditions: [{type: Suspended, status: "False", lastTransitionTime: 2026-01-02T03:10:00Z}]}`: 10,
		`status: {startTime: 2026-01-02T03:20:00Z}`:                                                            20,
		// Resumed while no controller ran, so the window starts when that is seen.
		`status: {conditions: [{type: Suspended, status: "True"}]}`: 59,
	} {
		job := yamltest.Parse[trainerv1.TrainJob](t, created+text)
		AdoptClocks(job)
		UpdateTimes(job, ClockRunning, epoch.Add(59*time.Minute))
		NewWithT(t).Expect(job.Status.StartTime.Equal(new(metav1.NewTime(epoch.Add(time.Duration(minutes)*time.Minute))))).To(BeTrue(), text)
	}
}
