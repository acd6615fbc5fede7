package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/resources"
)

// Budgets in bytes of JSON. With them a report of 5,000 nodes and as many jobs is under 256 KiB.
const (
	shapesBudget = 144 << 10
	// labelsBudget is the part of that which the shapes' labels may take.
	labelsBudget  = 64 << 10
	omittedBudget = 16 << 10
	// maxLabels is how many keys are considered at all.
	maxLabels = 1000
)

// selective matches the labels by which jobs choose their GPUs and where those are. They go last.
var selective = regexp.MustCompile(`(?i)gpu|accelerator|tpu|nvidia\.com/(mig|cuda)|instance-?(type|family)|node-?(pool|group)|capacity-type|/(zone|region|arch|os)$`)

// precision is how many leading bits of an amount tell two nodes apart. GPUs always count in full.
type precision int

const (
	exact precision = 53
	// onlyCPU tells nodes apart by their CPUs, to a power of two, and onlyGPUs by nothing else.
	onlyCPU  precision = 0
	onlyGPUs precision = -1
	// onlyFreeGPUs also leaves out what pods may be preempted, and which never end.
	onlyFreeGPUs precision = -2
)

// usableNode is a node as placement sees it.
type usableNode struct {
	labels            map[string]string
	taints            []corev1.Taint
	allocatable, free corev1.ResourceList
	// These are empty unless they differ from allocatable and from free.
	eventual  corev1.ResourceList
	preempted []yardv1.Preempted
}

// roomKey is equal for nodes that have about the same room for every job.
func (n *usableNode) roomKey(bits precision) string {
	key := keyOf(n.free, bits) + "|" + keyOf(n.eventual, min(bits, 5))
	for _, preempted := range n.preempted {
		key += fmt.Sprint("|", preempted.Priority, keyOf(preempted.Resources, bits))
	}
	return key
}

// describeShapes groups nodes as finely as the budget allows. A group has the least of what its
// nodes have, so a job that fits the report fits the nodes, and every GPU is counted.
func describeShapes(nodes []usableNode) (room yardv1.Room) {
	for _, maxShapes := range []int{yardv1.MaxNodeShapes, 50, 10} {
		groups := bySize(nodes, maxShapes/2)
		groups, kept, omitted := byLabels(groups, maxShapes)
		for _, bits := range []precision{exact, 5, 3, 1, onlyCPU, onlyGPUs, onlyFreeGPUs} {
			room = yardv1.Room{NodeShapes: shapesOf(groups, kept, bits)}
			noteOmissions(&room, omitted, bits)
			if fits(room.NodeShapes) {
				return room
			}
		}
	}
	// Only hundreds of different numbers and kinds of GPU come to this.
	for !fits(room.NodeShapes) {
		room.NodeShapes = room.NodeShapes[:len(room.NodeShapes)/2]
	}
	room.Omitted = append(room.Omitted, "some nodes, as they are of too many kinds")
	return room
}

func fits(shapes []yardv1.NodeShape) bool {
	groups := 0
	for _, shape := range shapes {
		groups += len(shape.Free)
	}
	return len(shapes) <= yardv1.MaxNodeShapes && groups <= yardv1.MaxFreeGroups && sizeOf(shapes) <= shapesBudget
}

func sizeOf[T any](value T) int {
	// A report holds nothing that JSON cannot encode.
	text, _ := json.Marshal(value)
	return len(text)
}

func noteOmissions(room *yardv1.Room, labels []string, bits precision) {
	size := 0
	for _, key := range labels {
		if size += len(key) + len(`"",`); size > omittedBudget {
			room.MoreOmittedLabels = true
			break
		}
		room.OmittedLabels = append(room.OmittedLabels, key)
	}
	if len(labels) > 0 {
		room.Omitted = append(room.Omitted, "some node labels")
	}
	if bits != exact {
		room.Omitted = append(room.Omitted, "some free CPU and memory")
	}
	if bits == onlyFreeGPUs {
		room.Omitted = append(room.Omitted, "what preemption would free")
	}
}

// groupBy returns groups in a stable order, so that an unchanged cluster gives an equal report.
func groupBy(nodes []usableNode, keyOf func(*usableNode) string) (groups [][]usableNode) {
	byKey := map[string][]usableNode{}
	for i := range nodes {
		key := keyOf(&nodes[i])
		byKey[key] = append(byKey[key], nodes[i])
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		groups = append(groups, byKey[key])
	}
	return groups
}

// bySize groups by size and taints. Nodes of one type differ by a few KiB of memory, so even the
// finest grouping rounds. The last gives up the taints, which the worker's scheduler still sees.
func bySize(nodes []usableNode, most int) (groups [][]usableNode) {
	for _, bits := range []precision{7, 3, onlyCPU, onlyGPUs} {
		if groups = groupBy(nodes, func(n *usableNode) string { return fmt.Sprint(keyOf(n.allocatable, bits), n.taints) }); len(groups) <= most {
			return groups
		}
	}
	return groupBy(nodes, func(n *usableNode) string { return keyOf(n.allocatable, onlyGPUs) })
}

