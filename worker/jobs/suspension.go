package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"gomodules.xyz/jsonpatch/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/status"
	"github.com/trainyard-dev/trainyard/worker/diagnosis"
)

func (c *Controller) suspend(ctx context.Context, set *jobset.JobSet) error {
	return c.patchJobSet(ctx, set, jsonpatch.NewOperation("add", "/spec/suspend", true))
}

// resume brings the JobSet up to date with the job's runtime patches, and then lets it run.
func (c *Controller) resume(ctx context.Context, job *trainerv1.TrainJob, seen *observation) error {
	set, digest := seen.JobSet, patchesDigest(job)
	if patched := set.Annotations[api.AnnotationPatchesDigest] != digest; patched || len(podGroupKinds(set)) > 0 {
		objects, err := c.render(ctx, job, seen)
		if err == nil {
			err = c.ensurePodGroups(ctx, job, objects, patched)
		}
		if err == nil && patched {
			err = c.patchJobSet(ctx, set, mutableChanges(set, objects.JobSet, digest)...)
		}
		if err != nil {
			return err
		}
	}
	if cleared, err := c.clearStaleJobs(ctx, set); !cleared {
		return err
	}
	return c.patchJobSet(ctx, set, jsonpatch.NewOperation("add", "/spec/suspend", false))
}

// patchJobSet changes single fields. Sending a whole spec would lose the defaults that JobSet gave
// it on creation, and be refused.
func (c *Controller) patchJobSet(ctx context.Context, set *jobset.JobSet, changes ...jsonpatch.Operation) error {
	patch, err := json.Marshal(append(changes, jsonpatch.NewOperation("replace", "/metadata/resourceVersion", set.ResourceVersion)))
	if err != nil {
		return err
	}
	if err := c.Client.Patch(ctx, set, client.RawPatch(types.JSONPatchType, patch)); err != nil {
		return fmt.Errorf("updating the JobSet: %w", err)
	}
	return nil
}

// mutableChanges gives a JobSet those fields of a fresh rendering that it allows to change. Each
// pod template that changes is stamped with the digest, by which its older Jobs are known.
func mutableChanges(set, rendered *jobset.JobSet, digest string) []jsonpatch.Operation {
	changes := []jsonpatch.Operation{
		jsonpatch.NewOperation("add", "/metadata/labels", merged(set.Labels, rendered.Labels)),
		jsonpatch.NewOperation("add", "/metadata/annotations", merged(set.Annotations, rendered.Annotations, map[string]string{api.AnnotationPatchesDigest: digest})),
	}
	for i := range set.Spec.ReplicatedJobs {
		current, wanted := &set.Spec.ReplicatedJobs[i].Template.Spec.Template, podTemplate(rendered, set.Spec.ReplicatedJobs[i].Name)
		if wanted == nil || equality.Semantic.DeepEqual(mutablePart(current), mutablePart(wanted)) {
			continue
		}
		path := fmt.Sprintf("/spec/replicatedJobs/%d/template/spec/template", i)
		metadata := *current.ObjectMeta.DeepCopy()
		metadata.Labels, metadata.Annotations = wanted.Labels, merged(wanted.Annotations, map[string]string{api.AnnotationPatchesDigest: digest})
		changes = append(changes,
			jsonpatch.NewOperation("add", path+"/metadata", metadata),
			jsonpatch.NewOperation("add", path+"/spec/nodeSelector", merged(wanted.Spec.NodeSelector)),
			jsonpatch.NewOperation("add", path+"/spec/tolerations", append([]corev1.Toleration{}, wanted.Spec.Tolerations...)),
			jsonpatch.NewOperation("add", path+"/spec/schedulingGates", append([]corev1.PodSchedulingGate{}, wanted.Spec.SchedulingGates...)),
		)
	}
	return changes
}

func mutablePart(template *corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	annotations := maps.Clone(template.Annotations)
	delete(annotations, api.AnnotationPatchesDigest)
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: template.Labels, Annotations: annotations},
		Spec:       corev1.PodSpec{NodeSelector: template.Spec.NodeSelector, Tolerations: template.Spec.Tolerations, SchedulingGates: template.Spec.SchedulingGates},
	}
}

// clearStaleJobs deletes the unfinished Jobs that predate their pod template, and tells whether
// none is left. JobSet only adds to the selectors of a Job that it resumes.
func (c *Controller) clearStaleJobs(ctx context.Context, set *jobset.JobSet) (cleared bool, err error) {
	var jobs batchv1.JobList
	if err := c.liveChildren(ctx, set, &jobs); err != nil {
		return false, err
	}
	cleared = true
	for i := range jobs.Items {
		job := &jobs.Items[i]
		template := podTemplate(set, job.Labels[jobset.ReplicatedJobNameKey])
		if template == nil || diagnosis.HasCondition(job, batchv1.JobComplete, batchv1.JobFailed, batchv1.JobSuccessCriteriaMet, batchv1.JobFailureTarget) ||
			template.Annotations[api.AnnotationPatchesDigest] == job.Spec.Template.Annotations[api.AnnotationPatchesDigest] {
			continue
		}
		cleared = false
		if job.DeletionTimestamp == nil && ptr.Deref(job.Spec.Suspend, false) {
			if err := client.IgnoreNotFound(status.DeleteExactly(ctx, c.Client, job)); err != nil {
				return false, fmt.Errorf("deleting Job %s, which has the old selectors: %w", job.Name, err)
			}
		}
	}
	return cleared, nil
}

func podTemplate(set *jobset.JobSet, replicatedJob string) *corev1.PodTemplateSpec {
	if i := slices.IndexFunc(set.Spec.ReplicatedJobs, func(r jobset.ReplicatedJob) bool { return r.Name == replicatedJob }); i >= 0 {
		return &set.Spec.ReplicatedJobs[i].Template.Spec.Template
	}
	return nil
}

func patchesDigest(job *trainerv1.TrainJob) string { return patches.Digest(job.Spec.RuntimePatches...) }

// merged never returns nil, which a JSON patch would send as null.
func merged(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}
