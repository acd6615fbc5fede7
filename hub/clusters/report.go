package clusters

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

// Bounds on the parts of a report that placement reads for each job.
const (
	maxNodes       = 100_000
	maxTaints      = 64
	maxTolerations = 256
	maxOmissions   = 8
)

// clampReport cuts a report down to what an honest worker sends.
func clampReport(report *yardv1.WorkerReport) {
	s := &report.Status
	s.Version, s.Stalled = text.Line(s.Version, 64), text.Line(s.Stalled, 500)
	s.HeartbeatInterval.Duration = min(max(s.HeartbeatInterval.Duration, time.Second), time.Minute)
	s.Namespaces, s.Queues, s.Counted = first(s.Namespaces, yardv1.MaxNamespaces), first(s.Queues, yardv1.MaxQueues), first(s.Counted, yardv1.MaxCountedJobs)
	s.NodeShapes, s.Omitted = first(s.NodeShapes, yardv1.MaxNodeShapes), first(s.Omitted, maxOmissions)
	for i := range s.Omitted {
		s.Omitted[i] = text.Line(s.Omitted[i], 200)
	}
	for i := range s.Queues {
		queue := &s.Queues[i]
		queue.Free, queue.Tolerations = clampResources(queue.Free), first(queue.Tolerations, maxTolerations)
	}
	groups := yardv1.MaxFreeGroups
	for i := range s.NodeShapes {
		shape := &s.NodeShapes[i]
		shape.Taints, shape.Allocatable, shape.Free = first(shape.Taints, maxTaints), clampResources(shape.Allocatable), first(shape.Free, groups)
		groups -= len(shape.Free)
		for j := range shape.Free {
			free := &shape.Free[j]
			free.Nodes, free.Resources = min(max(free.Nodes, 0), maxNodes), resources.Least(clampResources(free.Resources), shape.Allocatable)
		}
	}
}

// clampResources makes nothing negative, and keeps GPUs and the built-in resources first.
func clampResources(list corev1.ResourceList) corev1.ResourceList {
	list = resources.Left(list, nil)
	for _, name := range slices.Sorted(maps.Keys(list)) {
		if len(list) > maxResources && strings.Contains(string(name), "/") && !resources.IsGPU(name) {
			delete(list, name)
		}
	}
	if len(list) > maxResources {
		return nil
	}
	return list
}

func first[T any](items []T, most int) []T { return items[:min(len(items), most)] }
