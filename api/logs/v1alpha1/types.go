// Package v1alpha1 holds the answers of logs.trainyard.dev, the aggregated API through which the
// hub serves a job's pods, logs and worker events. Nothing of it is stored, so it has no CRDs.
//
// +kubebuilder:skip
package v1alpha1

import (
	"path"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// GroupVersion is the API's group and version.
var GroupVersion = schema.GroupVersion{Group: "logs.trainyard.dev", Version: "v1alpha1"}

// The API has only subresources, so `kubectl get trainjobs` never means it.
const (
	Resource          = "trainjobs"
	SubresourcePods   = "pods"
	SubresourceEvents = "events"
	// SubresourceLog has the name that exempts a request from the API server's one-minute limit.
	SubresourceLog = "log"
)

// Kinds of the subresources. A log is plain text, and has a kind only in discovery.
const (
	JobPodsKind   = "JobPods"
	JobEventsKind = "JobEvents"
	JobLogKind    = "JobLog"
)

// Bounds of an answer.
const (
	MaxPods       = 5000
	MaxContainers = 16
	MaxVolumes    = 100
	MaxEvents     = 100
)

// Path returns the URL path of one of a job's subresources.
func Path(namespace, job, subresource string) string {
	return path.Join("/apis", GroupVersion.String(), "namespaces", namespace, Resource, job, subresource)
}

// JobPods is the pods and volumes of a job's current attempt.
type JobPods struct {
	metav1.TypeMeta `json:",inline"`

	// Cluster is the WorkerCluster that holds them. It is empty while the job is not placed.
	Cluster string `json:"cluster,omitempty"`
	// Pods are in order of step, index and age.
	Pods    []Pod    `json:"pods"`
	Volumes []Volume `json:"volumes,omitempty"`
	// Truncated is true if the worker has more than was read.
	Truncated bool `json:"truncated,omitempty"`
}

// Pod is a summary of a pod. It leaves out the spec, which may hold a worker's own settings.
type Pod struct {
	Name    string      `json:"name"`
	UID     types.UID   `json:"uid"`
	Created metav1.Time `json:"created"`
	// Step is the JobSet's replicated job, such as node, launcher or dataset-initializer.
	Step string `json:"step"`
	// Replica is the index of the pod's Job within the step.
	Replica int `json:"replica"`
	// Index is the pod's index within its Job. For a trainer, that is its node rank.
	Index int `json:"index"`
	// Node is the Kubernetes node that runs the pod.
	Node  string          `json:"node,omitempty"`
	Phase corev1.PodPhase `json:"phase"`
	// Status is the phase, or a more telling word such as ImagePullBackOff or OOMKilled.
	Status  string `json:"status"`
	Message string `json:"message,omitempty"`
	// Containers has the one whose log is served by default first.
	Containers []Container `json:"containers"`
}

// Container is a summary of a container.
type Container struct {
	Name  string `json:"name"`
	Init  bool   `json:"init,omitempty"`
	Ready bool   `json:"ready,omitempty"`
	// Started is true once the container has run, and so has a log.
	Started  bool  `json:"started,omitempty"`
	Restarts int32 `json:"restarts,omitempty"`
	// ExitCode is set while the container is terminated.
	ExitCode *int32 `json:"exitCode,omitempty"`
	// Partial is true in the archive until it has the end of this run's log.
	Partial bool `json:"partial,omitempty"`
}

// Volume is a PersistentVolumeClaim that the job's pods mount or that its JobSet made.
type Volume struct {
	Claim        string                            `json:"claim"`
	UID          types.UID                         `json:"uid"`
	Phase        corev1.PersistentVolumeClaimPhase `json:"phase"`
	Size         string                            `json:"size,omitempty"`
	StorageClass string                            `json:"storageClass,omitempty"`
	// DeletedWithJob is true if the claim goes when the job does.
	DeletedWithJob bool `json:"deletedWithJob,omitempty"`
}

// JobEvents is the worker's recent events about a job's copy, JobSet, Jobs, pods and volumes.
type JobEvents struct {
	metav1.TypeMeta `json:",inline"`

	// Cluster is the WorkerCluster that they come from. It is empty while the job is not placed.
	Cluster string `json:"cluster,omitempty"`
	// Events has the latest last.
	Events []Event `json:"events"`
	// Truncated is true if the worker has more than was read.
	Truncated bool `json:"truncated,omitempty"`
}

// Event is a summary of an event.
type Event struct {
	// Time is when it last happened.
	Time   metav1.Time `json:"time"`
	Type   string      `json:"type"`
	Reason string      `json:"reason"`
	// Object is a kind and a name, as in Pod/mnist-node-0-0-x7k2p.
	Object  string `json:"object"`
	Message string `json:"message"`
	Count   int32  `json:"count"`
}
