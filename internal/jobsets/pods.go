// Package jobsets answers questions about a JobSet that both hub and worker ask.
package jobsets

import (
	"maps"
	"slices"

	"github.com/kubeflow/trainer/v2/pkg/constants"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/internal/resources"
)

// Main returns the replicated jobs that run side by side while the job trains. It leaves out
// initializers, and other steps that come strictly before or after.
func Main(spec *jobset.JobSetSpec) []*jobset.ReplicatedJob {
	sequential := map[string]bool{}
	for i := range spec.ReplicatedJobs {
		for _, dependency := range spec.ReplicatedJobs[i].DependsOn {
			if dependency.Status == jobset.DependencyComplete {
				sequential[dependency.Name], sequential[spec.ReplicatedJobs[i].Name] = true, true
			}
		}
	}
	var main []*jobset.ReplicatedJob
	for i := range spec.ReplicatedJobs {
		job := &spec.ReplicatedJobs[i]
		initializer := slices.Contains([]string{constants.DatasetInitializer, constants.ModelInitializer}, Step(job))
		if IsTrainer(job) || !initializer && !sequential[job.Name] {
			main = append(main, job)
		}
	}
	if len(main) == 0 && len(spec.ReplicatedJobs) > 0 {
		return []*jobset.ReplicatedJob{&spec.ReplicatedJobs[len(spec.ReplicatedJobs)-1]}
	}
	return main
}

// Step returns the part that Trainer gives a replicated job: trainer, an initializer, or none.
func Step(job *jobset.ReplicatedJob) string {
	return job.Template.Labels[constants.LabelTrainJobAncestor]
}

// IsTrainer tells whether a replicated job holds the training nodes or their launcher.
func IsTrainer(job *jobset.ReplicatedJob) bool {
	return Step(job) == constants.AncestorTrainer || job.Name == constants.Node
}

// Replicas returns how many Jobs a replicated job makes. Zero is an omitted field, and so one.
func Replicas(job *jobset.ReplicatedJob) int { return max(int(job.Replicas), 1) }

// PodsPerJob returns how many pods of a Job run at once.
func PodsPerJob(spec *batchv1.JobSpec) int {
	parallelism := ptr.Deref(spec.Parallelism, 1)
	return int(min(parallelism, ptr.Deref(spec.Completions, parallelism)))
}

// Pods returns how many pods of a replicated job run at once.
func Pods(job *jobset.ReplicatedJob) int { return Replicas(job) * PodsPerJob(&job.Template.Spec) }

// Requests returns what a pod made from this template will ask of a node.
func Requests(template *corev1.PodSpec) corev1.ResourceList {
	pod := template.DeepCopy()
	// The API server gives a pod, but not a template, its limits as default requests.
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			own := &containers[i].Resources
			requests := corev1.ResourceList{}
			maps.Copy(requests, own.Limits)
			maps.Copy(requests, own.Requests)
			own.Requests = requests
		}
	}
	return resources.OfPod(pod)
}
