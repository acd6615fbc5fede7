package admission

import (
	"context"
	"fmt"
	"slices"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"github.com/kubeflow/trainer/v2/pkg/constants"
	"github.com/kubeflow/trainer/v2/pkg/util/trainingruntime"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/resources"
	"github.com/trainyard-dev/trainyard/internal/settings"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// maxLookups bounds the live reads that one request may cause.
const maxLookups = 20

func (v *jobValidator) warnOfMissingRuntime(ctx context.Context, job *trainerv1.TrainJob) string {
	warning := fmt.Sprintf("%s %q does not exist, and the job will wait for it",
		ptr.Deref(job.Spec.RuntimeRef.Kind, trainerv1.ClusterTrainingRuntimeKind), job.Spec.RuntimeRef.Name)
	var cluster trainerv1.ClusterTrainingRuntimeList
	var namespaced trainerv1.TrainingRuntimeList
	if v.cached.List(ctx, &cluster) != nil || v.cached.List(ctx, &namespaced, client.InNamespace(job.Namespace)) != nil {
		return warning
	}
	var names []string
	for _, runtime := range cluster.Items {
		names = append(names, runtime.Name)
	}
	for _, runtime := range namespaced.Items {
		if runtime.Labels[api.LabelRuntimeDigest] == "" {
			names = append(names, runtime.Name+" (kind TrainingRuntime)")
		}
	}
	if len(names) == 0 {
		return warning + "; there are no runtimes yet"
	}
	slices.Sort(names)
	return warning + "; these exist: " + text.List(names, 20)
}

func (v *jobValidator) warnOfIdleAnnotations(job *trainerv1.TrainJob, annotations map[string]string) (warnings []string) {
	var why string
	idle := []string{api.AnnotationClusterSelector, api.AnnotationClusterPreference, api.AnnotationReschedule, api.AnnotationMove}
	switch role := lifecycle.RoleOf(job); {
	case role == lifecycle.RoleMultiKueue:
		if why = "MultiKueue dispatches this job"; v.nominates {
			idle = []string{api.AnnotationReschedule, api.AnnotationMove}
		}
	case role == lifecycle.RoleOwn && !v.hub:
		why = "this cluster is a worker, and runs the job itself"
	default:
		return nil
	}
	for _, key := range idle {
		if _, set := annotations[key]; set {
			warnings = append(warnings, fmt.Sprintf("the annotation %s has no effect: %s", key, why))
		}
	}
	return warnings
}

func warnOfDeprecation(runtime *trainerv1.TrainingRuntime) []string {
	if !trainingruntime.IsSupportDeprecated(runtime.Labels) {
		return nil
	}
	return []string{fmt.Sprintf("the runtime %q is deprecated; see %s", runtime.Name, constants.RuntimeDeprecationPolicyURL)}
}

func warnOfReplicas(runtime *trainerv1.TrainingRuntime) (warnings []string) {
	for _, step := range runtime.Spec.Template.Spec.ReplicatedJobs {
		if step.Replicas > 1 && slices.Contains([]string{constants.AncestorTrainer, constants.DatasetInitializer, constants.ModelInitializer}, jobsets.Step(&step)) {
			warnings = append(warnings, fmt.Sprintf("the runtime's %s runs as one replica, not %d as in Trainer v2.4; use numNodes for more pods", step.Name, step.Replicas))
		}
	}
	return warnings
}

// warnOfUncountedNodes is for the Kueue of the job's own cluster, which reads the job as it is written.
func warnOfUncountedNodes(job *trainerv1.TrainJob, runtime *trainerv1.TrainingRuntime) []string {
	policy := ptr.Deref(runtime.Spec.MLPolicy, upstream.MLPolicy{})
	if !queueing.Queued(job) || policy.MPI == nil {
		return nil
	}
	onLauncher := job.Spec.Trainer != nil && job.Spec.Trainer.ResourcesPerNode != nil && !ptr.Deref(policy.MPI.RunLauncherAsNode, false)
	if !onLauncher && ptr.Deref(policy.NumNodes, 1) == 1 {
		return nil
	}
	return []string{"this cluster's Kueue will count the wrong quota for this MPI job; give the runtime numNodes: 1, and either runLauncherAsNode or the nodes' resources"}
}

// warnOfClaims is for torch, which counts only the GPUs among a container's resources.
func warnOfClaims(job *trainerv1.TrainJob, runtime *trainerv1.TrainingRuntime, spec *jobset.JobSetSpec) []string {
	if ptr.Deref(runtime.Spec.MLPolicy, upstream.MLPolicy{}).Torch == nil || ptr.Deref(job.Spec.Trainer, upstream.Trainer{}).NumProcPerNode != nil {
		return nil
	}
	for _, step := range jobsets.Main(spec) {
		if pod := &step.Template.Spec.Template.Spec; len(pod.ResourceClaims) > 0 && resources.GPUs(jobsets.Requests(pod)) == 0 {
			return []string{"the pods get devices through resource claims, which torch's processes are not counted from; set spec.trainer.numProcPerNode to the GPUs of one pod"}
		}
	}
	return nil
}

// warnOfLifecycle takes a nil runtime for one that is not known.
func warnOfLifecycle(job *trainerv1.TrainJob, runtime *trainerv1.TrainingRuntime) (warnings []string) {
	policy := lifecycle.PolicyOf(job, runtime)
	if tool := lifecycle.GitOpsTool(job); tool != "" && policy.TTL.Source != lifecycle.Off {
		warnings = append(warnings, fmt.Sprintf(
			"%s tracks this job, and will recreate it, and so run it again, each time its TTL deletes it; remove ttlSecondsAfterFinished", tool))
	}
	if runtime == nil {
		return warnings
	}
	volumes := ownedVolumes(&runtime.Spec.Template.Spec)
	if len(volumes) == 0 {
		return warnings
	}
	const advice = "copy results elsewhere, or set retentionPolicy.whenDeleted to Retain in the runtime"
	if policy.TTL.Source != lifecycle.Off {
		warnings = append(warnings, fmt.Sprintf("the TTL of %s will delete the job's volumes (%s); %s", policy.TTL.Duration, text.List(volumes, 5), advice))
	}
	if policy.Deadline.Source != lifecycle.Off {
		warnings = append(warnings, fmt.Sprintf("passing the deadline of %s will delete the job's volumes (%s); %s", policy.Deadline.Duration, text.List(volumes, 5), advice))
	}
	return warnings
}

func ownedVolumes(spec *jobset.JobSetSpec) (names []string) {
	for _, policy := range spec.VolumeClaimPolicies {
		if retention := policy.RetentionPolicy; retention != nil && ptr.Deref(retention.WhenDeleted, "") == jobset.RetentionPolicyRetain {
			continue
		}
		for _, claim := range policy.Templates {
			names = append(names, claim.Name)
		}
	}
	return names
}

func (v *jobValidator) warnOfSecretsLeftBehind(ctx context.Context, job *trainerv1.TrainJob, refs jobsets.References) (warnings []string) {
	if !v.hub || lifecycle.RoleOf(job) != lifecycle.RoleOwn {
		return nil
	}
	for _, ref := range refs[:min(len(refs), maxLookups)] {
		if ref.Kind != jobsets.KindSecret && ref.Kind != jobsets.KindConfigMap {
			continue
		}
		var object metav1.PartialObjectMetadata
		object.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(ref.Kind))
		if v.live.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: ref.Name}, &object) != nil {
			continue
		}
		if !settings.Propagates(object.Labels) {
			warnings = append(warnings, fmt.Sprintf(
				"%s stays on the hub, so the worker needs its own; to send it along, label it %s=true", ref, api.LabelPropagate))
		}
	}
	return warnings
}
