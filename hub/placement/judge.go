package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

// verdict is a cluster's answer to a request. Those that accept it come first, best first.
type verdict int

const (
	hasRoom verdict = iota
	// preempts means that the worker's scheduler would make room, and grows that its autoscaler would.
	preempts
	grows
	// mayFit means that the job's queue lacks a resource, which Kueue may have been told to ignore.
	mayFit
	// queues means that the job would wait in the cluster's Kueue, which may preempt for it.
	queues
	// mayQueue means that the queue lacks even the resource that the job needs most.
	mayQueue

	notAsked
	notSelected
	namespaceNotSelected
	closed
	refused
	rejectsPods
	namespaceClosed
	noQueue
	queueInactive
	noNodes
	noMatchingNodes
	tooSmall
	pastCeiling
	queueTooSmall
	quotaTooSmall
	queueFull
	quotaFull
	// occupied means that the job will not fit even when every other job has ended, and full that it will.
	occupied
	full
)

func (answer verdict) accepts() bool { return answer <= mayQueue }

// admits applies the rules that do not depend on how full the cluster is.
func (c *Cluster) admits(r *Request) (verdict, *yardv1.Queue) {
	queueName, queue := c.queueOf(r.Namespace, r.Queue)
	policy := c.policies[r.Namespace]
	switch _, avoided := r.Refusals[c.name]; {
	case r.Only != "" && r.Only != c.name:
		return notAsked, nil
	case r.Resumes && r.Previous == c.name:
		return hasRoom, queue
	case !r.Selector.Matches(c.labels):
		return notSelected, nil
	case c.closed != "":
		return closed, nil
	case !c.namespaceSelector.Matches(r.NamespaceLabels):
		return namespaceNotSelected, nil
	case avoided:
		return refused, nil
	case policy != nil && policy.Rejection != "":
		return rejectsPods, nil
	case !c.createsNamespaces && !c.namespaces.Has(r.Namespace):
		return namespaceClosed, nil
	case queueName != "" && queue == nil:
		return noQueue, nil
	case queue != nil && !queue.Active:
		return queueInactive, nil
	}
	return hasRoom, queue
}

func (v *View) judge(r *Request) verdict {
	answer, queue := v.admits(r)
	if answer != hasRoom {
		return answer
	}
	d := v.admitted(r.Load)
	if answer = v.size(d, v.filter(queue)); !answer.accepts() && answer < occupied {
		return answer
	}
	if policy := v.policies[r.Namespace]; policy != nil && !v.allowance[r.Namespace].allows(d) {
		if amountsOf(policy.Quota).allows(d) {
			return quotaFull
		}
		return quotaTooSmall
	}
	if queue != nil {
		answer = v.inQueue(queue, d, answer)
	}
	if (answer == queues || answer == mayQueue) && (r.NeedsRoom || r.Resumes && r.Previous != v.name) {
		return queueFull
	}
	return answer
}

// inQueue changes the nodes' verdict by that of Kueue, which admits whatever has quota, room or not.
func (v *View) inQueue(queue *yardv1.Queue, d *Demand, onNodes verdict) verdict {
	for i := range d.sets {
		for _, n := range d.sets[i].needs {
			if most, limited := queue.Most[n.name]; limited && n.amount > amountOf(n.name, most)/d.sets[i].count {
				return queueTooSmall
			}
		}
	}
	free := v.quota[queue.ClusterQueue]
	uncovered := func(n need) bool {
		_, covered := free[n.name]
		return !covered && n.name != corev1.ResourcePods
	}
	switch hasQuota := free.allows(d); {
	case hasQuota && !onNodes.accepts():
		return onNodes
	case slices.ContainsFunc(d.total, func(n need) bool { return n.name == d.scarce && uncovered(n) }):
		return mayQueue
	case !hasQuota:
		return queues
	case slices.ContainsFunc(d.total, uncovered):
		return mayFit
	}
	return onNodes
}

func (v *View) size(d *Demand, filter nodeFilter) verdict {
	// The nodes that an autoscaler will add have no shape yet, so only totals can be compared.
	autoscaled, underCeiling := false, true
	for _, n := range d.total {
		if ceiling, limited := v.ceiling[n.name]; limited {
			if autoscaled = true; n.amount > ceiling {
				return pastCeiling
			}
			underCeiling = underCeiling && n.amount <= ceiling-v.capacity[n.name]+v.free[n.name]
		}
	}
	switch {
	case underCeiling && v.nodes.fit(d, filter) && fitsEach(v.tiers, d, filter) && !v.hold.disturbedBy(d, filter):
		return hasRoom
	case v.fitsByPreempting(d, filter):
		return preempts
	case autoscaled && underCeiling:
		return grows
	case autoscaled, v.eventual.fit(d, filter):
		return full
	case v.empty.fit(d, filter):
		return occupied
	case len(v.empty) == 0:
		return noNodes
	case !v.empty.match(d, filter):
		return noMatchingNodes
	}
	return tooSmall
}

func (v *View) fitsByPreempting(d *Demand, filter nodeFilter) bool {
	priority, may := v.preempting(d)
	for i := len(v.tiers) - 1; may && i >= 0; i-- {
		if v.tiers[i].priority <= priority {
			return fitsEach(v.tiers[i:], d, filter)
		}
	}
	return false
}

// fitsEach keeps a job out of the room that one of higher priority is on its way to free and take.
func fitsEach(tiers []tier, d *Demand, filter nodeFilter) bool {
	return !slices.ContainsFunc(tiers, func(t tier) bool { return !t.nodes.fit(d, filter) })
}
