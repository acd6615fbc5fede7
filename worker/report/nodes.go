package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	resourcehelper "k8s.io/component-helpers/resource"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/pods"
	"github.com/trainyard-dev/trainyard/internal/resources"
)

var onePod = corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}

// describeNodes groups the usable nodes into shapes, and returns the labels that it left out.
func describeNodes(nodes []corev1.Node, running []corev1.Pod) (shapes []yardv1.NodeShape, omitted []string) {
	used := map[string]corev1.ResourceList{}
	for i := range running {
		if pod := &running[i]; pod.Spec.NodeName != "" && !pods.Ended(pod.Status.Phase) {
			sum := resources.Add(used[pod.Spec.NodeName], resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}), 1)
			used[pod.Spec.NodeName] = resources.Add(sum, onePod, 1)
		}
	}
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(node corev1.Node) bool { return !usable(&node) })

	// A label that names single nodes would make each its own shape. In a small cluster that is
	// harmless; in a large one, the most various labels go first.
	shapes = group(nodes, used, nil)
	for _, label := range mostVarious(nodes) {
		if len(shapes) <= yardv1.MaxNodeShapes {
			break
		}
		omitted = append(omitted, label)
		shapes = group(nodes, used, omitted)
	}
	shapes = shapes[:min(len(shapes), yardv1.MaxNodeShapes)]
	boundFreeGroups(shapes)
	return shapes, omitted
}

func usable(node *corev1.Node) bool {
	return !node.Spec.Unschedulable && node.DeletionTimestamp == nil && slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

func mostVarious(nodes []corev1.Node) []string {
	if len(nodes) <= yardv1.MaxNodeShapes {
		return nil
	}
	values := map[string]sets.Set[string]{}
	for i := range nodes {
		for key, value := range nodes[i].Labels {
			if values[key] == nil {
				values[key] = sets.New[string]()
			}
			values[key].Insert(value)
		}
	}
	return slices.SortedFunc(maps.Keys(values), func(a, b string) int { return cmp.Or(len(values[b])-len(values[a]), cmp.Compare(a, b)) })
}

// group returns shapes in a stable order, so that an unchanged cluster gives an equal report.
func group(nodes []corev1.Node, used map[string]corev1.ResourceList, omitted []string) []yardv1.NodeShape {
	type building struct {
		shape yardv1.NodeShape
		free  map[string]yardv1.FreeNodes
	}
	byKey := map[string]*building{}
	for i := range nodes {
		shape := shapeOf(&nodes[i], omitted)
		key := fmt.Sprint(labels.Set(shape.Labels).String(), shape.Taints, resourceKey(shape.Allocatable))
		if byKey[key] == nil {
			byKey[key] = &building{shape, map[string]yardv1.FreeNodes{}}
		}
		left := resources.Left(shape.Allocatable, used[nodes[i].Name])
		free, leftKey := byKey[key].free, resourceKey(left)
		free[leftKey] = yardv1.FreeNodes{Nodes: free[leftKey].Nodes + 1, Resources: left}
	}
	var shapes []yardv1.NodeShape
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		b := byKey[key]
		for _, leftKey := range slices.Sorted(maps.Keys(b.free)) {
			b.shape.Free = append(b.shape.Free, b.free[leftKey])
		}
		shapes = append(shapes, b.shape)
	}
	return shapes
}

func shapeOf(node *corev1.Node, omitted []string) yardv1.NodeShape {
	shape := yardv1.NodeShape{Labels: maps.Clone(node.Labels), Allocatable: maps.Clone(node.Status.Allocatable)}
	maps.DeleteFunc(shape.Labels, func(key, _ string) bool { return slices.Contains(omitted, key) })
	maps.DeleteFunc(shape.Allocatable, func(_ corev1.ResourceName, amount resource.Quantity) bool { return amount.IsZero() })
	for _, taint := range node.Spec.Taints {
		if taint.Effect != corev1.TaintEffectPreferNoSchedule {
			shape.Taints = append(shape.Taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
		}
	}
	return shape
}

func resourceKey(list corev1.ResourceList) string {
	var key strings.Builder
	for _, name := range slices.Sorted(maps.Keys(list)) {
		amount := list[name]
		key.WriteString(string(name) + "=" + amount.String() + ",")
	}
	return key.String()
}

// boundFreeGroups keeps a report small by calling the fullest nodes of each shape full.
func boundFreeGroups(shapes []yardv1.NodeShape) {
	groups := 0
	for _, shape := range shapes {
		groups += len(shape.Free)
	}
	if groups <= yardv1.MaxFreeGroups {
		return
	}
	for i := range shapes {
		free := shapes[i].Free
		keep := len(free) * (yardv1.MaxFreeGroups - len(shapes)) / groups
		slices.SortStableFunc(free, func(a, b yardv1.FreeNodes) int {
			return cmp.Or(cmp.Compare(resources.GPUs(b.Resources), resources.GPUs(a.Resources)), b.Resources.Cpu().Cmp(*a.Resources.Cpu()))
		})
		var full yardv1.FreeNodes
		for _, rest := range free[keep:] {
			full.Nodes += rest.Nodes
		}
		shapes[i].Free = append(free[:keep], full)
	}
}

// countedJobs names the TrainJobs whose main pods all have nodes.
func countedJobs(jobSets []jobset.JobSet, pods []corev1.Pod) (counted []string) {
	type replicatedJob struct {
		jobSet types.UID
		name   string
	}
	bound := map[replicatedJob]int{}
	for i := range pods {
		if pod := &pods[i]; pod.Spec.NodeName != "" && pod.Status.Phase != corev1.PodFailed && pod.DeletionTimestamp == nil {
			bound[replicatedJob{types.UID(pod.Labels[jobset.JobSetUIDKey]), pod.Labels[jobset.ReplicatedJobNameKey]}]++
		}
	}
	if len(bound) == 0 {
		return nil
	}
	for i := range jobSets {
		set := &jobSets[i]
		owner := metav1.GetControllerOfNoCopy(set)
		if owner != nil && !jobsets.Result(set).Final() && !slices.ContainsFunc(jobsets.Main(&set.Spec), func(r *jobset.ReplicatedJob) bool {
			return bound[replicatedJob{set.UID, r.Name}] < jobsets.Pods(r)
		}) {
			counted = append(counted, yardv1.ShortUID(owner.UID))
		}
	}
	slices.Sort(counted)
	return counted[:min(len(counted), yardv1.MaxCountedJobs)]
}
