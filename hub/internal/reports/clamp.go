// Package reports holds what the hub does with any WorkerReport before it trusts it.
package reports

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/resources"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// MaxResources bounds the resource names that one worker can put in its status and in metrics.
const MaxResources = 64

// Bounds on the parts of a report that placement reads for each job.
const (
	maxNodes       = 100_000
	maxTaints      = 64
	maxTolerations = 256
	maxOmissions   = 8
)

// Clamp cuts a report down to what an honest worker sends.
func Clamp(report *yardv1.WorkerReport) {
	s := &report.Status
	s.Version, s.Stalled = text.Line(s.Version, 64), text.Line(s.Stalled, 500)
	s.ArchiveProblem = text.Line(s.ArchiveProblem, 500)
	s.Tunnel.Message, s.Tunnel.RenewalProblem = text.Line(s.Tunnel.Message, 500), text.Line(s.Tunnel.RenewalProblem, 500)
	s.HeartbeatInterval.Duration = min(max(s.HeartbeatInterval.Duration, time.Second), time.Minute)
	s.Namespaces, s.Queues, s.Counted = first(s.Namespaces, yardv1.MaxNamespaces), first(s.Queues, yardv1.MaxQueues), first(s.Counted, yardv1.MaxCountedJobs)
	s.NodeShapes, s.Omitted = first(s.NodeShapes, yardv1.MaxNodeShapes), first(s.Omitted, maxOmissions)
	for i := range s.Omitted {
		s.Omitted[i] = text.Line(s.Omitted[i], 200)
	}
	for i := range s.Queues {
		queue := &s.Queues[i]
		queue.Free, queue.Most, queue.Tolerations = clampResources(queue.Free), clampResources(queue.Most), first(queue.Tolerations, maxTolerations)
	}
	clampAdmission(&s.Room)
	groups := yardv1.MaxFreeGroups
	for i := range s.NodeShapes {
		shape := &s.NodeShapes[i]
		shape.Taints, shape.Allocatable, shape.Free = first(shape.Taints, maxTaints), clampResources(shape.Allocatable), first(shape.Free, groups)
		groups -= len(shape.Free)
		for j := range shape.Free {
			free := &shape.Free[j]
			free.Nodes, free.Resources = min(max(free.Nodes, 0), maxNodes), resources.Least(clampResources(free.Resources), shape.Allocatable)
			free.Eventual, free.Preempted = resources.Least(clampResources(free.Eventual), shape.Allocatable), first(free.Preempted, yardv1.MaxPriorities)
			for k := range free.Preempted {
				free.Preempted[k].Resources = resources.Least(clampResources(free.Preempted[k].Resources), shape.Allocatable)
			}
		}
	}
}

func clampAdmission(room *yardv1.Room) {
	room.RuntimeClasses, room.PriorityClasses = first(room.RuntimeClasses, yardv1.MaxClasses), first(room.PriorityClasses, yardv1.MaxClasses)
	for i := range room.RuntimeClasses {
		class := &room.RuntimeClasses[i]
		class.Overhead, class.NodeRules = clampResources(class.Overhead), clampRules(class.NodeRules)
	}
	room.Policies = first(room.Policies, yardv1.MaxNamespaces)
	for i := range room.Policies {
		policy := &room.Policies[i]
		policy.NodeRules, policy.Rejection = clampRules(policy.NodeRules), text.Line(policy.Rejection, 200)
		policy.DefaultRequests, policy.Quota, policy.FreeQuota = clampResources(policy.DefaultRequests), clampResources(policy.Quota), clampResources(policy.FreeQuota)
		for name, requests := range policy.ClaimTemplates {
			policy.ClaimTemplates[name] = clampResources(requests)
		}
	}
}

func clampRules(rules yardv1.NodeRules) yardv1.NodeRules {
	if rules.Tolerations = first(rules.Tolerations, maxTolerations); len(rules.NodeSelector) > maxTolerations {
		rules.NodeSelector = nil
	}
	return rules
}

// clampResources makes nothing negative, and keeps GPUs and the built-in resources first.
func clampResources(list corev1.ResourceList) corev1.ResourceList {
	list = resources.Left(list, nil)
	for _, name := range slices.Sorted(maps.Keys(list)) {
		if len(list) > MaxResources && strings.Contains(string(name), "/") && !resources.IsGPU(name) {
			delete(list, name)
		}
	}
	if len(list) > MaxResources {
		return nil
	}
	return list
}

func first[T any](items []T, most int) []T { return items[:min(len(items), most)] }
