package jobs

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/pods"
	"github.com/trainyard-dev/trainyard/internal/resources"
	"github.com/trainyard-dev/trainyard/internal/usage"
)

// podTimes remembers when each pod with GPUs was on a node. A job's usage is worked out afresh from
// them, so the order in which they are heard of does not matter.
type podTimes struct {
	mu   sync.Mutex
	jobs map[client.ObjectKey]map[types.UID]*jobTimes
}

// jobTimes are those of one JobSet.
type jobTimes struct {
	pods map[types.UID]usage.Pod
	// Once resumed, counted is what an earlier process left in the status, and vanished its pods that went unseen.
	resumed  bool
	counted  []trainerv1.Usage
	vanished []usage.Pod
}

// of needs the lock.
func (t *podTimes) of(job client.ObjectKey, jobSet types.UID) *jobTimes {
	if t.jobs == nil {
		t.jobs = map[client.ObjectKey]map[types.UID]*jobTimes{}
	}
	if t.jobs[job] == nil {
		t.jobs[job] = map[types.UID]*jobTimes{}
	}
	if t.jobs[job][jobSet] == nil {
		t.jobs[job][jobSet] = &jobTimes{pods: map[types.UID]usage.Pod{}}
	}
	return t.jobs[job][jobSet]
}

func (t *podTimes) forget(job client.ObjectKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.jobs, job)
}

// timePod notes one version of a JobSet's pod.
func (c *Controller) timePod(ctx context.Context, pod *corev1.Pod, gone bool) {
	job, jobSet := client.ObjectKey{Namespace: pod.Namespace, Name: pod.Labels[jobset.JobSetNameKey]}, types.UID(pod.Labels[jobset.JobSetUIDKey])
	if jobSet == "" || pod.Spec.NodeName == "" {
		return
	}
	requests := resources.OfPod(&pod.Spec)
	if resources.GPUs(requests) == 0 {
		return
	}
	c.podTimes.mu.Lock()
	defer c.podTimes.mu.Unlock()
	known := c.podTimes.of(job, jobSet).pods
	times, seen := known[pod.UID]
	if !seen {
		// A node that is gone has no labels, and the resource then names the model.
		var node corev1.Node
		_ = c.Client.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, &node)
		names := slices.Sorted(maps.Keys(requests))
		times = usage.Pod{Model: resources.GPUModel(node.Labels, names[slices.IndexFunc(names, resources.IsGPU)]), GPUs: resources.GPUs(requests), Start: pods.ScheduledAt(pod)}
	}
	if gone || pods.Ended(pod.Status.Phase) {
		times.End = cmp.Or(pods.EndedAt(pod), times.End, c.clock.Now())
	}
	known[pod.UID] = times
}

// usageOf returns the job's usage, given the pods that it has now.
func (c *Controller) usageOf(ctx context.Context, job *trainerv1.TrainJob, current []corev1.Pod, now time.Time) []trainerv1.Usage {
	for i := range current {
		c.timePod(ctx, &current[i], false)
	}
	c.podTimes.mu.Lock()
	defer c.podTimes.mu.Unlock()
	times := c.podTimes.of(client.ObjectKeyFromObject(job), lifecycle.ExecutionOf(job).JobSetUID)
	known := slices.Collect(maps.Values(times.pods))
	if !times.resumed {
		times.resumed, times.counted, times.vanished = true, slices.Clone(job.Status.Usage), usage.Vanished(job.Status.Usage, known, now)
	}
	return usage.Add(times.counted, append(known, times.vanished...))
}

// countUsage brings the job's usage up to date, and with a result ends it.
func (c *Controller) countUsage(ctx context.Context, job *trainerv1.TrainJob, seen *observation, final bool, now time.Time) {
	if lifecycle.ExecutionOf(job).JobSetUID == "" {
		return
	}
	if job.Status.Usage = c.usageOf(ctx, job, seen.Pods, now); !final {
		return
	}
	// The cache of pods may lag behind the JobSet's. Without an answer, the pods count until now.
	var live corev1.PodList
	if slices.ContainsFunc(job.Status.Usage, func(span trainerv1.Usage) bool { return span.GPUs > 0 }) && seen.JobSet != nil && c.liveChildren(ctx, seen.JobSet, &live) == nil {
		job.Status.Usage = c.usageOf(ctx, job, live.Items, now)
	}
	job.Status.Usage = usage.Closed(job.Status.Usage, now)
}
