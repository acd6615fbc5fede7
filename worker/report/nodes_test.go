package report

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

func node(name string) corev1.Node {
	return corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name, "pool": "a"}},
		Status: corev1.NodeStatus{
			Allocatable: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("8"), corev1.ResourcePods: resource.MustParse("10")},
			Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}

func pod(node string, milliCPU int64, phase corev1.PodPhase) corev1.Pod {
	requests := corev1.ResourceList{corev1.ResourceCPU: *resource.NewMilliQuantity(milliCPU, resource.DecimalSI)}
	return corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{jobset.JobSetUIDKey: "set", jobset.ReplicatedJobNameKey: "node"}},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}},
		Status:     corev1.PodStatus{Phase: phase},
	}
}

func TestOnlyLivePodsOnUsableNodesCount(t *testing.T) {
	g, cordoned, down := NewWithT(t), node("cordoned"), node("down")
	cordoned.Spec.Unschedulable, down.Status.Conditions[0].Status = true, corev1.ConditionUnknown
	shapes, omitted := describeNodes([]corev1.Node{cordoned, node("up"), down}, []corev1.Pod{
		pod("up", 1500, corev1.PodRunning), pod("up", 500, corev1.PodPending), pod("up", 4000, corev1.PodSucceeded), pod("", 4000, corev1.PodPending),
	})
	g.Expect(omitted).To(BeEmpty())
	g.Expect(shapes).To(HaveLen(1))
	g.Expect(resourceKey(shapes[0].Free[0].Resources)).To(Equal("cpu=6,pods=8,"))
}

func TestALargeClusterStaysWithinBoundsAndKeepsEveryNode(t *testing.T) {
	g := NewWithT(t)
	var nodes []corev1.Node
	var pods []corev1.Pod
	for i := range int64(5000) {
		nodes, pods = append(nodes, node(fmt.Sprint(i))), append(pods, pod(fmt.Sprint(i), i, corev1.PodRunning))
	}
	shapes, omitted := describeNodes(nodes, pods)
	g.Expect(omitted).To(Equal([]string{corev1.LabelHostname}))
	g.Expect(shapes).To(ConsistOf(HaveField("Labels", map[string]string{"pool": "a"})))
	g.Expect(shapes[0].Free).To(HaveLen(yardv1.MaxFreeGroups))
	g.Expect(shapes[0].Free[0].Resources.Cpu().String()).To(Equal("8"))
	var total int32
	for _, group := range shapes[0].Free {
		total += group.Nodes
	}
	g.Expect(total).To(BeEquivalentTo(5000))
}

func TestAJobIsCountedOnceAllItsPodsHaveNodes(t *testing.T) {
	g := NewWithT(t)
	sets := []jobset.JobSet{{
		ObjectMeta: metav1.ObjectMeta{UID: "set", OwnerReferences: []metav1.OwnerReference{{UID: "00000000-0000-0000-0000-0123456789ab", Controller: new(true)}}},
		Spec:       jobset.JobSetSpec{ReplicatedJobs: []jobset.ReplicatedJob{{Name: "node", Template: batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Parallelism: new(int32(2))}}}}},
	}}
	pods := []corev1.Pod{pod("a", 1, corev1.PodRunning), pod("", 1, corev1.PodPending), pod("b", 1, corev1.PodFailed)}
	g.Expect(countedJobs(sets, pods)).To(BeEmpty())
	g.Expect(countedJobs(sets, append(pods, pod("b", 1, corev1.PodPending)))).To(Equal([]string{"0123456789ab"}))
}
