// Package resources does arithmetic on resource lists.
package resources

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/trainyard-dev/trainyard/internal/text"
)

// Add adds times of each amount to sum, and returns sum, which may be nil. Times may be negative.
func Add(sum, amounts corev1.ResourceList, times int64) corev1.ResourceList {
	if sum == nil {
		sum = corev1.ResourceList{}
	}
	for name, amount := range amounts {
		total, product := Bound(sum[name]).DeepCopy(), Bound(amount).DeepCopy()
		product.Mul(times)
		total.Add(product)
		sum[name] = Bound(total)
	}
	return sum
}

// Left returns what remains of each resource in have, which is never less than zero.
func Left(have, used corev1.ResourceList) corev1.ResourceList {
	left := make(corev1.ResourceList, len(have))
	for name, amount := range have {
		amount = Bound(amount).DeepCopy()
		if amount.Sub(Bound(used[name])); amount.Sign() < 0 {
			amount.Set(0)
		}
		left[name] = amount
	}
	return left
}

// Least returns, of each resource that both lists have, the smaller amount.
func Least(a, b corev1.ResourceList) corev1.ResourceList {
	least := make(corev1.ResourceList, len(a))
	for name, amount := range a {
		if other, both := b[name]; both {
			if least[name], other = Bound(amount), Bound(other); other.Cmp(least[name]) < 0 {
				least[name] = other
			}
		}
	}
	return least
}

// IsGPU tells whether a resource is a GPU, whoever makes it. It may stand for a DeviceClass.
func IsGPU(name corev1.ResourceName) bool {
	return strings.HasSuffix(string(name), "/gpu") || strings.HasPrefix(string(name), resourcev1.ResourceDeviceClassPrefix+"gpu.")
}

// GPUs sums the GPUs in a list.
func GPUs(list corev1.ResourceList) (gpus int64) {
	for name, amount := range list {
		if IsGPU(name) {
			amount = Bound(amount)
			gpus = min(gpus+max(amount.Value(), 0), most)
		}
	}
	return gpus
}

// modelLabels name a node's GPUs, under the device plugins and the clouds.
var modelLabels = []string{
	"nvidia.com/gpu.product", "amd.com/gpu.product-name", "cloud.google.com/gke-accelerator",
	"karpenter.k8s.aws/instance-gpu-name", "k8s.amazonaws.com/accelerator", "accelerator",
}

// GPUModel names the GPUs of a node with these labels, or else returns the name of their resource.
func GPUModel(labels map[string]string, resource corev1.ResourceName) string {
	for _, key := range modelLabels {
		if labels[key] != "" {
			return text.Line(labels[key], 100)
		}
	}
	return text.Line(string(resource), 100)
}
