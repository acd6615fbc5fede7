package simulate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/resources"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// maxNodes bounds a fleet.
const maxNodes = 100_000

// Cluster is a worker as far as a trace can tell.
type Cluster struct {
	// Nodes has the GPUs of each.
	Nodes      []int64
	Preference int32
	PacksPods  bool
}

var nodesPattern = regexp.MustCompile(`^([1-9]\d{0,5})[x×*]([1-9]\d{0,2})$`)

// ParseFleet reads clusters such as 64x8,4x8+16x4: commas between clusters, each NODESxGPUS or a sum of those.
func ParseFleet(description string) (fleet []Cluster, _ error) {
	total := 0
	for part := range strings.SplitSeq(strings.ToLower(strings.Join(strings.Fields(description), "")), ",") {
		if part == "" {
			continue
		}
		var cluster Cluster
		for pool := range strings.SplitSeq(part, "+") {
			match := nodesPattern.FindStringSubmatch(pool)
			if match == nil {
				return nil, fmt.Errorf("%q is not a number of nodes and the GPUs of each, such as 16x8", text.Line(pool, 40))
			}
			// The pattern admits only small numbers.
			nodes, _ := strconv.Atoi(match[1])
			gpus, _ := strconv.ParseInt(match[2], 10, 64)
			if total += nodes; total > maxNodes {
				return nil, fmt.Errorf("a fleet may have %d nodes", maxNodes)
			}
			cluster.Nodes = append(cluster.Nodes, slices.Repeat([]int64{gpus}, nodes)...)
		}
		fleet = append(fleet, cluster)
	}
	return fleet, nil
}

// ClusterOf returns a live cluster with the GPUs that jobs can have.
func ClusterOf(object *yardv1.WorkerCluster, room *yardv1.Room) Cluster {
	cluster := Cluster{Preference: object.Spec.Preference, PacksPods: room.PacksPods}
	for _, shape := range room.NodeShapes {
		for _, group := range shape.Free {
			gpus := resources.GPUs(shape.Allocatable)
			if len(group.Eventual) > 0 {
				gpus = resources.GPUs(group.Eventual)
			}
			if gpus > 0 {
				cluster.Nodes = append(cluster.Nodes, slices.Repeat([]int64{min(gpus, maxGPUs)}, min(int(group.Nodes), maxNodes-len(cluster.Nodes)))...)
			}
		}
	}
	return cluster
}

const gpu corev1.ResourceName = "nvidia.com/gpu"

// counted is the one copy that every job is booked as, since each is on its nodes at once.
const counted = "counted"

// worker stands for a cluster's kube-scheduler and its report. It knows nothing of the hub's plans.
type worker struct {
	Cluster
	object yardv1.WorkerCluster
	free   []int64
}

func newWorker(index int, cluster Cluster) *worker {
	w := &worker{Cluster: cluster, free: slices.Clone(cluster.Nodes)}
	// The hub breaks a tie by name.
	w.object.Name, w.object.Spec.Preference = fmt.Sprintf("%06d", index), cluster.Preference
	return w
}

func nodeWith(gpus int64) corev1.ResourceList {
	return corev1.ResourceList{gpu: *resource.NewQuantity(gpus, resource.DecimalSI), corev1.ResourcePods: *resource.NewQuantity(maxJobs, resource.DecimalSI)}
}

func (w *worker) report() *placement.Cluster {
	type kind struct{ size, free int64 }
	counts := map[kind]int32{}
	for i, free := range w.free {
		counts[kind{w.Nodes[i], free}]++
	}
	room := yardv1.Room{NewNamespaceLabels: map[string]string{}, Counted: []string{counted}, PacksPods: w.PacksPods}
	size := int64(0)
	for _, k := range slices.SortedFunc(maps.Keys(counts), func(a, b kind) int { return cmp.Or(cmp.Compare(a.size, b.size), cmp.Compare(a.free, b.free)) }) {
		if k.size != size {
			room.NodeShapes, size = append(room.NodeShapes, yardv1.NodeShape{Allocatable: nodeWith(k.size)}), k.size
		}
		shape := &room.NodeShapes[len(room.NodeShapes)-1]
		shape.Free = append(shape.Free, yardv1.FreeNodes{Nodes: counts[k], Resources: nodeWith(k.free)})
	}
	return placement.NewCluster(&w.object, "", &room)
}

// schedule puts a packed pod on the node with the most GPUs in use, and any other on that with the most free.
func (w *worker) schedule(pods, gpus int64) (nodes []int, _ error) {
	score := func(i int) int64 { return w.free[i] }
	if w.PacksPods && pods == 1 && jobsets.Small(gpus) {
		score = func(i int) int64 { return (w.Nodes[i]-w.free[i])*maxGPUs - w.free[i] }
	}
	for range pods {
		best := -1
		for i, free := range w.free {
			if free >= gpus && (best < 0 || score(i) > score(best)) {
				best = i
			}
		}
		if best < 0 {
			w.release(nodes, gpus)
			return nil, errors.New("no node has room")
		}
		w.free[best], nodes = w.free[best]-gpus, append(nodes, best)
	}
	return nodes, nil
}

func (w *worker) release(nodes []int, gpus int64) {
	for _, i := range nodes {
		w.free[i] += gpus
	}
}
