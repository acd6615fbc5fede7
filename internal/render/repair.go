package render

import (
	"cmp"
	"slices"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"github.com/kubeflow/trainer/v2/pkg/constants"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/patches"
)

// withheld is what the framework would damage. It is taken out of the input, by replicated job,
// and put into the JobSet afterwards.
type withheld struct {
	// ports are by container. The framework takes all unnamed ports for one.
	ports map[string][]corev1.ContainerPort
	// tolerations are those of Kueue's flavor, which as a patch would replace the pods' own.
	tolerations []corev1.Toleration
}

func withhold(job *upstream.TrainJob, steps []jobset.ReplicatedJob) map[string]*withheld {
	taken := map[string]*withheld{}
	for i := range steps {
		step := &withheld{ports: map[string][]corev1.ContainerPort{}}
		for _, container := range containersOf(&steps[i]) {
			step.ports[container.Name], container.Ports = container.Ports, nil
		}
		taken[steps[i].Name] = step
	}
	for _, patch := range job.Spec.RuntimePatches {
		for _, part := range patches.Parts(patch) {
			if step := taken[part.Name]; step != nil && patches.IsKueue(patch) {
				step.tolerations, part.Pod.Tolerations = part.Pod.Tolerations, nil
			}
		}
	}
	return taken
}

// repair puts back what was withheld from the framework, and what it dropped.
func (in *input) repair(set *jobset.JobSet) {
	trainer, initializer := in.job.Spec.Trainer, ptr.Deref(in.job.Spec.Initializer, upstream.Initializer{})
	for i := range set.Spec.ReplicatedJobs {
		step := &set.Spec.ReplicatedJobs[i]
		pod, taken := &step.Template.Spec.Template.Spec, cmp.Or(in.withheld[step.Name], &withheld{})
		for _, toleration := range taken.tolerations {
			if !slices.ContainsFunc(pod.Tolerations, func(own corev1.Toleration) bool { return equality.Semantic.DeepEqual(own, toleration) }) {
				pod.Tolerations = append(pod.Tolerations, toleration)
			}
		}
		for _, container := range containersOf(step) {
			container.Ports = withPorts(taken.ports[container.Name], container.Ports)
			switch container.Name {
			case constants.DatasetInitializer:
				restoreFileKeys(container, ptr.Deref(initializer.Dataset, upstream.DatasetInitializer{}).Env)
			case constants.ModelInitializer:
				restoreFileKeys(container, ptr.Deref(initializer.Model, upstream.ModelInitializer{}).Env)
			case constants.Node:
				restoreFileKeys(container, trainer.Env)
				if policy := in.runtime.Spec.MLPolicy; policy != nil && policy.MPI != nil {
					addOpenMPI5(container)
				}
				// The framework drops claims, and for a runtime without an mlPolicy all of this.
				if trainer.ResourcesPerNode != nil && jobsets.Step(step) == constants.AncestorTrainer {
					container.Resources = *trainer.ResourcesPerNode.DeepCopy()
				}
			}
		}
	}
}

func withPorts(own, added []corev1.ContainerPort) []corev1.ContainerPort {
	for _, port := range added {
		if !slices.ContainsFunc(own, func(p corev1.ContainerPort) bool {
			return p.ContainerPort == port.ContainerPort && cmp.Or(p.Protocol, corev1.ProtocolTCP) == cmp.Or(port.Protocol, corev1.ProtocolTCP)
		}) {
			own = append(own, port)
		}
	}
	return own
}

// restoreFileKeys fills in the variables that the framework left with an empty source.
func restoreFileKeys(container *corev1.Container, written []corev1.EnvVar) {
	sources := map[string]*corev1.EnvVarSource{}
	for _, variable := range written {
		sources[variable.Name] = variable.ValueFrom
	}
	for i, variable := range container.Env {
		if variable.ValueFrom != nil && *variable.ValueFrom == (corev1.EnvVarSource{}) && sources[variable.Name] != nil {
			container.Env[i].ValueFrom = sources[variable.Name]
		}
	}
}

func containersOf(job *jobset.ReplicatedJob) (all []*corev1.Container) {
	pod := &job.Template.Spec.Template.Spec
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			all = append(all, &containers[i])
		}
	}
	return all
}
