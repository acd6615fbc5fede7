package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// WorkerReportName is the name of a worker's only WorkerReport.
const WorkerReportName = "worker"

// Protocol is the version of the exchange between hub and worker. It rises only with a change
// that an older peer would misread; added fields do not raise it.
const Protocol = 1

// Revision counts the additions to the protocol that a hub may use only with a worker that has them.
// The first brought the hold for room, the move at a user's word, and the echo of a fence.
const Revision = 1

// Bounds of a report. The worker keeps to them, and the hub reads no further.
const (
	MaxNodeShapes  = 200
	MaxFreeGroups  = 2000
	MaxNamespaces  = 5000
	MaxQueues      = 2000
	MaxCountedJobs = 30000
	// MaxClasses bounds each kind of class, and the claim templates of one namespace.
	MaxClasses = 100
	// MaxPriorities bounds the priorities by which preemptible pods are told apart.
	MaxPriorities = 8
)

// WorkerReport is what a worker tells its hubs: that it is alive, and what room it has.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="JobSet",type=boolean,JSONPath=`.status.jobSet`
// +kubebuilder:printcolumn:name="Kueue",type=boolean,JSONPath=`.status.kueue`
// +kubebuilder:printcolumn:name="Heartbeat",type=date,JSONPath=`.status.heartbeatTime`
// +kubebuilder:printcolumn:name="Tunnel",type=string,JSONPath=`.status.tunnel.message`
type WorkerReport struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// status is the report.
	Status WorkerReportStatus `json:"status"`
}

// WorkerReportList is a list of WorkerReports.
//
// +kubebuilder:object:root=true
type WorkerReportList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []WorkerReport `json:"items"`
}

// WorkerReportStatus is a heartbeat and the room that goes with it.
type WorkerReportStatus struct {
	// heartbeatTime is when the report was written, by the worker's clock.
	HeartbeatTime metav1.MicroTime `json:"heartbeatTime"`

	// heartbeatInterval is the longest time between two reports.
	HeartbeatInterval metav1.Duration `json:"heartbeatInterval"`

	// version is the version of the worker's controller.
	Version string `json:"version"`

	// protocol is the version of the exchange with the hub.
	Protocol int32 `json:"protocol"`

	// archives is true if the worker uploads logs.
	// +optional
	Archives bool `json:"archives,omitempty"`

	// archiveProblem says why the worker's uploads of logs are late, if they are.
	// +optional
	ArchiveProblem string `json:"archiveProblem,omitempty"`

	// revision is the last addition to the protocol that the worker knows.
	// +optional
	Revision int32 `json:"revision,omitempty"`

	// leaseNamespace is where each hub renews its Lease.
	LeaseNamespace string `json:"leaseNamespace"`

	// jobSet is true if the cluster serves the JobSet API.
	// +optional
	JobSet bool `json:"jobSet"`

	// sharedOwners is true if the worker removes the owners of propagated objects.
	// +optional
	SharedOwners bool `json:"sharedOwners,omitempty"`

	// lastOutput is true if the worker lets a failed container's output into its job's status.
	// +optional
	LastOutput bool `json:"lastOutput,omitempty"`

	// stalled says why the worker's controller makes no progress, if so.
	// +optional
	Stalled string `json:"stalled,omitempty"`

	// besideHub is true if the worker runs in its hub's cluster, where copies are TrainJobCopies.
	// +optional
	BesideHub bool `json:"besideHub,omitempty"`

	// tunnel is set once the worker has been given an invitation.
	// +optional
	Tunnel TunnelStatus `json:"tunnel,omitzero"`

	Room `json:",inline"`
}

// TunnelStatus is the worker's side of its connections to the hub.
type TunnelStatus struct {
	// message says how many are open, or why none is.
	// +optional
	Message string `json:"message,omitempty"`

	// credentialExpiry is when the worker's credential for the hub expires, unless it is renewed.
	// +optional
	CredentialExpiry metav1.Time `json:"credentialExpiry,omitzero"`

	// renewalProblem says why that credential has not been renewed in time, if so.
	// +optional
	RenewalProblem string `json:"renewalProblem,omitempty"`
}

