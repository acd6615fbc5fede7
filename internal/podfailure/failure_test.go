package podfailure

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

func TestOf(t *testing.T) {
	const (
		oom     = `{terminated: {exitCode: 137, reason: OOMKilled, finishedAt: 2026-01-02T03:00:20Z}}`
		crashed = `status: {containerStatuses: [{name: node, state: ` + oom + `}]}`
		message = "pod p: container node ended with exit code 137 (OOMKilled)"
	)
	for text, want := range map[string]string{
		`status: {phase: Running}`: "",
		crashed:                    message,
		`status: {containerStatuses: [{name: node, state: {running: {}}, lastState: ` + oom + `}]}`:                 message,
		`status: {phase: Succeeded, initContainerStatuses: [{name: sidecar, state: ` + oom + `}]}`:                  "",
		`status: {initContainerStatuses: [{name: fetch, state: {terminated: {exitCode: 2, message: "no\nfile"}}}]}`: "pod p: container fetch ended with exit code 2 (Error)",
		`status: {conditions: [{type: DisruptionTarget, status: "True", reason: Preempted, message: m}]}`:           "pod p was disrupted (Preempted): m",
		`status: {phase: Failed, reason: OutOfcpu, message: m}`:                                                     "pod p failed (OutOfcpu): m",
		// Deleted at second 10, and then at second 30.
		"metadata: {deletionTimestamp: 2026-01-02T03:00:40Z, deletionGracePeriodSeconds: 30}\n" + crashed: "",
		"metadata: {deletionTimestamp: 2026-01-02T03:01:00Z, deletionGracePeriodSeconds: 30}\n" + crashed: message,
	} {
		g, pod, got := NewWithT(t), &corev1.Pod{}, ""
		g.Expect(yaml.UnmarshalStrict([]byte(text), pod)).To(Succeed())
		pod.Name = "p"
		if failure := Of(pod); failure != nil {
			got = failure.Message
		}
		g.Expect(got).To(Equal(want), text)
	}
}

func TestCauseIsTheFirstOfTheLatestBurst(t *testing.T) {
	type failures = []trainerv1.PodFailure
	at := func(second int64) metav1.Time { return metav1.Unix(second, 0) }
	first, peer := trainerv1.PodFailure{Time: at(0), Message: "z"}, trainerv1.PodFailure{Time: at(5), Message: "a"}
	later, restarted := trainerv1.PodFailure{Time: at(600)}, trainerv1.PodFailure{Restarts: 1, Time: at(6)}
	for _, c := range []struct {
		known, want *trainerv1.PodFailure
		seen        failures
	}{
		{nil, nil, nil},
		{&first, &first, nil},
		{nil, &first, failures{peer, first}},
		{&first, &first, failures{peer}},
		{&first, &later, failures{later, peer}},
		{&first, &restarted, failures{restarted, later}},
		{&restarted, &restarted, failures{later}},
	} {
		NewWithT(t).Expect(Cause(c.known, c.seen)).To(Equal(c.want))
	}
}

func TestOnlyAPodThatStillRunsHasADeletion(t *testing.T) {
	g, pod := NewWithT(t), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p"}, Spec: corev1.PodSpec{NodeName: "n"}}
	g.Expect(DeletionOf(pod)).To(BeNil())
	pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(metav1.Unix(130, 0)), new(int64(30))
	g.Expect(DeletionOf(pod)).To(Equal(&trainerv1.PodFailure{Pod: "p", Node: "n", Time: metav1.Unix(100, 0), Message: "pod p (rank 0, on node n) was deleted"}))
	pod.Status.Phase = corev1.PodFailed
	g.Expect(DeletionOf(pod)).To(BeNil())
}
