package report

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/pods"
	"github.com/trainyard-dev/trainyard/internal/resources"
)

var onePod = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}

// describeNodes groups the usable nodes into shapes.
func describeNodes(nodes []corev1.Node, running []corev1.Pod) yardv1.Room {
	used := map[string]corev1.ResourceList{}
	for i := range running {
		if pod := &running[i]; pod.Spec.NodeName != "" && !pods.Ended(pod.Status.Phase) {
			used[pod.Spec.NodeName] = resources.Add(resources.Add(used[pod.Spec.NodeName], resources.OfPod(&pod.Spec), 1), onePod, 1)
		}
	}
	var all []usableNode
	for i := range nodes {
		if !usable(&nodes[i]) {
			continue
		}
		node := usableNode{labels: nodes[i].Labels, allocatable: resources.BoundAll(nodes[i].Status.Allocatable)}
		maps.DeleteFunc(node.allocatable, func(_ corev1.ResourceName, amount resource.Quantity) bool { return amount.IsZero() })
		node.free = resources.Left(node.allocatable, used[nodes[i].Name])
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
func countedJobs(jobSets []jobset.JobSet, pods []corev1.Pod, exists func(client.ObjectKey, types.UID) bool) (counted []string) {
	type replicatedJob struct {
		jobSet          types.UID
		namespace, name string
	}
	bound := map[replicatedJob]int{}
	for i := range pods {
		if pod := &pods[i]; pod.Spec.NodeName != "" && pod.Status.Phase != corev1.PodFailed && pod.DeletionTimestamp == nil {
			bound[replicatedJob{types.UID(pod.Labels[jobset.JobSetUIDKey]), pod.Namespace, pod.Labels[jobset.ReplicatedJobNameKey]}]++
		}
	}
	if len(bound) == 0 {
		return nil
	}
	for i := range jobSets {
		set := &jobSets[i]
		owner := metav1.GetControllerOfNoCopy(set)
		if owner != nil && !jobsets.Result(set).Final() && !slices.ContainsFunc(jobsets.Main(&set.Spec), func(r *jobset.ReplicatedJob) bool {
			return bound[replicatedJob{set.UID, set.Namespace, r.Name}] < jobsets.Pods(r)
		}) && exists(client.ObjectKey{Namespace: set.Namespace, Name: owner.Name}, owner.UID) {
			counted = append(counted, yardv1.ShortUID(owner.UID))
		}
	}
	slices.Sort(counted)
	return counted[:min(len(counted), yardv1.MaxCountedJobs)]
}
