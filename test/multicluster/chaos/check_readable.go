package chaos

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	jobsetconstants "sigs.k8s.io/jobset/pkg/constants"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// checkReadable verifies that a crash's last line is on the hub with the result, and that the archive has what was looked for.
func (c *checker) checkReadable(job *life) {
	if missing, looked := c.Unreadable[job.last().Object.GetUID()]; looked {
		if c.counts[Archived]++; missing != "" {
			c.report(NotArchived, fmt.Sprintf("%s: %s", job, missing))
		}
	}
	end := first(job, finished)
	if !c.PodsLog || end == nil || !crashed(job, end) {
		return
	}
	version := end.Object.(*trainerv1.TrainJob)
	if c.counts[Outputs]++; version.Status.LastFailure == nil || !strings.Contains(version.Status.LastFailure.Output, fleet.SimulatedError) {
		c.report(NoOutput, fmt.Sprintf("%s failed at %s with %+v", job, end, version.Status.LastFailure))
	}
}

// crashed tells whether a job failed by a pod's own exit. It is false if a suspension or a fence removed that pod as it failed.
func crashed(job *life, end *Event) bool {
	return resultOf(end.Object.(*trainerv1.TrainJob))[0].Reason == jobsetconstants.FailJobSetActionReason && slices.ContainsFunc(below[*corev1.Pod](job), func(pod *life) bool {
		return first(pod, func(p *corev1.Pod) bool { return p.Status.Phase == corev1.PodFailed }) != nil && end.Before(pod.deletion())
	})
}
