package render

import (
	"slices"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"github.com/kubeflow/trainer/v2/pkg/constants"
	"github.com/kubeflow/trainer/v2/pkg/util/trainingruntime"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
)

// completeResourcesPerNode merges the job's resources over the runtime's. The framework counts
// processes from resourcesPerNode alone, so a memory-only override would hide the GPUs.
func completeResourcesPerNode(job *upstream.TrainJob, rt *trainerv1.TrainingRuntime) error {
	if job.Spec.Trainer == nil || job.Spec.Trainer.ResourcesPerNode == nil {
		return nil
	}
	for i := range rt.Spec.Template.Spec.ReplicatedJobs {
		template := &rt.Spec.Template.Spec.ReplicatedJobs[i]
		node := nodeContainer(template)
		if !jobsets.IsTrainer(template) || node == nil || len(node.Resources.Limits)+len(node.Resources.Requests) == 0 {
			continue
		}
		merged, err := trainingruntime.MergeResourceRequirements(node.Resources, *job.Spec.Trainer.ResourcesPerNode)
		job.Spec.Trainer.ResourcesPerNode = &merged
		return err
	}
	return nil
}

// mergeResources gives each node container the job's resources over its own. Without it,
// completeResourcesPerNode would lend an MPI launcher the resources of the nodes.
func mergeResources(set *jobset.JobSet, job *trainerv1.TrainJob, rt *trainerv1.TrainingRuntime) error {
	policy := rt.Spec.MLPolicy
	if policy == nil || job.Spec.Trainer == nil || job.Spec.Trainer.ResourcesPerNode == nil {
		return nil
	}
	launcherIsNode := policy.MPI != nil && ptr.Deref(policy.MPI.RunLauncherAsNode, false)
	for i := range set.Spec.ReplicatedJobs {
		built := &set.Spec.ReplicatedJobs[i]
		j := slices.IndexFunc(rt.Spec.Template.Spec.ReplicatedJobs, func(t jobset.ReplicatedJob) bool { return t.Name == built.Name })
		overridden := jobsets.Step(built) == constants.AncestorTrainer || launcherIsNode && built.Name == constants.Node
		if j < 0 || !overridden {
			continue
		}
		if base, node := nodeContainer(&rt.Spec.Template.Spec.ReplicatedJobs[j]), nodeContainer(built); base != nil && node != nil {
			merged, err := trainingruntime.MergeResourceRequirements(base.Resources, *job.Spec.Trainer.ResourcesPerNode)
			if err != nil {
				return err
			}
			node.Resources = merged
		}
	}
	return nil
}

func nodeContainer(job *jobset.ReplicatedJob) *corev1.Container {
	containers := job.Template.Spec.Template.Spec.Containers
	if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == constants.Node }); i >= 0 {
		return &containers[i]
	}
	return nil
}
