package v1alpha1

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trainyard-dev/trainyard/api"
)

// WorkerCluster registers a worker with the hub.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Scheduling",type=string,JSONPath=`.status.scheduling`
// +kubebuilder:printcolumn:name="Free-GPUs",type=integer,JSONPath=`.status.freeGPUs`
// +kubebuilder:printcolumn:name="GPUs",type=integer,JSONPath=`.status.gpus`
// +kubebuilder:printcolumn:name="Jobs",type=integer,JSONPath=`.status.jobs`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Version",type=string,priority=1,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Expiry",type=string,priority=1,JSONPath=`.status.credentialExpiry`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="metadata.name must be no more than 63 characters, as it is used as a label value"
type WorkerCluster struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec says how to reach the worker and which jobs it takes.
	Spec WorkerClusterSpec `json:"spec"`

	// status is what the hub knows of the worker.
	// +optional
	Status WorkerClusterStatus `json:"status,omitzero"`
}

// WorkerClusterList is a list of WorkerClusters.
//
// +kubebuilder:object:root=true
type WorkerClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []WorkerCluster `json:"items"`
}

// WorkerClusterSpec says how to reach a worker and which jobs it takes.
//
// +kubebuilder:validation:XValidation:rule="has(self.kubeconfigSecretRef) != has(self.clusterProfileRef)",message="set one of kubeconfigSecretRef and clusterProfileRef"
// +kubebuilder:validation:XValidation:rule="!self.?tunnel.orValue(false) || has(self.kubeconfigSecretRef)",message="a tunnel needs kubeconfigSecretRef; set it up with kubectl trainyard join --invite"
type WorkerClusterSpec struct {
	// kubeconfigSecretRef names a Secret in the hub's namespace that has the key "kubeconfig".
	// +optional
	KubeconfigSecretRef SecretReference `json:"kubeconfigSecretRef,omitzero"`

	// clusterProfileRef takes the worker's address from a ClusterProfile instead, and the
	// credential from one of the hub's access plugins.
	// +optional
	ClusterProfileRef ClusterProfileReference `json:"clusterProfileRef,omitzero"`

	// tunnel has the hub reach the worker only through connections that the worker opens.
	// +optional
	Tunnel bool `json:"tunnel,omitempty"`

	// namespaceSelector chooses the hub namespaces whose jobs may run here. The default is all.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// unschedulable cordons the cluster: it gets no new jobs.
	// +optional
	Unschedulable bool `json:"unschedulable,omitempty"`

	// drain cordons the cluster and moves the jobs that may move: those that never had a pod
	// scheduled, and those with the annotation trainyard.dev/reschedule.
	// +optional
	Drain bool `json:"drain,omitempty"`

	// preference orders the clusters that can start a job now. The highest goes first.
	// +optional
	Preference int32 `json:"preference,omitempty"`

	// autoscaleTo is the size that the cluster can grow to. A job that asks for one of these
	// resources, and fits no cluster's nodes today, is placed against it.
	// +optional
	AutoscaleTo corev1.ResourceList `json:"autoscaleTo,omitempty"`

	// defaultQueue is the Kueue LocalQueue for jobs that name none.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9.]*[a-z0-9])?)?$`
	// +optional
	DefaultQueue string `json:"defaultQueue,omitempty"`

	// startTimeout is the longest that a job waits here for its pods to be scheduled before it
	// moves, if it may.
	// +kubebuilder:default="10m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s')",message="must be a duration of at least 1s, such as 10m or 1h30m"
	// +optional
	StartTimeout *metav1.Duration `json:"startTimeout,omitempty"`

	// lostAfter is how long the worker may be silent before it counts as lost. Values under four
	// of its heartbeats act as four heartbeats.
	// +kubebuilder:default="5m"
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="duration(self) >= duration('1s') && duration(self) <= duration('8760h')",message="must be a duration from 1s to 8760h, such as 5m or 1h30m"
	// +optional
	LostAfter *metav1.Duration `json:"lostAfter,omitempty"`

	// Unreadable says which stored value could not be decoded. The field that held it is left empty.
	Unreadable string `json:"-"`
}

