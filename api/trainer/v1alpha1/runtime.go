package v1alpha1

import (
	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// TrainingRuntime is a template for the TrainJobs of its namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
type TrainingRuntime struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec describes the runtime.
	// +optional
	Spec TrainingRuntimeSpec `json:"spec,omitzero"`
}

// TrainingRuntimeList is a list of TrainingRuntimes.
//
// +kubebuilder:object:root=true
type TrainingRuntimeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []TrainingRuntime `json:"items"`
}

// ClusterTrainingRuntime is a template for the TrainJobs of every namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:storageversion
// +kubebuilder:resource:scope=Cluster
type ClusterTrainingRuntime struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec describes the runtime.
	// +optional
	Spec TrainingRuntimeSpec `json:"spec,omitzero"`
}

// ClusterTrainingRuntimeList is a list of ClusterTrainingRuntimes.
//
// +kubebuilder:object:root=true
type ClusterTrainingRuntimeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterTrainingRuntime `json:"items"`
}

// TrainingRuntimeSpec is Trainer's runtime spec and lifecycle defaults. The template may not hold
// a TTL or deadline of its own, which would end or remove pods behind the job's owner.
//
// +kubebuilder:validation:XValidation:rule="!self.?template.?spec.?ttlSecondsAfterFinished.hasValue()",message="the JobSet's ttlSecondsAfterFinished is not allowed: set spec.runPolicy.ttlSecondsAfterFinished instead"
// +kubebuilder:validation:XValidation:rule="!has(self.template) || !has(self.template.spec) || !has(self.template.spec.replicatedJobs) || self.template.spec.replicatedJobs.all(j, !has(j.template.spec) || !has(j.template.spec.ttlSecondsAfterFinished))",message="a Job's ttlSecondsAfterFinished is not allowed: set spec.runPolicy.ttlSecondsAfterFinished instead"
// +kubebuilder:validation:XValidation:rule="!has(self.template) || !has(self.template.spec) || !has(self.template.spec.replicatedJobs) || self.template.spec.replicatedJobs.all(j, !has(j.template.spec) || !has(j.template.spec.activeDeadlineSeconds))",message="a Job's activeDeadlineSeconds is not allowed: set spec.runPolicy.activeDeadlineSeconds instead"
// +kubebuilder:validation:XValidation:rule="!has(self.template) || !has(self.template.spec) || !has(self.template.spec.replicatedJobs) || self.template.spec.replicatedJobs.all(j, !has(j.template.spec) || !has(j.template.spec.template.spec) || !has(j.template.spec.template.spec.activeDeadlineSeconds))",message="a Pod's activeDeadlineSeconds is not allowed: set spec.runPolicy.activeDeadlineSeconds instead"
type TrainingRuntimeSpec struct {
	upstream.TrainingRuntimeSpec `json:",inline"`

	// runPolicy gives defaults for jobs that do not set these fields themselves. A job keeps the
	// values that the runtime had when the job was first seen.
	// +optional
	RunPolicy *RunPolicy `json:"runPolicy,omitempty"`

	// Unreadable says which stored value could not be decoded. The field that held it is left empty.
	Unreadable string `json:"-"`
}

// RunPolicy holds a runtime's lifecycle defaults.
type RunPolicy struct {
	// ttlSecondsAfterFinished is the default for the TrainJob field of that name.
	// +kubebuilder:validation:Minimum=0
	// +optional
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`

	// activeDeadlineSeconds is the default for the TrainJob field of that name.
	// +kubebuilder:validation:Minimum=1
	// +optional
	ActiveDeadlineSeconds *int64 `json:"activeDeadlineSeconds,omitempty"`
}
