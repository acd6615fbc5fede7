package render

import (
	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// SpellOutResources replaces a job's resourcesPerNode with its merger over the runtime's, which
// gives the same pods. Kueue v0.17 sizes quota from that field alone, and so would not count the
// GPUs of a job that overrides only memory. An MPI job is left as it is, as its launcher would
// gain the resources of its nodes.
func SpellOutResources(job *trainerv1.TrainJob, rt *trainerv1.TrainingRuntime) error {
	if policy := rt.Spec.MLPolicy; policy == nil || policy.MPI != nil {
		return nil
	}
	return completeResourcesPerNode(&upstream.TrainJob{Spec: job.Spec.TrainJobSpec}, rt)
}
