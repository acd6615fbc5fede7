package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"
)

// hold is the room on one cluster that is kept for a job, as the jobs that are there end.
type hold struct {
	job     types.NamespacedName
	request *Request
	// base is the cluster without the hold.
	base *View
	// before are the held nodes, and after the same groups less the job's pods.
	before, after nodes
	// gathered is how much of the job's scarcest resource is free on them already.
	gathered int64
}

// placeToHold returns the cluster where most of what a job needs is free, or nil if waiting would
// make room on none.
func placeToHold(clusters []*View, job *waitingJob, r *Request) (best *View) {
	for _, v := range clusters {
		if !r.NeedsRoom && v.judge(r) == full && (best == nil || v.holding(job.job, r).hold.gathered > best.holding(job.job, r).hold.gathered) {
			best = v
		}
	}
	return best
}

// holding returns the view less the emptiest nodes that will fit the job.
func (v *View) holding(job types.NamespacedName, r *Request) *View {
	if v.held != nil && v.held.hold.job == job && v.held.hold.request == r {
		v.held.jobs = v.jobs
		return v.held
	}
	_, queue := v.queueOf(r.Namespace, r.Queue)
	d, filter, h := v.admitted(r.Load), v.filter(queue), &hold{job: job, request: r, base: v}
	rest := slices.Clone(v.nodes)
	slices.SortStableFunc(rest, func(a, b nodeGroup) int { return cmp.Compare(b.free[d.scarce], a.free[d.scarce]) })
	for i := range d.sets {
		set := &d.sets[i]
		for j, pods := 0, set.count; j < len(rest) && pods > 0; {
			group, each := &rest[j], min(set.slots(rest[j].shape.eventual), pods)
			if each <= 0 || group.count == 0 || !filter.allows(set, group) {
				j++
				continue
			}
			count, left := min(group.count, pods/each), maps.Clone(group.free)
			for _, n := range set.needs {
				left[n.name] = max(left[n.name]-n.amount*each, 0)
			}
			h.before, h.after = append(h.before, nodeGroup{group.shape, group.free, count}), append(h.after, nodeGroup{group.shape, left, count})
			h.gathered += (group.free[d.scarce] - left[d.scarce]) * count
			group.count, pods = group.count-count, pods-count*each
		}
	}
	// It has no tiers, as a job that is kept out must not preempt its way in.
	v.held = &View{Cluster: v.Cluster, nodes: append(rest, h.after...), free: maps.Clone(v.free), quota: v.quota, allowance: v.allowance, jobs: v.jobs, hold: h}
	for _, n := range d.total {
		if _, limited := v.ceiling[n.name]; limited {
			v.held.free.add(n.name, n.amount, -1)
		}
	}
	return v.held
}

// disturbedBy tells whether a job that fits beside the hold might land in it all the same. The hub
// cannot choose nodes: only a packed pod is known to avoid the emptiest.
func (h *hold) disturbedBy(d *Demand, filter nodeFilter) bool {
	return h != nil && slices.ContainsFunc(d.sets, func(set podSet) bool {
		for i := range h.before {
			if (!set.packed || !filter.packs) && set.slots(h.after[i].free) < min(set.slots(h.before[i].free), set.count) && filter.allows(&set, &h.before[i]) {
				return true
			}
		}
		return false
	})
}

// keepsOut tells whether a request that was turned down would have been taken without the hold.
func (h *hold) keepsOut(r *Request) bool { return h != nil && h.base.judge(r).accepts() }

// whom names the job only to its own namespace.
func (h *hold) whom(namespace string) string {
	if h.job.Namespace != namespace {
		return "a job of another namespace that is ahead in line, and needs " + h.request.Demand.description
	}
	return fmt.Sprintf("job %s, which is ahead in line", h.job.Name)
}
