package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/resources"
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

func pod(node string, milliCPU int64, phase corev1.PodPhase) *corev1.Pod {
	requests := corev1.ResourceList{corev1.ResourceCPU: *resource.NewMilliQuantity(milliCPU, resource.DecimalSI)}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{jobset.JobSetUIDKey: "set", jobset.ReplicatedJobNameKey: "node"}},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: requests}}}},
		Status:     corev1.PodStatus{Phase: phase},
	}
}

func TestOnlyLivePodsOnUsableNodesCount(t *testing.T) {
	g, cordoned, down := NewWithT(t), node("cordoned"), node("down")
	cordoned.Spec.Unschedulable, down.Status.Conditions[0].Status = true, corev1.ConditionUnknown
	room := describeNodes([]corev1.Node{cordoned, node("up"), down}, []*corev1.Pod{
		pod("up", 1500, corev1.PodRunning), pod("up", 500, corev1.PodPending), pod("up", 4000, corev1.PodSucceeded), pod("", 4000, corev1.PodPending),
	}, nil, nil)
	g.Expect(room.Omitted).To(BeEmpty())
	g.Expect(room.NodeShapes).To(HaveLen(1))
	g.Expect(json.Marshal(room.NodeShapes[0].Free)).To(MatchJSON(`[{"nodes": 1, "resources": {"cpu": "6", "pods": "8"}}]`))
}

const product = "nvidia.com/gpu.product"

// largeCluster has nodes of 165 labels, whose memory differs by a few KiB and which are each
// differently full. Every sixth has 8 GPUs, of one of three models.
func largeCluster(size int) (nodes []corev1.Node, pods []*corev1.Pod) {
	for i := range size {
		n := node(fmt.Sprint("node-", i))
		for label := range 163 {
			n.Labels[fmt.Sprint("feature.node.kubernetes.io/cpu-cpuid.FEATURE", label)] = fmt.Sprint(i % (1 + label*label%7*label))
		}
		n.Status.Allocatable[corev1.ResourceMemory] = *resource.NewQuantity(250<<30+int64(i)<<12, resource.BinarySI)
		running := pod(n.Name, int64(i), corev1.PodRunning)
		if i%6 == 5 {
			n.Labels[product], n.Status.Allocatable["nvidia.com/gpu"] = fmt.Sprint("model-", i/6%3), resource.MustParse("8")
			running.Spec.Containers[0].Resources.Requests["nvidia.com/gpu"] = *resource.NewQuantity(int64(i/6%9), resource.DecimalSI)
		}
		nodes, pods = append(nodes, n), append(pods, running)
	}
	return nodes, pods
}

func TestALargeClusterReportsEveryGPUByModelAndSaysWhatItLeftOut(t *testing.T) {
	for _, size := range []int{195, 300, 5000} {
		g, want, got := NewWithT(t), map[string][3]int64{}, map[string][3]int64{}
		add := func(to map[string][3]int64, model string, nodes, gpus, free int64) {
			to[model] = [3]int64{to[model][0] + nodes, to[model][1] + nodes*gpus, to[model][2] + nodes*free}
		}
		nodes, pods := largeCluster(size)
		for i, n := range nodes {
			gpus := resources.GPUs(n.Status.Allocatable)
			add(want, n.Labels[product], 1, gpus, gpus-resources.GPUs(pods[i].Spec.Containers[0].Resources.Requests))
		}
		room := describeNodes(nodes, pods, nil, nil)
		for _, shape := range room.NodeShapes {
			for _, group := range shape.Free {
				add(got, shape.Labels[product], int64(group.Nodes), resources.GPUs(shape.Allocatable), resources.GPUs(group.Resources))
			}
		}
		g.Expect(got).To(Equal(want))
		g.Expect(room.Omitted).To(ContainElement("some node labels"))
		g.Expect(room.OmittedLabels).NotTo(ContainElement(product))
		room.Counted = slices.Repeat([]string{"0123456789ab"}, size)
		t.Logf("%d nodes: %d shapes in %d KiB", size, len(room.NodeShapes), sizeOf(room)>>10)
		g.Expect(sizeOf(room)).To(BeNumerically("<", 255<<10))
	}
}

func BenchmarkDescribeNodes(b *testing.B) {
	nodes, pods := largeCluster(5000)
	for b.Loop() {
		describeNodes(nodes, pods, nil, nil)
	}
}

func TestOneNamespacesQueuesPushOutNoOthers(t *testing.T) {
	kept := fairShare(append(slices.Repeat([]yardv1.Queue{{Namespace: "a"}}, 3*yardv1.MaxQueues), yardv1.Queue{Namespace: "b"}))
	NewWithT(t).Expect(kept).To(And(HaveLen(yardv1.MaxQueues), ContainElement(HaveField("Namespace", "b"))))
}

func TestAJobIsCountedOnceAllItsPodsHaveNodes(t *testing.T) {
	g := NewWithT(t)
	sets := []jobset.JobSet{{
		ObjectMeta: metav1.ObjectMeta{UID: "set", OwnerReferences: []metav1.OwnerReference{{UID: "00000000-0000-0000-0000-0123456789ab", Controller: new(true)}}},
		Spec:       jobset.JobSetSpec{ReplicatedJobs: []jobset.ReplicatedJob{{Name: "node", Template: batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Parallelism: new(int32(2))}}}}},
	}}
	pods := []*corev1.Pod{pod("a", 1, corev1.PodRunning), pod("", 1, corev1.PodPending), pod("b", 1, corev1.PodFailed)}
	exists := func(client.ObjectKey, types.UID) bool { return true }
	last, foreign := pod("b", 1, corev1.PodPending), pod("b", 1, corev1.PodPending)
	foreign.Namespace = "other"
	g.Expect(countedJobs(sets, append(pods, foreign), exists)).To(BeEmpty())
	g.Expect(countedJobs(sets, append(pods, last), exists)).To(Equal([]string{"0123456789ab"}))
	g.Expect(countedJobs(sets, append(pods, last), func(client.ObjectKey, types.UID) bool { return false })).To(BeEmpty())
}