// Room is the part of a report that placement reads.
type Room struct {
	// namespaces are open to the hub, in order.
	// +listType=atomic
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`

	// newNamespaceLabels is set if the hub may create a missing namespace: the labels it must use.
	// +optional
	NewNamespaceLabels map[string]string `json:"newNamespaceLabels,omitempty"`

	// nodeShapes are the nodes that can take pods, grouped by what a scheduler sees of them.
	// +listType=atomic
	// +optional
	NodeShapes []NodeShape `json:"nodeShapes,omitempty"`

	// omittedLabels are node labels left out of the shapes, to keep those few and small.
	// The hub leaves selectors on them to the worker's scheduler.
	// +listType=atomic
	// +optional
	OmittedLabels []string `json:"omittedLabels,omitempty"`

	// moreOmittedLabels is true if omittedLabels is cut short. Any label that no shape has may be one.
	// +optional
	MoreOmittedLabels bool `json:"moreOmittedLabels,omitempty"`

	// omitted says, for people, what was left out to keep the report small.
	// +listType=atomic
	// +optional
	Omitted []string `json:"omitted,omitempty"`

	// counted holds the ShortUID of each copy whose pods all have nodes, and so are already taken
	// out of the free figures. The hub subtracts its other jobs itself.
	// +listType=atomic
	// +optional
	Counted []string `json:"counted,omitempty"`

	// kueue is true if the cluster serves Kueue's API.
	// +optional
	Kueue bool `json:"kueue"`

	// queues are the LocalQueues of the open namespaces.
	// +listType=atomic
	// +optional
	Queues []Queue `json:"queues,omitempty"`

	// packsPods is true if the worker steers small GPU pods onto the fullest node that fits.
	// +optional
	PacksPods bool `json:"packsPods,omitempty"`

	// +listType=atomic
	// +optional
	RuntimeClasses []RuntimeClass `json:"runtimeClasses,omitempty"`

	// +listType=atomic
	// +optional
	PriorityClasses []PriorityClass `json:"priorityClasses,omitempty"`

	// policies are those of the open namespaces that have any.
	// +listType=atomic
	// +optional
	Policies []NamespacePolicy `json:"policies,omitempty"`
}

// NodeShape is a set of nodes with the same labels, taints and size.
type NodeShape struct {
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// +listType=atomic
	// +optional
	Taints []corev1.Taint `json:"taints,omitempty"`

	// allocatable is the size of one node.
	// +optional
	Allocatable corev1.ResourceList `json:"allocatable,omitempty"`

	// free groups the nodes by what is left on each.
	// +listType=atomic
	// +optional
	Free []FreeNodes `json:"free,omitempty"`
}

// FreeNodes is a number of nodes that each have the same resources left.
type FreeNodes struct {
	Nodes int32 `json:"nodes"`

	// +optional
	Resources corev1.ResourceList `json:"resources,omitempty"`

	// eventual is what is left beside the pods that never end by themselves, if there are any.
	// +optional
	Eventual corev1.ResourceList `json:"eventual,omitempty"`

	// preempted is what would be left for pods of rising priority, where that is more.
	// +listType=atomic
	// +optional
	Preempted []Preempted `json:"preempted,omitempty"`
}

// Preempted is what a node has left without its pods of less than some priority.
type Preempted struct {
	Priority int32 `json:"priority"`

	// +optional
	Resources corev1.ResourceList `json:"resources,omitempty"`
}

// Queue is a Kueue LocalQueue and an estimate of its room.
type Queue struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`

	// clusterQueue holds the quota, which other LocalQueues may share.
	// +optional
	ClusterQueue string `json:"clusterQueue,omitempty"`

	// active is true if the queue admits jobs.
	// +optional
	Active bool `json:"active,omitempty"`

	// excluded is true if the ClusterQueue's namespaceSelector is why the queue is not active.
	// +optional
	Excluded bool `json:"excluded,omitempty"`

	// most is the largest amount that one flavor can ever give. It lacks what may be borrowed without limit.
	// +optional
	Most corev1.ResourceList `json:"most,omitempty"`

	// free is nominal quota less reservations, summed over flavors. Borrowing is not counted.
	// +optional
	Free corev1.ResourceList `json:"free,omitempty"`

	// tolerations are those that the queue's flavors add to pods.
	// +listType=atomic
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
}

// ShortUID abbreviates a copy's UID for Room.Counted. The last 48 bits of a UID are random, which
// is ample to tell one cluster's jobs apart.
func ShortUID(uid types.UID) string {
	return string(uid[max(0, len(uid)-12):])
}
