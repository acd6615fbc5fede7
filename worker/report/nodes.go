package report

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/pods"
	"github.com/trainyard-dev/trainyard/internal/resources"
)

var onePod = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}

// usage is what the pods of one node ask for.
type usage struct {
	all corev1.ResourceList
	// lasting is the part of the pods that never end by themselves.
	lasting corev1.ResourceList
	// below holds, for each priority of a report, the part of the pods that only it and higher ones may preempt.
	below map[int32]corev1.ResourceList
}

// usageByNode takes the priorities in rising order.
func usageByNode(running []*corev1.Pod, priorities []int32) map[string]usage {
	byNode := map[string]usage{}
	for _, pod := range running {
		if pod.Spec.NodeName == "" || pods.Ended(pod.Status.Phase) {
			continue
		}
		used, requests := byNode[pod.Spec.NodeName], resources.Add(resources.OfPod(&pod.Spec), onePod, 1)
		if used.all = resources.Add(used.all, requests, 1); pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
			used.lasting = resources.Add(used.lasting, requests, 1)
		}
		if j := slices.IndexFunc(priorities, func(p int32) bool { return p > ptr.Deref(pod.Spec.Priority, 0) }); j >= 0 {
			if used.below == nil {
				used.below = map[int32]corev1.ResourceList{}
			}
			used.below[priorities[j]] = resources.Add(used.below[priorities[j]], requests, 1)
		}
		byNode[pod.Spec.NodeName] = used
	}
	return byNode
}

// describeNodes groups the usable nodes into shapes.
func describeNodes(nodes []corev1.Node, running []*corev1.Pod, priorities []int32, devices map[string]nodeDevices) yardv1.Room {
	byNode := usageByNode(running, priorities)
	var all []usableNode
	for i := range nodes {
		if !usable(&nodes[i]) {
			continue
		}
		node, used := usableNode{labels: nodes[i].Labels, allocatable: resources.Add(nil, nodes[i].Status.Allocatable, 1)}, byNode[nodes[i].Name]
		maps.DeleteFunc(node.allocatable, func(_ corev1.ResourceName, amount resource.Quantity) bool { return amount.IsZero() })
		used.all = devices[nodes[i].Name].addTo(node.allocatable, used.all)
		if node.free = resources.Left(node.allocatable, used.all); used.lasting != nil {
			node.eventual = resources.Left(node.allocatable, used.lasting)
		}
		for _, priority := range priorities {
			if used.below[priority] != nil {
				used.all = resources.Left(used.all, used.below[priority])
				node.preempted = append(node.preempted, yardv1.Preempted{Priority: priority, Resources: resources.Left(node.allocatable, used.all)})
			}
		}
		for _, taint := range nodes[i].Spec.Taints {
			if taint.Effect != corev1.TaintEffectPreferNoSchedule {
				node.taints = append(node.taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
			}
		}
		all = append(all, node)
	}
	return describeShapes(all)
}

func usable(node *corev1.Node) bool {
	return !node.Spec.Unschedulable && node.DeletionTimestamp == nil && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// countedJobs names the TrainJobs whose main pods all have nodes. Labels and owners are anyone's
// to write, so a pod counts only in its own namespace, and a JobSet only if exists finds its job there.
func countedJobs(jobSets []jobset.JobSet, pods []*corev1.Pod, exists func(client.ObjectKey, types.UID) bool) (counted []string) {
	type replicatedJob struct {
		jobSet          types.UID
		namespace, name string
	}
	bound := map[replicatedJob]int{}
	for _, pod := range pods {
		if pod.Spec.NodeName != "" && pod.Status.Phase != corev1.PodFailed && pod.DeletionTimestamp == nil {
			bound[replicatedJob{types.UID(pod.Labels[jobset.JobSetUIDKey]), pod.Namespace, pod.Labels[jobset.ReplicatedJobNameKey]}]++
		}
	}
	if len(bound) == 0 {
		return nil
	}
	for i := range jobSets {
		set := &jobSets[i]
		owner, madeFor := metav1.GetControllerOfNoCopy(set), jobsets.MadeFor(set)
		if owner != nil && !jobsets.Result(set).Final() && !slices.ContainsFunc(jobsets.Main(&set.Spec), func(r *jobset.ReplicatedJob) bool {
			return bound[replicatedJob{set.UID, set.Namespace, r.Name}] < jobsets.Pods(r)
		}) && exists(client.ObjectKey{Namespace: set.Namespace, Name: owner.Name}, madeFor) {
			counted = append(counted, yardv1.ShortUID(madeFor))
		}
	}
	slices.Sort(counted)
	return counted[:min(len(counted), yardv1.MaxCountedJobs)]
}
