package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Bounds of a status.
const (
	MaxAttempts = 32
	MaxUsage    = 16
	// MaxOutput is in bytes.
	MaxOutput = 8 << 10
)

// Attempt is a copy of a job whose pods were given nodes.
type Attempt struct {
	// number is the placement's attempt.
	Number int32 `json:"number"`

	// cluster is the WorkerCluster that held the copy.
	Cluster string `json:"cluster"`

	// clusterID is the identity of that cluster.
	// +optional
	ClusterID types.UID `json:"clusterID,omitempty"`

	// copyUID is the UID of the copy, under which its logs are archived.
	CopyUID types.UID `json:"copyUID"`

	// usage is the GPU time of its pods.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Usage []Usage `json:"usage,omitempty"`
}

// Usage is a stretch of time in which a job's pods held GPUs of one model.
type Usage struct {
	// model is from a label of the nodes, or else the name of the resource.
	Model string `json:"model"`

	// start is when the first pod was given a node.
	Start metav1.Time `json:"start"`

	// end is the time up to which gpuSeconds is counted.
	End metav1.Time `json:"end"`

	// gpuSeconds is the sum of each pod's GPUs times its seconds on a node.
	// +optional
	GPUSeconds int64 `json:"gpuSeconds,omitempty"`

	// gpus counts those that pods have held since end, and still hold.
	// +optional
	GPUs int64 `json:"gpus,omitempty"`
}

// PodFailure describes how a pod failed.
type PodFailure struct {
	// restarts is how often the JobSet had restarted when the pod was made.
	// +optional
	Restarts int32 `json:"restarts,omitempty"`

	// time is when the pod failed.
	Time metav1.Time `json:"time"`

	// message names the pod, its exit code and the reason.
	Message string `json:"message"`

	// pod is the pod's name.
	// +optional
	Pod string `json:"pod,omitempty"`

	// rank is the pod's index within its Job. For a trainer, that is its node rank.
	// +optional
	Rank int32 `json:"rank"`

	// node is the Kubernetes node that ran the pod.
	// +optional
	Node string `json:"node,omitempty"`

	// container is the one that failed, if any did.
	// +optional
	Container string `json:"container,omitempty"`

	// exitCode is that container's.
	// +optional
	ExitCode int32 `json:"exitCode,omitempty"`

	// output is the end of that container's log, and its termination message: at most 8 KiB.
	// +optional
	Output string `json:"output,omitempty"`
}
