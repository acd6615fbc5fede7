// Package tail prints a job's logs, and follows them across restarts and moves.
package tail

import (
	"slices"

	"github.com/kubeflow/trainer/v2/pkg/constants"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/pods"
)

// Options say which logs to print. Without All, Node or Pod, that is the main pod's.
type Options struct {
	logsv1.LogOptions
	// All takes every pod, and starts each line with its pod's name.
	All bool
	// Node is the rank of a trainer node, or nil.
	Node *int
	// Attempt is 0 for the latest that ran, or AllAttempts.
	Attempt int32
	// ID starts that of a past job.
	ID string
}

// source is one run of one container.
type source struct {
	pod       string
	uid       types.UID
	container string
	restarts  int32
}

// choose returns the pods that the options name. With settle, a job that has no trainer pod gives
// the initializer that matters most.
func (o Options) choose(pods []logsv1.Pod, settle bool) []logsv1.Pod {
	var preferences []func(logsv1.Pod) bool
	switch {
	case o.All:
		return pods
	case o.Pod != "":
		preferences = append(preferences, func(p logsv1.Pod) bool { return p.Name == o.Pod })
	case o.Node != nil:
		preferences = append(preferences, func(p logsv1.Pod) bool { return p.Step == constants.Node && p.Replica == 0 && p.Index == *o.Node })
	default:
		first := func(p logsv1.Pod) bool { return p.Replica == 0 && p.Index == 0 }
		preferences = append(preferences,
			func(p logsv1.Pod) bool { return p.Step == constants.Launcher },
			func(p logsv1.Pod) bool { return p.Step == constants.Node && first(p) },
			func(p logsv1.Pod) bool { return !initializes(p) && first(p) })
		if settle {
			preferences = append(preferences,
				func(p logsv1.Pod) bool { return p.Phase == corev1.PodFailed },
				func(p logsv1.Pod) bool { return p.Phase == corev1.PodRunning },
				func(logsv1.Pod) bool { return true })
		}
	}
	for _, wanted := range preferences {
		if matches := slices.DeleteFunc(slices.Clone(pods), func(p logsv1.Pod) bool { return !wanted(p) }); len(matches) > 0 {
			// A pod that was replaced may still be there. Of those made in one second the last listed wins, as in attempt.sources.
			slices.Reverse(matches)
			return []logsv1.Pod{slices.MaxFunc(matches, func(a, b logsv1.Pod) int { return a.Created.Compare(b.Created.Time) })}
		}
	}
	return nil
}

func initializes(pod logsv1.Pod) bool {
	return pod.Step == constants.DatasetInitializer || pod.Step == constants.ModelInitializer
}

func alive(pod logsv1.Pod) bool {
	return !pods.Ended(pod.Phase)
}

// container returns the container of the pod that the options name.
func (o Options) container(pod logsv1.Pod) (logsv1.Container, bool) {
	i := slices.IndexFunc(pod.Containers, func(c logsv1.Container) bool { return o.Container == "" || c.Name == o.Container })
	if i < 0 {
		return logsv1.Container{}, false
	}
	return pod.Containers[i], true
}

// sources returns the logs that these pods have now.
func (o Options) sources(pods []logsv1.Pod) []source {
	var sources []source
	for _, pod := range pods {
		if c, found := o.container(pod); found && c.Started && (!o.Previous || c.Restarts > 0) {
			if o.Previous {
				c.Restarts--
			}
			sources = append(sources, source{pod.Name, pod.UID, c.Name, c.Restarts})
		}
	}
	return sources
}

// whereabouts say where a source's log can be read.
type whereabouts struct {
	// live is true if a node has it: as that of a container that is running, or as the previous one.
	live, running, previous bool
	// attempt is set if the archive has it, and partial if that lacks its end.
	attempt int32
	partial bool
}

func (s source) whereabouts(live []logsv1.Pod) (at whereabouts) {
	for _, pod := range live {
		for _, c := range pod.Containers {
			if pod.UID == s.uid && c.Name == s.container {
				at.previous, at.running = c.Restarts == s.restarts+1, c.Restarts == s.restarts && alive(pod) && c.ExitCode == nil
				at.live = at.previous || c.Restarts == s.restarts
			}
		}
	}
	return at
}
