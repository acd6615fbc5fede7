package placement

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/resources"
)

type admissionKey struct {
	demand    *Demand
	namespace string
}

// admitted returns a job's pods as this cluster's admission would leave them. A class or template
// that the cluster lacks adds nothing: its worker says what is missing.
func (c *Cluster) admitted(load Load) *Demand {
	policy := c.policies[load.Namespace]
	if policy == nil && !slices.ContainsFunc(load.Demand.pods, func(pods Pods) bool { return pods.RuntimeClass != "" }) {
		return load.Demand
	}
	key := admissionKey{load.Demand, load.Namespace}
	if known, found := c.admissions.Load(key); found {
		return known.(*Demand)
	}
	all := slices.Clone(load.Demand.pods)
	for i := range all {
		pods := &all[i]
		class := c.runtimeClasses[pods.RuntimeClass]
		pods.Requests = resources.Add(maps.Clone(pods.Requests), class.Overhead, 1)
		if pods.follow(class.NodeRules); policy == nil {
			continue
		}
		pods.follow(policy.NodeRules)
		for name, amount := range policy.DefaultRequests {
			resources.Add(pods.Requests, corev1.ResourceList{name: amount}, pods.Unrequested[name])
		}
		for _, name := range pods.ClaimTemplates {
			resources.Add(pods.Requests, policy.ClaimTemplates[name], 1)
			pods.Unpacked = true
		}
	}
	admitted := NewDemand(all...)
	c.admissions.Store(key, admitted)
	return admitted
}

func (pods *Pods) follow(rules yardv1.NodeRules) {
	pods.NodeSelector, pods.Tolerations = labels.Merge(pods.NodeSelector, rules.NodeSelector), slices.Concat(pods.Tolerations, rules.Tolerations)
}

// preempting returns the least priority of a job's pods here, if all of them may preempt.
func (c *Cluster) preempting(d *Demand) (priority int32, may bool) {
	for i, pods := range d.pods {
		value, known := c.priorities[pods.PriorityClass]
		if !known {
			return 0, false
		}
		if i == 0 || value < priority {
			priority = value
		}
	}
	return priority, true
}
