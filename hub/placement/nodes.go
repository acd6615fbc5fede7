package placement

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/trainyard-dev/trainyard/internal/resources"
)

type shape struct {
	labels labels.Set
	taints []corev1.Taint
	// eventual is what a node has free once its jobs have ended.
	eventual amounts
}

// nodeGroup is a number of nodes of one shape, each with the same room. Its map is never changed,
// so groups can be shared.
type nodeGroup struct {
	shape *shape
	free  amounts
	count int64
}

type nodes []nodeGroup

// nodeFilter is what, beside a pod set itself, decides which nodes it may use.
type nodeFilter struct {
	omitted     func(label string) bool
	tolerations []corev1.Toleration
	// packs is true if the worker steers small pods.
	packs bool
}

func (f nodeFilter) allows(set *podSet, group *nodeGroup) bool {
	return set.mayUse(group.shape, f.omitted, f.tolerations)
}

// fit tells whether all of a job's pods fit at once.
func (ns nodes) fit(d *Demand, filter nodeFilter) bool {
	for i := range d.sets {
		if !ns.holds(&d.sets[i], filter) {
			return false
		}
	}
	if len(d.sets) <= 1 {
		return true
	}
	rest := slices.Clone(ns)
	for i := range d.sets {
		var unplaced int64
		if rest, unplaced = rest.take(&d.sets[i], d.sets[i].count, filter); unplaced > 0 {
			return false
		}
	}
	return true
}

func (ns nodes) holds(set *podSet, filter nodeFilter) bool {
	var slots int64
	for i := range ns {
		if each := set.slots(ns[i].free); each > 0 && filter.allows(set, &ns[i]) {
			if slots += each * min(ns[i].count, set.count); slots >= set.count {
				return true
			}
		}
	}
	return false
}

// match tells whether each kind of pod may use some node, whatever its size.
func (ns nodes) match(d *Demand, filter nodeFilter) bool {
	for i := range d.sets {
		if !slices.ContainsFunc(ns, func(group nodeGroup) bool { return filter.allows(&d.sets[i], &group) }) {
			return false
		}
	}
	return true
}

// take places pods as the worker will, and returns how many found no node. Unless they are packed,
// kube-scheduler takes the emptiest nodes first. That leaves the least room for large pods, so a
// guess that is wrong makes a job wait on the hub, not on a worker.
func (ns nodes) take(set *podSet, pods int64, filter nodeFilter) (_ nodes, unplaced int64) {
	allowed := map[*shape]bool{}
	for i := range ns {
		if _, known := allowed[ns[i].shape]; !known {
			allowed[ns[i].shape] = filter.allows(set, &ns[i])
		}
	}
	packed := set.packed && filter.packs
	for pods > 0 {
		best, bestSlots, candidates := -1, int64(0), int64(0)
		for i := range ns {
			if slots := set.slots(ns[i].free); slots > 0 && allowed[ns[i].shape] {
				candidates += ns[i].count
				if best < 0 || packed && ns[i].free.gpus() < ns[best].free.gpus() ||
					!packed && cmp.Or(cmp.Compare(slots, bestSlots), cmp.Compare(ns[i].free.gpus(), ns[best].free.gpus())) > 0 {
					best, bestSlots = i, slots
				}
			}
		}
		if best < 0 {
			break
		}
		// With far more pods than nodes, each node gets its share in one step.
		each := min(bestSlots, max(1, pods/candidates))
		if packed {
			each = min(bestSlots, pods)
		}
		taken := nodeGroup{ns[best].shape, maps.Clone(ns[best].free), min(ns[best].count, pods/each)}
		for _, n := range set.needs {
			taken.free[n.name] -= n.amount * each
		}
		pods -= taken.count * each
		if ns[best].count -= taken.count; ns[best].count == 0 {
			ns = slices.Delete(ns, best, best+1)
		}
		if i := slices.IndexFunc(ns, func(g nodeGroup) bool { return g.shape == taken.shape && maps.Equal(g.free, taken.free) }); i >= 0 {
			ns[i].count += taken.count
		} else {
			ns = append(ns, taken)
		}
	}
	return ns, pods
}

func (a amounts) gpus() (gpus int64) {
	for name, amount := range a {
		if resources.IsGPU(name) {
			gpus += amount
		}
	}
	return gpus
}
