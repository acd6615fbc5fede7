package admission

import (
	"fmt"
	"slices"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

// checkPatchChange refuses a change to runtimePatches that the job's JobSet could not take.
func checkPatchChange(old, job *trainerv1.TrainJob) field.ErrorList {
	forbid := func(why string) field.ErrorList {
		return field.ErrorList{field.Forbidden(field.NewPath("spec", "runtimePatches"), why)}
	}
	if !lifecycle.IsSuspended(old) && !lifecycle.IsSuspended(job) {
		return forbid("can only be modified when the TrainJob is suspended before or after the update")
	}
	for _, status := range old.Status.JobsStatus {
		if ptr.Deref(status.Active, 0) > 0 {
			return forbid(fmt.Sprintf("cannot be modified while the replicated job %s is still active; suspend the job and wait for its pods to stop", status.Name))
		}
	}
	if mayHaveJobSet(old) && !equality.Semantic.DeepEqual(fixedParts(old), fixedParts(job)) {
		return forbid("once the job has started, only its pods' labels, annotations, nodeSelector, tolerations and schedulingGates can change; " +
			"for anything else, such as affinity, submit a new job")
	}
	return nil
}

func mayHaveJobSet(job *trainerv1.TrainJob) bool {
	status := &job.Status
	return status.Placement != nil && status.Placement.Cluster != "" || status.Execution != nil && status.Execution.JobSetUID != "" || len(status.JobsStatus) > 0
}

// fixedPart is what one patch says of one replicated job that a JobSet cannot change.
type fixedPart struct {
	Name        string
	JobMetadata metav1.ObjectMeta
	Pod         upstream.PodSpecPatch
}

func fixedParts(job *trainerv1.TrainJob) []fixedPart {
	var parts []fixedPart
	for _, patch := range job.Spec.RuntimePatches {
		template := ptr.Deref(ptr.Deref(patch.TrainingRuntimeSpec, upstream.TrainingRuntimeSpecPatch{}).Template, upstream.JobSetTemplatePatch{})
		for _, replicated := range ptr.Deref(template.Spec, upstream.JobSetSpecPatch{}).ReplicatedJobs {
			jobPatch := ptr.Deref(replicated.Template, upstream.JobTemplatePatch{})
			podPatch := ptr.Deref(ptr.Deref(jobPatch.Spec, upstream.JobSpecPatch{}).Template, upstream.PodTemplatePatch{})
			part := fixedPart{replicated.Name, ptr.Deref(jobPatch.Metadata, metav1.ObjectMeta{}), ptr.Deref(podPatch.Spec, upstream.PodSpecPatch{})}
			part.Pod.NodeSelector, part.Pod.Tolerations, part.Pod.SchedulingGates = nil, nil, nil
			parts = append(parts, part)
		}
	}
	return slices.DeleteFunc(parts, func(part fixedPart) bool { return equality.Semantic.DeepEqual(part, fixedPart{Name: part.Name}) })
}
