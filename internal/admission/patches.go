package admission

import (
	"fmt"
	"slices"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"github.com/kubeflow/trainer/v2/pkg/constants"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// checkPatchChange refuses a change to runtimePatches that the job's JobSet could not take.
func checkPatchChange(old, job *trainerv1.TrainJob) field.ErrorList {
	forbid := func(why string) field.ErrorList {
		return field.ErrorList{field.Forbidden(field.NewPath("spec", "runtimePatches"), why)}
	}
	if !lifecycle.IsSuspended(old) && !lifecycle.IsSuspended(job) {
		return forbid("can only be modified when the TrainJob is suspended before or after the update")
	}
	if name, active := lifecycle.ActiveJob(old); active && !admittedLate(old, job) {
		return forbid(fmt.Sprintf("cannot be modified while the replicated job %s is still active; suspend the job and wait for its pods to stop", name))
	}
	if (lifecycle.IsPlaced(old) || lifecycle.HadJobSet(old)) && !equality.Semantic.DeepEqual(fixedParts(old), fixedParts(job)) {
		return forbid("once the job has started, only its pods' labels, annotations, nodeSelector, tolerations and schedulingGates can change; " +
			"for anything else, such as affinity, submit a new job")
	}
	return nil
}

// admittedLate tells whether the hub's Kueue is starting a job whose pods run already: one that was
// restored, or that MultiKueue's worker was quicker to start. Its patch stays on the hub, so it can disturb no pod.
func admittedLate(old, job *trainerv1.TrainJob) bool {
	runs := lifecycle.Restored(old) && lifecycle.IsPlaced(old) || lifecycle.RoleOf(old) == lifecycle.RoleMultiKueue
	return runs && patches.Same(patches.UserPatches(old), patches.UserPatches(job))
}

// checkPatchTargets refuses a patch of something that the runtime lacks. Trainer looks only after
// merging, by when a misspelt name has become an empty replicated job or container.
func checkPatchTargets(job *trainerv1.TrainJob, runtime *trainerv1.TrainingRuntime) (errs field.ErrorList) {
	refuse := func(what string, names []string) {
		errs = append(errs, field.Forbidden(field.NewPath("spec", "runtimePatches"), fmt.Sprintf(
			"the runtime has no %s; it has [%s]", what, text.List(names, 10))))
	}
	var jobNames []string
	pods := map[string]*corev1.PodSpec{}
	for i := range runtime.Spec.Template.Spec.ReplicatedJobs {
		replicated := &runtime.Spec.Template.Spec.ReplicatedJobs[i]
		jobNames, pods[replicated.Name] = append(jobNames, replicated.Name), &replicated.Template.Spec.Template.Spec
	}
	for _, part := range partsOf(job) {
		pod := pods[part.Name]
		if pod == nil {
			refuse(fmt.Sprintf("replicated job %q", part.Name), jobNames)
			continue
		}
		var names []string
		for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
			names = append(names, container.Name)
		}
		for _, container := range slices.Concat(part.Pod.InitContainers, part.Pod.Containers) {
			// The Flux policy adds a container of its own.
			if !slices.Contains(names, container.Name) && container.Name != constants.FluxInstallerContainerName {
				refuse(fmt.Sprintf("container %q in %s", container.Name, part.Name), names)
			}
		}
	}
	return errs
}

// fixedParts returns what the job's patches say that a JobSet cannot change.
func fixedParts(job *trainerv1.TrainJob) (fixed []patches.Part) {
	for _, part := range partsOf(job) {
		part.Pod = new(*part.Pod)
		part.Pod.NodeSelector, part.Pod.Tolerations, part.Pod.SchedulingGates = nil, nil, nil
		if !equality.Semantic.DeepEqual(part, patches.Part{Name: part.Name, Pod: &upstream.PodSpecPatch{}}) {
			fixed = append(fixed, part)
		}
	}
	return fixed
}

func partsOf(job *trainerv1.TrainJob) (parts []patches.Part) {
	for _, patch := range job.Spec.RuntimePatches {
		parts = append(parts, patches.Parts(patch)...)
	}
	return parts
}
