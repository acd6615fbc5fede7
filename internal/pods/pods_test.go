package pods

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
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
