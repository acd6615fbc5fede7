package render

import (
	"cmp"
	"slices"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"github.com/kubeflow/trainer/v2/pkg/constants"
	"github.com/kubeflow/trainer/v2/pkg/util/trainingruntime"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

// Resolve returns a job and a runtime from which Trainer v2.3's framework builds what the author
// meant, having moved into the runtime what the framework would miss on the job. The hub sends
// these to a worker, so that its Kueue counts the pods that will run. It changes neither argument,
// and resolving its result changes nothing more.
func Resolve(job *trainerv1.TrainJob, rt *trainerv1.TrainingRuntime) (*trainerv1.TrainJob, *trainerv1.TrainingRuntime, error) {
	// A malformed setting is reported by whoever owns the job.
	chosen, _ := settings.Of(job, rt)
	job, rt = job.DeepCopy(), rt.DeepCopy()
	// Without it, most policies leave the node container alone, and each node trains by itself.
	job.Spec.Trainer = cmp.Or(job.Spec.Trainer, &upstream.Trainer{})
	steps := rt.Spec.Template.Spec.ReplicatedJobs
	if chosen.PriorityClass != "" {
		for i := range steps {
			// Admission refuses a pod whose own priority or policy differs from its class's.
			pod := &steps[i].Template.Spec.Template.Spec
			pod.PriorityClassName, pod.Priority, pod.PreemptionPolicy = chosen.PriorityClass, nil, nil
		}
	}
	policy := ptr.Deref(rt.Spec.MLPolicy, upstream.MLPolicy{})
	if policy.Flux != nil {
		// Its plugin reads the job's own numNodes unchecked.
		job.Spec.Trainer.NumNodes = new(NumNodes(job, rt))
	}
	if policy.MPI != nil {
		return job, rt, resolveMPI(job.Spec.Trainer, rt)
	}
	return job, rt, completeResourcesPerNode(job.Spec.Trainer, steps)
}

// completeResourcesPerNode merges the job's resources over the runtime's. The framework counts
// processes, and Kueue v0.17 quota, from resourcesPerNode alone, so a memory-only override would
// hide the GPUs.
func completeResourcesPerNode(trainer *upstream.Trainer, steps []jobset.ReplicatedJob) (err error) {
	for i := range steps {
		if node := nodeContainer(&steps[i]); trainer.ResourcesPerNode != nil && node != nil && jobsets.Step(&steps[i]) == constants.AncestorTrainer {
			*trainer.ResourcesPerNode, err = trainingruntime.MergeResourceRequirements(node.Resources, *trainer.ResourcesPerNode)
			break
		}
	}
	return err
}

func nodeContainer(job *jobset.ReplicatedJob) *corev1.Container {
	containers := job.Template.Spec.Template.Spec.Containers
	if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == constants.Node }); i >= 0 {
		return &containers[i]
	}
	return nil
}
