package placement

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// Bounds of an explanation: the schema's on its refusals, and the others in bytes.
const (
	maxRefusals    = 128
	maxReason      = 400
	maxExplanation = 1800
)

// Explain says why each cluster turns a request down. It holds no figure that changes as jobs come
// and go, or each change would rewrite the status of every waiting job.
func Explain(clusters []*View, r *Request) string { return explain(clusters, r, nil).Why }

// explain repeats the kept reasons, by cluster, in place of the present ones.
func explain(clusters []*View, r *Request, kept map[string]string) (answer Answer) {
	var selected, others []*View
	for _, v := range clusters {
		switch {
		case r.Only != "" && r.Only != v.name:
		case r.Selector.Matches(v.labels):
			selected = append(selected, v)
		default:
			others = append(others, v)
		}
	}
	switch clusters = append(selected, others...); {
	case len(clusters) > 0:
	case r.Only != "":
		return Answer{Outcome: Outcome{Why: "no WorkerCluster is named " + r.Only}}
	default:
		return Answer{Outcome: Outcome{Why: "no WorkerCluster is registered; add one with kubectl trainyard join"}}
	}
	var reasons []string
	length := 0
	for _, v := range clusters {
		refusal := trainerv1.Refusal{Cluster: v.name, Message: cmp.Or(kept[v.name], text.Line(v.reason(r), maxReason))}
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
	if v.hold.keepsOut(r) {
		return "its free room is held for " + v.hold.whom(r.Namespace)
	}
	queue, local := v.queueOf(r.Namespace, r.Queue)
	switch pods := v.admitted(r.Load).description; v.judge(r) {
	case notSelected:
		return "does not match the cluster selector " + r.Selector.String()
	case namespaceNotSelected:
		return "its namespaceSelector excludes namespace " + r.Namespace
	case closed:
		return v.closed
	case refused:
		return r.Refusals[v.name]
	case rejectsPods:
		return fmt.Sprintf("is avoided for now, as its nodes keep rejecting pods (%s)", v.policies[r.Namespace].Rejection)
	case namespaceClosed:
		return fmt.Sprintf("namespace %s is missing there or lacks the label %s=true", r.Namespace, api.LabelHubAccess)
	case noQueue:
		return fmt.Sprintf("has no LocalQueue %s in namespace %s", queue, r.Namespace)
	case queueInactive:
		if local.Excluded {
			return fmt.Sprintf("its ClusterQueue %s does not admit namespace %s", local.ClusterQueue, r.Namespace)
		}
		return fmt.Sprintf("its LocalQueue %s is not active", queue)
	case noNodes:
		return "has no schedulable node"
	case noMatchingNodes:
		return "no node matches the pods' node selector, affinity and tolerations"
	case tooSmall:
		return "too small, even when empty, for " + pods
	case pastCeiling:
		return "its autoscaleTo is too small for " + pods
	case queueTooSmall:
		return fmt.Sprintf("the quota of its queue %s is too small for %s", queue, pods)
	case queueFull:
		return fmt.Sprintf("not enough free quota in its queue %s for %s", queue, pods)
	case quotaTooSmall:
		return "the namespace's ResourceQuota there is too small for " + pods
	case quotaFull:
		return "not enough is left of the namespace's ResourceQuota there for " + pods
	case occupied:
		return "its DaemonSets and services leave too little room for " + pods
	default:
		return "not enough free room for " + pods
	}
}

// describe counts pods that ask for the same as one kind.
func describe(all []Pods) string {
	var kinds []string
	counts := map[string]int{}
	for _, pods := range all {
		var kind string
		for _, n := range needsOf(pods.Requests) {
			quantity := pods.Requests[n.name]
			kind += fmt.Sprintf(" %s=%s", n.name, quantity.String())
		}
		if counts[kind] == 0 {
			kinds = append(kinds, kind)
		}
		counts[kind] += int(pods.Count)
	}
	for i, kind := range kinds {
		switch kinds[i] = text.Count(counts[kind], "pod"); {
		case kind != "":
			kinds[i] += " of" + kind
		case len(kinds) > 1:
			kinds[i] += " without requests"
		}
	}
	if last := len(kinds) - 1; last == 1 || last == 2 {
		return strings.Join(kinds[:last], ", ") + " and " + kinds[last]
	}
	return text.List(kinds, 3)
}
