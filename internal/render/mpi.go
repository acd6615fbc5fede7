package render

import (
	"cmp"
	"math"
	"slices"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"github.com/kubeflow/trainer/v2/pkg/constants"
	trainerruntime "github.com/kubeflow/trainer/v2/pkg/runtime"
	"github.com/kubeflow/trainer/v2/pkg/util/trainingruntime"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
)

// resolveMPI gives the job's image and resources to the pods that run its ranks, as Trainer v2.4
// does. The framework would give them to the launcher.
func resolveMPI(trainer *upstream.Trainer, rt *trainerv1.TrainingRuntime) (err error) {
	policy, steps := rt.Spec.MLPolicy, rt.Spec.Template.Spec.ReplicatedJobs
	i := slices.IndexFunc(steps, func(step jobset.ReplicatedJob) bool { return step.Name == constants.Node })
	if i < 0 || nodeContainer(&steps[i]) == nil {
		// All that there is to run on is the launcher.
		return completeResourcesPerNode(trainer, steps)
	}
	if nodes := ptr.Deref(policy.NumNodes, 1); nodes > 1 && jobsets.Step(&steps[i]) != constants.AncestorTrainer {
		// The framework would make that many launchers.
		trainer.NumNodes, policy.NumNodes = cmp.Or(trainer.NumNodes, &nodes), new(int32(1))
	}
	for j := range steps {
		container := nodeContainer(&steps[j])
		launcher := steps[j].Name == constants.Launcher || jobsets.Step(&steps[j]) == constants.AncestorTrainer
		if container == nil || j != i && !launcher {
			continue
		}
		container.Image = ptr.Deref(trainer.Image, container.Image)
		if trainer.ResourcesPerNode != nil && (j == i || ptr.Deref(policy.MPI.RunLauncherAsNode, false)) {
			if container.Resources, err = trainingruntime.MergeResourceRequirements(container.Resources, *trainer.ResourcesPerNode); err != nil {
				return err
			}
		}
	}
	// The framework would count the GPUs of whichever of the two comes first.
	if trainer.ResourcesPerNode = nil; trainer.NumProcPerNode == nil && ptr.Deref(policy.MPI.NumProcPerNode, 1) == 1 {
		trainer.NumProcPerNode = new(int32(min(max(trainerruntime.GetNumGPUPerNode(&nodeContainer(&steps[i]).Resources), 1), math.MaxInt32)))
	}
	return nil
}

// addOpenMPI5 repeats a launcher's settings under the names of Open MPI 5, which ignores the old
// ones and would run every rank on the launcher. A value that the job or runtime has set stays.
func addOpenMPI5(container *corev1.Container) {
	values := map[string]string{}
	for _, variable := range container.Env {
		values[variable.Name] = variable.Value
	}
	if values[constants.OpenMPIEnvHostFileLocation] == "" {
		return
	}
	for _, variable := range []corev1.EnvVar{
		{Name: "PRTE_MCA_prte_default_hostfile", Value: values[constants.OpenMPIEnvHostFileLocation]},
		// With full names, the launcher would not know its own line in the hostfile.
		{Name: "PRTE_MCA_prte_keep_fqdn_hostnames", Value: "false"},
		{Name: "PRTE_MCA_prte_set_default_slots", Value: values[constants.OpenMPIEnvDefaultSlots]},
		{Name: "PRTE_MCA_plm_ssh_args", Value: values[constants.OpenMPIEnvKeyRSHArgs]},
	} {
		if _, set := values[variable.Name]; !set {
			container.Env = append(container.Env, variable)
		}
	}
}
