package resources

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/yaml"
)

func TestArithmetic(t *testing.T) {
	g := NewWithT(t)
	var node, used corev1.ResourceList
	g.Expect(yaml.Unmarshal([]byte(`{cpu: 1500m, nvidia.com/gpu: 4, amd.com/gpu: 1, example.com/gpu-memory: 80}`), &node)).To(Succeed())
	g.Expect(yaml.Unmarshal([]byte(`{cpu: 4, nvidia.com/gpu: 3, memory: 1Gi}`), &used)).To(Succeed())
	left := Left(Add(Add(nil, node, 3), node, -1), used)
	g.Expect(yaml.Marshal(left)).To(MatchYAML(`{cpu: "0", nvidia.com/gpu: "5", amd.com/gpu: "2", example.com/gpu-memory: "160"}`))
	g.Expect([]int64{GPUs(left), GPUs(node)}).To(HaveExactElements(int64(7), int64(5)))
}

func TestAbsurdAmountsAreCutDownBeforeAnyArithmetic(t *testing.T) {
	for text, want := range map[string]int64{"1e999999999": most, "-1e999999999": 0, "0e999999999": 0, "9E": most, "3": 6} {
		list := corev1.ResourceList{"nvidia.com/gpu": resource.MustParse(text)}
		container := corev1.Container{Resources: corev1.ResourceRequirements{Requests: list}}
		requests := OfPod(&corev1.PodSpec{Containers: []corev1.Container{container, container}})
		NewWithT(t).Expect([]int64{GPUs(requests), GPUs(Add(nil, list, 2))}).To(HaveEach(want), text)
		NewWithT(t).Expect(GPUs(Left(list, list))).To(BeZero(), text)
	}
}

func TestLeastKeepsTheSmallerOfWhatBothHave(t *testing.T) {
	g := NewWithT(t)
	var a, b corev1.ResourceList
	g.Expect(yaml.Unmarshal([]byte(`{cpu: 2, memory: "1e999999999", pods: 3}`), &a)).To(Succeed())
	g.Expect(yaml.Unmarshal([]byte(`{cpu: 4, memory: 1Gi, nvidia.com/gpu: 1}`), &b)).To(Succeed())
	g.Expect(yaml.Marshal(Least(a, b))).To(MatchYAML(`{cpu: "2", memory: 1Gi}`))
}

func TestGPUModel(t *testing.T) {
	for want, labels := range map[string]map[string]string{
		"nvidia.com/gpu": {"accelerator": "", "zone": "a"},
		"nvidia-l4":      {"cloud.google.com/gke-accelerator": "nvidia-l4"},
		"NVIDIA-H100":    {"accelerator": "gpu", "nvidia.com/gpu.product": "NVIDIA-H100"},
	} {
		NewWithT(t).Expect(GPUModel(labels, "nvidia.com/gpu")).To(Equal(want))
	}
}
