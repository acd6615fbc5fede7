package resources

import (
	"math"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
)

// most is beyond any cluster, and fits an int64.
const most = 1e18

// Bound cuts an amount down to what arithmetic is quick on. To compare or add 1e999999999 is to
// write out all its digits.
func Bound(amount resource.Quantity) resource.Quantity {
	switch size := math.Abs(amount.AsApproximateFloat64()); {
	case size > 0 && size <= most:
		return amount
	case size > most:
		return *resource.NewQuantity(int64(amount.Sign())*most, resource.DecimalSI)
	}
	return resource.Quantity{Format: amount.Format}
}

// BoundAll returns a new list, or nil for nil.
func BoundAll(list corev1.ResourceList) corev1.ResourceList {
	if list == nil {
		return nil
	}
	bounded := make(corev1.ResourceList, len(list))
	for name, amount := range list {
		bounded[name] = Bound(amount)
	}
	return bounded
}

// OfPod returns what a pod asks of its node.
func OfPod(spec *corev1.PodSpec) corev1.ResourceList {
	bounded := func(containers []corev1.Container) (all []corev1.Container) {
		for i := range containers {
			all = append(all, corev1.Container{
				RestartPolicy: containers[i].RestartPolicy, Resources: corev1.ResourceRequirements{Requests: BoundAll(containers[i].Resources.Requests)},
			})
		}
		return all
	}
	pod := corev1.Pod{Spec: corev1.PodSpec{InitContainers: bounded(spec.InitContainers), Containers: bounded(spec.Containers), Overhead: BoundAll(spec.Overhead)}}
	if spec.Resources != nil {
		pod.Spec.Resources = &corev1.ResourceRequirements{Requests: BoundAll(spec.Resources.Requests)}
	}
	return resourcehelper.PodRequests(&pod, resourcehelper.PodResourcesOptions{})
}