func keyOf(list corev1.ResourceList, bits precision) string {
	var key []byte
	for _, name := range slices.Sorted(maps.Keys(list)) {
		amount := list[name]
		fraction, exponent := math.Frexp(amount.AsApproximateFloat64())
		switch {
		case resources.IsGPU(name) || strings.Contains(string(name), "/mig-"):
		case bits <= onlyGPUs || bits == onlyCPU && name != corev1.ResourceCPU:
			continue
		default:
			fraction = math.Floor(math.Ldexp(fraction, max(int(bits), 1)))
		}
		key = strconv.AppendFloat(append(append(key, name...), '='), fraction, 'g', -1, 64)
		key = append(strconv.AppendInt(append(key, 'p'), int64(exponent), 10), ',')
	}
	return string(key)
}

// byLabels splits the groups by each label that still fits: the selective ones first, and then
// those with the fewest values.
func byLabels(groups [][]usableNode, maxShapes int) (_ [][]usableNode, kept, omitted []string) {
	values := map[string]sets.Set[string]{}
	for _, group := range groups {
		for _, node := range group {
			for key, value := range node.labels {
				if values[key] == nil {
					values[key] = sets.New[string]()
				}
				if len(values[key]) <= maxShapes {
					values[key].Insert(value)
				}
			}
		}
	}
	rank := map[string]int{}
	for key := range values {
		if rank[key] = len(values[key]); !selective.MatchString(key) {
			rank[key] += 2 * maxShapes
		}
	}
	for i, key := range slices.SortedFunc(maps.Keys(rank), func(a, b string) int { return cmp.Or(rank[a]-rank[b], cmp.Compare(a, b)) }) {
		if i >= maxLabels || len(values[key]) > maxShapes {
			omitted = append(omitted, key)
			continue
		}
		var split [][]usableNode
		for _, group := range groups {
			split = append(split, groupBy(group, func(n *usableNode) string { return labelKey(n, key) })...)
		}
		if with := append(slices.Clip(kept), key); len(split) <= maxShapes && labelsSize(split, with) <= labelsBudget {
			groups, kept = split, with
		} else {
			omitted = append(omitted, key)
		}
	}
	return groups, kept, omitted
}

func labelKey(n *usableNode, key string) string {
	if value, has := n.labels[key]; has {
		return value
	}
	// No label has this value.
	return " "
}

func labelsSize(groups [][]usableNode, keys []string) (size int) {
	for _, group := range groups {
		for _, key := range keys {
			if value, has := group[0].labels[key]; has {
				size += len(key) + len(value) + len(`"":"",`)
			}
		}
	}
	return size
}

func shapesOf(groups [][]usableNode, labels []string, bits precision) (shapes []yardv1.NodeShape) {
	for _, group := range groups {
		shape := yardv1.NodeShape{
			Labels: map[string]string{}, Taints: slices.Clone(group[0].taints),
			Allocatable: least(group, func(n *usableNode) corev1.ResourceList { return n.allocatable }),
		}
		for _, key := range labels {
			if value, has := group[0].labels[key]; has {
				shape.Labels[key] = value
			}
		}
		for _, node := range group {
			shape.Taints = slices.DeleteFunc(shape.Taints, func(taint corev1.Taint) bool { return !slices.Contains(node.taints, taint) })
		}
		// No node may show more free than its shape has, or an idle group would fall apart.
		capped := slices.Clone(group)
		for i := range capped {
			if capped[i].free = resources.Least(shape.Allocatable, capped[i].free); bits == onlyFreeGPUs {
				capped[i].eventual, capped[i].preempted = nil, nil
			}
		}
		for _, same := range groupBy(capped, func(n *usableNode) string { return n.roomKey(bits) }) {
			shape.Free = append(shape.Free, freeOf(same))
		}
		shapes = append(shapes, shape)
	}
	return shapes
}

func freeOf(same []usableNode) yardv1.FreeNodes {
	free := yardv1.FreeNodes{
		Nodes: int32(len(same)), Resources: least(same, func(n *usableNode) corev1.ResourceList { return n.free }),
		Eventual: least(same, func(n *usableNode) corev1.ResourceList { return n.eventual }),
	}
	for i, first := range same[0].preempted {
		free.Preempted = append(free.Preempted, yardv1.Preempted{
			Priority: first.Priority, Resources: least(same, func(n *usableNode) corev1.ResourceList { return n.preempted[i].Resources }),
		})
	}
	return free
}

func least(nodes []usableNode, of func(*usableNode) corev1.ResourceList) corev1.ResourceList {
	list := of(&nodes[0])
	for i := range nodes[1:] {
		list = resources.Least(list, of(&nodes[i+1]))
	}
	return list
}
