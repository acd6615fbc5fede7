package placement

import (
	"maps"
	"slices"
)

// View is a cluster less the jobs that are on their way to its nodes.
type View struct {
	*Cluster
	nodes nodes
	tiers []tier
	// These go below zero when more is on its way than there is room for. Quota is by
	// ClusterQueue, and allowance, which ResourceQuotas leave, by namespace.
	free             amounts
	quota, allowance map[string]amounts
	jobs             int

	// hold is set in a view that lacks the room that is held for a job.
	hold *hold
	// held is the last such view that was made of this one.
	held *View
}

// NewView returns the cluster as reported.
func NewView(c *Cluster) *View {
	v := &View{Cluster: c, nodes: slices.Clone(c.reported), free: amounts{}, quota: map[string]amounts{}, allowance: map[string]amounts{}}
	for _, t := range c.reportedTiers {
		v.tiers = append(v.tiers, tier{t.priority, slices.Clone(t.nodes)})
	}
	for _, group := range c.reported {
		for name, amount := range group.free {
			v.free.add(name, amount, group.count)
		}
	}
	for queue := range maps.Values(c.queues) {
		if v.quota[queue.ClusterQueue] == nil {
			v.quota[queue.ClusterQueue] = amountsOf(queue.Free)
		}
	}
	for namespace, policy := range c.policies {
		v.allowance[namespace] = amountsOf(policy.FreeQuota)
	}
	return v
}

// Load is what a job puts on its cluster.
type Load struct {
	Demand    *Demand
	Namespace string
	// Queue is the LocalQueue that the job names, if any.
	Queue string
}

// Take subtracts a number of jobs that the report does not show yet.
func (v *View) Take(load Load, jobs int64) {
	_, queue := v.queueOf(load.Namespace, load.Queue)
	d, limits := v.admitted(load), []amounts{v.allowance[load.Namespace]}
	if v.held = nil; queue != nil {
		limits = append(limits, v.quota[queue.ClusterQueue])
	}
	for _, n := range d.total {
		v.free.add(n.name, n.amount, -jobs)
		for _, left := range limits {
			if _, limited := left[n.name]; limited {
				left.add(n.name, n.amount, -jobs)
			}
		}
	}
	for i := range d.sets {
		set := &d.sets[i]
		v.nodes, _ = v.nodes.take(set, set.count*jobs, v.filter(queue))
		for j := range v.tiers {
			v.tiers[j].nodes, _ = v.tiers[j].nodes.take(set, set.count*jobs, v.filter(queue))
		}
	}
}

// allows tells whether a job asks for no more than any of these limits.
func (a amounts) allows(d *Demand) bool {
	return !slices.ContainsFunc(d.total, func(n need) bool {
		limit, limited := a[n.name]
		return limited && limit < n.amount
	})
}
