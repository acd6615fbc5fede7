package jobs

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	coscheduling "sigs.k8s.io/scheduler-plugins/apis/scheduling/v1alpha1"
	volcano "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/pods"
	"github.com/trainyard-dev/trainyard/internal/render"
)

const podGroupKind = "PodGroup"

// podGroupKinds returns the kinds of PodGroup that a JobSet's pods join. Without one, it may have been either.
func podGroupKinds(set *jobset.JobSet) (kinds []schema.GroupVersionKind) {
	joins := func(named func(*corev1.PodTemplateSpec) string) bool {
		return set == nil || slices.ContainsFunc(set.Spec.ReplicatedJobs, func(job jobset.ReplicatedJob) bool { return named(&job.Template.Spec.Template) == set.Name })
	}
	if joins(func(pod *corev1.PodTemplateSpec) string { return pod.Annotations[volcano.KubeGroupNameAnnotationKey] }) {
		kinds = append(kinds, volcano.SchemeGroupVersion.WithKind(podGroupKind))
	}
	if joins(func(pod *corev1.PodTemplateSpec) string { return pod.Labels[coscheduling.PodGroupLabel] }) {
		kinds = append(kinds, coscheduling.SchemeGroupVersion.WithKind(podGroupKind))
	}
	return kinds
}

// releasePodGroups deletes the PodGroup of a suspended or finished job once its pods are gone, as
// it would keep their resources reserved in its queue.
func (c *Controller) releasePodGroups(ctx context.Context, job *trainerv1.TrainJob, set *jobset.JobSet) error {
	kinds, finished := podGroupKinds(set), lifecycle.Finished(job)
	if len(kinds) == 0 || !lifecycle.HadJobSet(job) || !finished && (set == nil || !isSuspended(set)) {
		return nil
	}
	var own corev1.PodList
	err := c.Client.List(ctx, &own, client.InNamespace(job.Namespace), client.MatchingFields{byJobSet: string(lifecycle.ExecutionOf(job).JobSetUID)}, client.UnsafeDisableDeepCopy)
	if err != nil || slices.ContainsFunc(own.Items, func(pod corev1.Pod) bool { return !pods.Ended(pod.Status.Phase) }) {
		return err
	}
	if !finished {
		// The cache may have yet to show that the JobSet was resumed.
		if set, err = c.ownJobSet(ctx, c.Live, job); set == nil || !isSuspended(set) {
			return err
		}
	}
	return c.deletePodGroups(ctx, job, kinds...)
}

// ensurePodGroups makes a resuming job's PodGroup. If outdated, one that is still there is replaced.
func (c *Controller) ensurePodGroups(ctx context.Context, job *trainerv1.TrainJob, objects *render.Objects, outdated bool) error {
	for _, companion := range objects.Companions {
		kind := companion.GetObjectKind().GroupVersionKind()
		if kind.Kind != podGroupKind {
			continue
		}
		if outdated {
			if err := c.deletePodGroups(ctx, job, kind); err != nil {
				return err
			}
		}
		if group, err := c.createOnce(ctx, c.Client, job, companion); err != nil {
			return err
		} else if group.GetDeletionTimestamp() != nil {
			return lifecycle.Blocked(lifecycle.Pending(api.ReasonStarting, "waiting for the job's last PodGroup to be deleted"))
		}
	}
	return nil
}

func (c *Controller) deletePodGroups(ctx context.Context, job *trainerv1.TrainJob, kinds ...schema.GroupVersionKind) error {
	for _, kind := range kinds {
		group, err := c.liveMetadata(ctx, kind, client.ObjectKeyFromObject(job))
		if err == nil && c.owns(job, group) {
			err = c.Client.Delete(ctx, group, client.Preconditions{UID: &group.UID})
		}
		if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			return fmt.Errorf("deleting the job's PodGroup: %w", err)
		}
	}
	return nil
}
