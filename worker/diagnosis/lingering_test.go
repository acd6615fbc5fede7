package diagnosis

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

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
