package report

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/utils/ptr"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/resources"
)

// highestUserPriority leaves out Kubernetes' own classes, which every cluster has and no job uses.
const highestUserPriority = 1_000_000_000

// classesBudget bounds the RuntimeClasses of a report, in bytes of JSON.
const classesBudget = 32 << 10

func describeRuntimeClasses(classes []nodev1.RuntimeClass) (described []yardv1.RuntimeClass) {
	for i := range classes {
		if class := &classes[i]; class.Scheduling != nil || class.Overhead != nil {
			rules := ptr.Deref(class.Scheduling, nodev1.Scheduling{})
			described = append(described, yardv1.RuntimeClass{
				Name: class.Name, NodeRules: yardv1.NodeRules{NodeSelector: rules.NodeSelector, Tolerations: rules.Tolerations},
				Overhead: resources.BoundAll(ptr.Deref(class.Overhead, nodev1.Overhead{}).PodFixed),
			})
		}
	}
	slices.SortFunc(described, func(a, b yardv1.RuntimeClass) int { return cmp.Compare(a.Name, b.Name) })
	for len(described) > yardv1.MaxClasses || sizeOf(described) > classesBudget {
		described = described[:len(described)-1]
	}
	return described
}

// describePriorities returns the classes that may preempt, and in rising order the values by which
// pods are told apart for them. Of too many values some are left out, which only hides room.
func describePriorities(classes []schedulingv1.PriorityClass) (described []yardv1.PriorityClass, values []int32) {
	unnamed := schedulingv1.PriorityClass{}
	for _, class := range classes {
		if class.GlobalDefault {
			unnamed.Value, unnamed.PreemptionPolicy = class.Value, class.PreemptionPolicy
		}
	}
	for _, class := range append(slices.Clip(classes), unnamed) {
		if class.Value <= highestUserPriority && ptr.Deref(class.PreemptionPolicy, "") != corev1.PreemptNever {
			described = append(described, yardv1.PriorityClass{Name: class.Name, Value: class.Value})
		}
	}
	slices.SortFunc(described, func(a, b yardv1.PriorityClass) int {
		return cmp.Or(cmp.Compare(a.Value, b.Value), cmp.Compare(a.Name, b.Name))
	})
	described = described[:min(len(described), yardv1.MaxClasses)]
	for _, class := range described {
		values = append(values, class.Value)
	}
	values = slices.Compact(values)
	return described, values[:min(len(values), yardv1.MaxPriorities)]
}
