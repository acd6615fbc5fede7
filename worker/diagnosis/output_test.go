package diagnosis

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

func TestWithOutput(t *testing.T) {
	frames := strings.Repeat("  File layer.py, line 1, in forward\n", 400)
	for name, c := range map[string]struct{ written, log, message, outputEnd string }{
		"nothing":              {message: "died"},
		"a long traceback":     {written: frames[:4000] + "\nValueError: no labels", message: "died: ValueError: no labels", outputEnd: "\nValueError: no labels"},
		"a short message":      {written: "out of\nquota", log: "step 1\n", message: "died: out of quota", outputEnd: "step 1\n\nout of\nquota"},
		"only a log":           {log: frames + "the loss is NaN\n\n", message: "died: the loss is NaN", outputEnd: "forward\nthe loss is NaN"},
		"a message of the log": {written: "bye\n", log: "hello\nbye\n", message: "died: bye", outputEnd: "hello\nbye"},
		"a progress bar":       {log: " 1%\r50%\r\x1b[31m99%\x1b[0m\r\n", message: "died: 99%", outputEnd: "99%"},
		"torchrun's own page": {
			log:     "[rank1]: torch.OutOfMemoryError: CUDA\n" + frames[:2000] + "\nerrors.ChildFailedError: \n=====\n",
			message: "died: [rank1]: torch.OutOfMemoryError: CUDA", outputEnd: "=====",
		},
	} {
		var log []Line
		for line := range strings.Lines(c.log) {
			log = append(log, Line{Text: line})
		}
		failure, _ := WithOutput(trainerv1.PodFailure{Message: "died", Output: c.written}, log)
		NewWithT(t).Expect(failure).To(And(HaveField("Message", c.message), HaveField("Output", HaveSuffix(c.outputEnd))), name)
		NewWithT(t).Expect(len(failure.Output)).To(BeNumerically("<=", trainerv1.MaxOutput), name)
	}
}

func TestOrDeletion(t *testing.T) {
	at := func(pod string, second int64) *trainerv1.PodFailure {
		return &trainerv1.PodFailure{Pod: pod, Time: metav1.Unix(second, 0)}
	}
	failed := []batchv1.Job{{Status: batchv1.JobStatus{StartTime: new(metav1.Unix(100, 0)), Conditions: []batchv1.JobCondition{{Type: batchv1.JobFailed, Status: corev1.ConditionTrue}}}}}
	for name, c := range map[string]struct{ known, deleted, want *trainerv1.PodFailure }{
		"a deletion alone":           {nil, at("deleted", 200), at("deleted", 200)},
		"and the crash that it made": {at("peer", 201), at("deleted", 200), at("deleted", 200)},
		"the peers of a crash":       {at("crashed", 200), at("peer", 200), at("crashed", 200)},
		"an earlier suspension":      {at("crashed", 110), at("suspended", 90), at("crashed", 110)},
	} {
		NewWithT(t).Expect(OrDeletion(c.known, []trainerv1.PodFailure{*c.deleted}, failed)).To(Equal(c.want), name)
	}
}

func TestPodsThatAreLateAreNamed(t *testing.T) {
	g, then := NewWithT(t), metav1.Unix(0, 0)
	soon, later := &lifecycle.Alarm{Now: then.Add(time.Second)}, &lifecycle.Alarm{Now: then.Add(time.Minute)}
	pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p", DeletionTimestamp: &then, Finalizers: []string{"x.io/keep"}}, Spec: corev1.PodSpec{NodeName: "n"}, Status: corev1.PodStatus{
		Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: then}},
		ContainerStatuses: []corev1.ContainerStatus{{Name: "node", Ready: true}},
	}}
	e := Evidence{Pods: []corev1.Pod{pod}}
	g.Expect(Lingering(e.Pods, soon) + e.unready(soon)).To(BeEmpty())
	g.Expect(soon.Next()).To(Equal(then.Add(patience)))
	g.Expect(Lingering(e.Pods, later)).To(HavePrefix("pod p is still on node n"))
	g.Expect(e.unready(later)).To(HavePrefix("node n has stopped reporting on pod p"))
	e.Pods[0].Status.ContainerStatuses[0].Ready = false
	g.Expect(e.unready(later)).To(HavePrefix("container node of pod p is not ready"))
	e.Pods[0].Status.Phase = corev1.PodFailed
	g.Expect(Lingering(e.Pods, later)).To(HaveSuffix("kept by the finalizer x.io/keep"))
}