// Defaults of WorkerClusterSpec, as in its schema.
const (
	DefaultStartTimeout = 10 * time.Minute
	DefaultLostAfter    = 5 * time.Minute
)

// SecretReference names a Secret in the hub's namespace.
type SecretReference struct {
	// name is the Secret's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// ClusterProfileReference names a ClusterProfile in the one namespace that the hub reads them from.
type ClusterProfileReference struct {
	// name is the ClusterProfile's name.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`
}

// Scheduling says whether a cluster takes new jobs.
type Scheduling string

// Values of Scheduling.
const (
	SchedulingOpen     Scheduling = "Open"
	SchedulingCordoned Scheduling = "Cordoned"
	SchedulingDraining Scheduling = "Draining"
	SchedulingDeleting Scheduling = "Deleting"
)

// WorkerClusterStatus is what the hub knows of a worker. While the worker is not Ready, the
// figures are the last ones known.
type WorkerClusterStatus struct {
	// conditions are Ready, KubeconfigAccepted and, while they apply, Avoided, ArchiveFailing, CredentialExpiring and Deleting.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// identity is the UID of the worker's kube-system namespace. It never changes.
	// +optional
	Identity types.UID `json:"identity,omitempty"`

	// kubeconfigVersion is the resourceVersion of the Secret whose kubeconfig is in use.
	// +optional
	KubeconfigVersion string `json:"kubeconfigVersion,omitempty"`

	// credentialExpiry is when the first of the credentials between hub and worker expires, unless it is renewed.
	// +optional
	CredentialExpiry *metav1.Time `json:"credentialExpiry,omitempty"`

	// version is the version of the worker's controller.
	// +optional
	Version string `json:"version,omitempty"`

	// scheduling is Open, Cordoned, Draining or Deleting.
	// +optional
	Scheduling Scheduling `json:"scheduling,omitempty"`

	// capacity is what the worker's usable nodes can allocate.
	// +optional
	Capacity corev1.ResourceList `json:"capacity,omitempty"`

	// free is the part of capacity that no pod has requested.
	// +optional
	Free corev1.ResourceList `json:"free,omitempty"`

	// gpus is the sum of the resources in capacity whose names end in /gpu.
	// +optional
	GPUs int64 `json:"gpus"`

	// freeGPUs is the same sum over free.
	// +optional
	FreeGPUs int64 `json:"freeGPUs"`

	// gpuModels divides gpus and freeGPUs by model.
	// +listType=atomic
	// +optional
	GPUModels []GPUModel `json:"gpuModels,omitempty"`

	// jobs counts this hub's unfinished jobs on the worker.
	// +optional
	Jobs int32 `json:"jobs"`
}

// GPUModel counts a cluster's GPUs of one kind.
type GPUModel struct {
	// model is from the nodes' labels, or else the name of the resource.
	Model string `json:"model"`
	GPUs  int64  `json:"gpus"`
	Free  int64  `json:"free"`
}

// SelectorLabels are what a cluster-selector is matched against.
func (c *WorkerCluster) SelectorLabels() labels.Set {
	return labels.Merge(c.Labels, labels.Set{api.LabelClusterName: c.Name})
}

// NotReady returns the reason why the cluster is not Ready, or "" if it is.
func (c *WorkerCluster) NotReady() string {
	switch ready := meta.FindStatusCondition(c.Status.Conditions, api.ConditionReady); {
	case ready == nil:
		return api.ReasonConnecting
	case ready.Status != metav1.ConditionTrue:
		return ready.Reason
	}
	return ""
}

// Scheduling tells whether the cluster takes new jobs, by its spec.
func (c *WorkerCluster) Scheduling() Scheduling {
	switch {
	case c.DeletionTimestamp != nil:
		return SchedulingDeleting
	case c.Spec.Drain:
		return SchedulingDraining
	case c.Spec.Unschedulable:
		return SchedulingCordoned
	}
	return SchedulingOpen
}
