package pods

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/internal/yamltest"
)

func TestEnded(t *testing.T) {
	for phase, want := range map[corev1.PodPhase]bool{
		"": false, corev1.PodPending: false, corev1.PodRunning: false, corev1.PodUnknown: false, corev1.PodSucceeded: true, corev1.PodFailed: true,
	} {
		NewWithT(t).Expect(Ended(phase)).To(Equal(want), string(phase))
	}
}

func TestOfJobSet(t *testing.T) {
	g, pod := NewWithT(t), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{jobset.JobSetUIDKey: "a"}}}
	g.Expect(OfJobSet(pod, "a")).To(BeTrue())
	g.Expect(OfJobSet(pod, "b")).To(BeFalse())
	g.Expect(OfJobSet(&corev1.Pod{}, "")).To(BeFalse(), "a job without a JobSet has no pods")
}

func TestEventTimeIsTheLatestSighting(t *testing.T) {
	g, event := NewWithT(t), &corev1.Event{EventTime: metav1.NewMicroTime(time.Unix(1, 0))}
	g.Expect(EventTime(event).Unix()).To(BeEquivalentTo(1))
	event.LastTimestamp = metav1.Unix(2, 0)
	g.Expect(EventTime(event).Unix()).To(BeEquivalentTo(2))
	event.Series = &corev1.EventSeries{LastObservedTime: metav1.NewMicroTime(time.Unix(3, 0))}
	g.Expect(EventTime(event).Unix()).To(BeEquivalentTo(3))
}

// A wrong "has not run" runs a job twice.
func TestOnlyAPodThatCannotHaveRunIsRejected(t *testing.T) {
	const failed = `phase: Failed, reason: Evicted, `
	for _, c := range []struct {
		node, status  string
		ran, rejected bool
	}{
		{"a", `phase: Pending`, false, false},
		{"a", `phase: Running`, true, false},
		{"a", `phase: Succeeded`, true, false},
		{"a", `phase: Unknown`, true, false},
		{"a", `phase: Failed`, false, false},
		{"a", `phase: Failed, reason: UnexpectedAdmissionError`, false, true},
		{"a", failed + `containerStatuses: [{state: {terminated: {exitCode: 137}}}]`, false, true},
		{"a", failed + `containerStatuses: [{containerID: c}]`, true, false},
		{"a", failed + `containerStatuses: [{restartCount: 1}]`, true, false},
		{"a", failed + `containerStatuses: [{state: {running: {}}}]`, true, false},
		{"a", failed + `containerStatuses: [{lastState: {terminated: {containerID: c}}}]`, true, false},
		{"a", failed + `initContainerStatuses: [{state: {terminated: {startedAt: "2026-01-01T00:00:00Z"}}}]`, true, false},
		{"a", failed + `conditions: [{type: DisruptionTarget, reason: TerminationByKubelet}]`, false, true},
		{"a", failed + `conditions: [{type: DisruptionTarget, reason: DeletionByPodGC}]`, true, false},
		{"a", failed + `conditions: [{type: DisruptionTarget, reason: DeletionByTaintManager}]`, true, false},
		{"", failed + `conditions: [{type: DisruptionTarget, reason: DeletionByPodGC}]`, false, false},
	} {
		pod := yamltest.Parse[corev1.Pod](t, `status: {`+c.status+`}`)
		pod.Spec.NodeName = c.node
		NewWithT(t).Expect([]bool{MayHaveRun(pod), Rejected(pod)}).To(HaveExactElements(c.ran, c.rejected), c.status)
	}
}

func TestRank(t *testing.T) {
	for labels, want := range map[string]int32{`{}`: 0, `{batch.kubernetes.io/job-completion-index: "12"}`: 12} {
		NewWithT(t).Expect(Rank(yamltest.Parse[corev1.Pod](t, `metadata: {labels: `+labels+`}`))).To(Equal(want), labels)
	}
}

func TestWhenAPodHeldItsNode(t *testing.T) {
	const (
		scheduled = `conditions: [{type: PodScheduled, status: "True", lastTransitionTime: "1970-01-01T00:00:02Z"}], `
		at5       = `{containerID: c, state: {terminated: {finishedAt: "1970-01-01T00:00:05Z"}}}`
		at7       = `{containerID: c, state: {terminated: {finishedAt: "1970-01-01T00:00:07Z"}}}`
	)
	unknown := time.Time{}.Unix()
	for status, want := range map[string][]int64{
		`phase: Pending`: {1, unknown},
		scheduled + `phase: Failed, reason: OutOfcpu`:                                                       {2, 2},
		scheduled + `phase: Running, containerStatuses: [` + at5 + `]`:                                      {2, unknown},
		scheduled + `phase: Failed, containerStatuses: [` + at5 + `, {state: {running: {}}}]`:               {2, unknown},
		scheduled + `phase: Succeeded, containerStatuses: [` + at5 + `, ` + at7 + `]`:                       {2, 7},
		scheduled + `phase: Failed, initContainerStatuses: [` + at7 + `], containerStatuses: [` + at5 + `]`: {2, 7},
	} {
		pod := yamltest.Parse[corev1.Pod](t, `status: {`+status+`}`)
		pod.CreationTimestamp = metav1.Unix(1, 0)
		NewWithT(t).Expect([]int64{ScheduledAt(pod).Unix(), EndedAt(pod).Unix()}).To(Equal(want), status)
	}
}

func TestRestartsAndConditions(t *testing.T) {
	g, pod := NewWithT(t), &corev1.Pod{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodScheduled}, {Type: corev1.PodReady, Reason: "x"}}}}
	g.Expect(Condition(pod, corev1.PodReady)).To(HaveField("Reason", "x"))
	g.Expect(Condition(pod, corev1.DisruptionTarget)).To(BeNil())
	g.Expect(Restarts(&pod.ObjectMeta)).To(BeZero())
	pod.Labels = map[string]string{"jobset.sigs.k8s.io/restart-attempt": "2"}
	g.Expect(Restarts(&pod.ObjectMeta)).To(BeEquivalentTo(2))
}
