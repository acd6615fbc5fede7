// Package placement chooses a job's cluster. Choose is a pure function of the workers' reports;
// Scheduler keeps the jobs that are on their way or waiting, and calls it.
package placement

import (
	"cmp"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// Bounds of an explanation: the schema's on its refusals, and the others in bytes.
const (
	maxRefusals    = 128
	maxReason      = 400
	maxExplanation = 1800
)

// Request is everything about a job that decides where it may go.
type Request struct {
	Load
	NamespaceLabels labels.Set
	Selector        labels.Selector
	// Previous is the cluster that the job was last on, which may still have its data.
	Previous string
	// Refusals are clusters to avoid, with the reason for each.
	Refusals map[string]string
	// NeedsRoom rules out waiting in a cluster's queue, which is no gain for a job that waits already.
	NeedsRoom bool
}

// verdict is a cluster's answer to a request. Those that accept it come first, best first.
type verdict int

const (
	hasRoom verdict = iota
	// queues means that the job would wait in the cluster's Kueue, which may preempt for it.
	queues

	notSelected
	namespaceNotSelected
	closed
	refused
	namespaceClosed
	noQueue
	queueInactive
	noNodes
	noMatchingNodes
	tooSmall
	pastCeiling
	full
)

// Choose returns the best of the clusters, which are sorted by name, or nil if none will do.
func Choose(clusters []*View, r *Request) *View {
	var best candidate
	for _, v := range clusters {
		c := candidate{View: v, verdict: v.judge(r)}
		if c.verdict > queues {
			continue
		}
		c.previous, c.room = v.name == r.Previous, v.room(r)
		if best.View == nil || c.beats(best) {
			best = c
		}
	}
	return best.View
}

type candidate struct {
	*View
	verdict  verdict
	previous bool
	room     int64
}

func (c candidate) beats(other candidate) bool {
	if c.verdict == other.verdict && c.previous != other.previous {
		return c.previous
	}
	return cmp.Or(cmp.Compare(c.verdict, other.verdict), cmp.Compare(other.room, c.room), cmp.Compare(c.jobs, other.jobs)) < 0
}

// Name returns the cluster's name.
func (c *Cluster) Name() string { return c.name }

// admits applies the rules that do not depend on how full the cluster is.
func (c *Cluster) admits(r *Request) (verdict, *yardv1.Queue) {
	queueName, queue := c.queueOf(r.Namespace, r.Queue)
	switch _, avoided := r.Refusals[c.name]; {
	case !r.Selector.Matches(c.labels):
		return notSelected, nil
	case c.closed != "":
		return closed, nil
	case !c.namespaceSelector.Matches(r.NamespaceLabels):
		return namespaceNotSelected, nil
	case avoided:
		return refused, nil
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
	switch answer = v.size(r.Demand, v.filter(queue)); {
	case queue == nil || answer != hasRoom && answer != full:
		return answer
	case answer == hasRoom && v.hasQuota(queue, r.Demand):
		return hasRoom
	case r.NeedsRoom:
		return full
	}
	return queues
}

func (v *View) size(d *Demand, filter nodeFilter) verdict {
	// The nodes that an autoscaler will add have no shape yet, so only totals can be compared.
	answer, autoscaled := hasRoom, false
	for _, n := range d.total {
		if ceiling, limited := v.ceiling[n.name]; limited {
			if autoscaled = true; n.amount > ceiling {
				return pastCeiling
			}
			if n.amount > ceiling-v.capacity[n.name]+v.free[n.name] {
				answer = full
			}
		}
	}
	switch {
	case autoscaled:
		return answer
	case v.nodes.fit(d, filter):
		return hasRoom
	case v.empty.fit(d, filter):
		return full
	case len(v.empty) == 0:
		return noNodes
	case !v.empty.match(d, filter):
		return noMatchingNodes
	}
	return tooSmall
}

func (v *View) hasQuota(queue *yardv1.Queue, d *Demand) bool {
	for _, n := range d.total {
		if free, limited := v.quota[queue.ClusterQueue][n.name]; limited && free < n.amount {
			return false
		}
	}
	return true
}

// room returns how much of the job's scarcest resource the cluster has left.
func (v *View) room(r *Request) int64 {
	name := r.Demand.scarce
	room := v.free[name]
	if ceiling, limited := v.ceiling[name]; limited {
		room += ceiling - v.capacity[name]
	}
	if _, queue := v.queueOf(r.Namespace, r.Queue); queue != nil {
		if quota, limited := v.quota[queue.ClusterQueue][name]; limited {
			room = min(room, quota)
		}
	}
	return room
}

// Explain says why each cluster turns a request down. It holds no figure that changes as jobs come
// and go, or each change would rewrite the status of every waiting job.
func Explain(clusters []*View, r *Request) string { return explain(clusters, r).Why }

func explain(clusters []*View, r *Request) (answer Answer) {
	if len(clusters) == 0 {
		answer.Why = "no WorkerCluster is registered; add one with kubectl trainyard join"
		return answer
	}
	var selected, others []*View
	for _, v := range clusters {
		if r.Selector.Matches(v.labels) {
			selected = append(selected, v)
		} else {
			others = append(others, v)
		}
	}
	var reasons []string
	length := 0
	for _, v := range append(selected, others...) {
		refusal := trainerv1.Refusal{Cluster: v.name, Message: text.Line(v.reason(r), maxReason)}
		reason := refusal.Cluster + ": " + refusal.Message
		if length += len(reason) + len("; "); length > maxExplanation || len(reasons) == maxRefusals {
			answer.Omitted = int32(len(clusters) - len(reasons))
			reasons = append(reasons, "and "+text.Count(int(answer.Omitted), "other cluster"))
			break
		}
		reasons, answer.Refusals = append(reasons, reason), append(answer.Refusals, refusal)
	}
	answer.Why = "no cluster can take the job: " + strings.Join(reasons, "; ")
	return answer
}

func (v *View) reason(r *Request) string {
	queue, _ := v.queueOf(r.Namespace, r.Queue)
	switch v.judge(r) {
	case notSelected:
		return "does not match the cluster selector " + r.Selector.String()
	case namespaceNotSelected:
		return "its namespaceSelector excludes namespace " + r.Namespace
	case closed:
		return v.closed
	case refused:
		return r.Refusals[v.name]
	case namespaceClosed:
		return fmt.Sprintf("namespace %s is missing there or lacks the label %s=true", r.Namespace, api.LabelHubAccess)
	case noQueue:
		return fmt.Sprintf("has no LocalQueue %s in namespace %s", queue, r.Namespace)
	case queueInactive:
		return fmt.Sprintf("its LocalQueue %s is not active", queue)
	case noNodes:
		return "has no schedulable node"
	case noMatchingNodes:
		return "no node matches the pods' node selector, affinity and tolerations"
	case tooSmall:
		return "too small, even when empty, for " + r.Demand.description
	case pastCeiling:
		return "its autoscaleTo is too small for " + r.Demand.description
	default:
		return "not enough free room for " + r.Demand.description
	}
}
