package kit

import (
	"slices"
	"strconv"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// Option changes a job that is being built.
type Option func(*trainerv1.TrainJob)

// Job returns a one-node job on the fleet's runtime, whose pod runs for an hour.
func Job(namespace, name string, options ...Option) *trainerv1.TrainJob {
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	job.Spec.RuntimeRef.Name, job.Spec.Trainer = fleet.RuntimeName, &upstream.Trainer{}
	RunFor(3600)(job)
	for _, option := range options {
		option(job)
	}
	return job
}

// Env sets a variable in the trainer, such as one that scripts a simulated pod.
func Env(name, value string) Option {
	return func(job *trainerv1.TrainJob) {
		others := slices.DeleteFunc(job.Spec.Trainer.Env, func(v corev1.EnvVar) bool { return v.Name == name })
		job.Spec.Trainer.Env = append(others, corev1.EnvVar{Name: name, Value: value})
	}
}

// RunFor makes the pods end after some seconds.
func RunFor(seconds float64) Option {
	return Env(fleet.EnvRunSeconds, strconv.FormatFloat(seconds, 'f', -1, 64))
}

// Nodes asks for a number of pods, each with some GPUs.
func Nodes(nodes int32, gpus int64) Option {
	return func(job *trainerv1.TrainJob) {
		job.Spec.Trainer.NumNodes = &nodes
		if gpus > 0 {
			job.Spec.Trainer.ResourcesPerNode = &corev1.ResourceRequirements{Limits: corev1.ResourceList{fleet.GPU: *resource.NewQuantity(gpus, resource.DecimalSI)}}
		}
	}
}

// CPUs asks for this much CPU on each node.
func CPUs(amount string) Option {
	return func(job *trainerv1.TrainJob) {
		job.Spec.Trainer.ResourcesPerNode = &corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}}
	}
}

// TTL sets ttlSecondsAfterFinished.
func TTL(seconds int32) Option {
	return func(job *trainerv1.TrainJob) { job.Spec.TTLSecondsAfterFinished = &seconds }
}

// Deadline sets activeDeadlineSeconds.
func Deadline(seconds int64) Option {
	return func(job *trainerv1.TrainJob) { job.Spec.ActiveDeadlineSeconds = seconds }
}

// Suspend sets spec.suspend.
func Suspend(suspend bool) Option {
	return func(job *trainerv1.TrainJob) { job.Spec.Suspend = &suspend }
}

// Runtime names the job's runtime, of this kind.
func Runtime(kind, name string) Option {
	return func(job *trainerv1.TrainJob) { job.Spec.RuntimeRef.Kind, job.Spec.RuntimeRef.Name = &kind, name }
}

// Annotation sets an annotation.
func Annotation(key, value string) Option {
	return func(job *trainerv1.TrainJob) { metav1.SetMetaDataAnnotation(&job.ObjectMeta, key, value) }
}

// Labelled sets a label.
func Labelled(key, value string) Option {
	return func(job *trainerv1.TrainJob) { metav1.SetMetaDataLabel(&job.ObjectMeta, key, value) }
}

// On pins the job to one cluster.
func On(cluster string) Option {
	return Annotation(api.AnnotationClusterSelector, api.LabelClusterName+"="+cluster)
}

// Reschedule lets the job restart elsewhere.
func Reschedule() Option { return Annotation(api.AnnotationReschedule, "true") }

// PatchPods makes this the job's one runtime patch of its own, for the replicated job "node".
func PatchPods(pod upstream.PodSpecPatch) Option {
	const manager = "example.com/test"
	return func(job *trainerv1.TrainJob) {
		others := slices.DeleteFunc(job.Spec.RuntimePatches, func(p upstream.RuntimePatch) bool { return p.Manager == manager })
		job.Spec.RuntimePatches = append(others, upstream.RuntimePatch{
			Manager: manager,
			TrainingRuntimeSpec: &upstream.TrainingRuntimeSpecPatch{Template: &upstream.JobSetTemplatePatch{Spec: &upstream.JobSetSpecPatch{
				ReplicatedJobs: []upstream.ReplicatedJobPatch{{Name: "node", Template: &upstream.JobTemplatePatch{
					Spec: &upstream.JobSpecPatch{Template: &upstream.PodTemplatePatch{Spec: &pod}},
				}}},
			}}},
		})
	}
}
