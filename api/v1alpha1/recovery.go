package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// RecoveryName is the name of a hub's only Recovery.
const RecoveryName = "hub"

// MaxListedRuns bounds the runs in a Recovery's status.
const MaxListedRuns = 1000

// Recovery is an administrator's word to a hub that has lost state, and what the hub has found on
// its workers. kubectl trainyard restore and recovery write it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:printcolumn:name="Paused",type=boolean,JSONPath=`.spec.paused`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'hub'",message="a hub has one Recovery, which is named hub"
type Recovery struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is what the administrator has decided.
	// +optional
	Spec RecoverySpec `json:"spec,omitzero"`

	// status is what the hub has found.
	// +optional
	Status RecoveryStatus `json:"status,omitzero"`
}

// RecoveryList is a list of Recoveries.
//
// +kubebuilder:object:root=true
type RecoveryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Recovery `json:"items"`
}

// RecoverySpec is what the administrator has decided.
type RecoverySpec struct {
	// paused puts the hub in recovery. It follows the runs that it finds, but starts, stops, moves
	// and deletes nothing.
	// +optional
	Paused bool `json:"paused,omitempty"`

	// restoring is true while a backup is being applied. The hub leaves restored jobs alone until then.
	// +optional
	Restoring bool `json:"restoring,omitempty"`

	// takeOver lists earlier hubs whose runs are this hub's to take.
	// +listType=map
	// +listMapKey=hub
	// +kubebuilder:validation:MaxItems=32
	// +optional
	TakeOver []Predecessor `json:"takeOver,omitempty"`

	// unanswered names the clusters that restored jobs no longer wait for. Runs that turn up there
	// without a job are listed, and not deleted.
	// +listType=set
	// +optional
	Unanswered []string `json:"unanswered,omitempty"`

	// bringBack holds the copyUID of each listed run that is to get a job.
	// +listType=set
	// +optional
	BringBack []types.UID `json:"bringBack,omitempty"`

	// delete holds the copyUID of each listed run that is to be deleted.
	// +listType=set
	// +optional
	Delete []types.UID `json:"delete,omitempty"`
}

// Predecessor is an earlier hub.
type Predecessor struct {
	// hub is its identity.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`
	Hub types.UID `json:"hub"`

	// force takes over even if that hub is alive.
	// +optional
	Force bool `json:"force,omitempty"`
}

// RecoveryStatus is what the hub has found.
type RecoveryStatus struct {
	// observedGeneration is the generation that the hub has acted on.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// clusters are the hub's workers.
	// +listType=atomic
	// +optional
	Clusters []RecoveryCluster `json:"clusters,omitempty"`

	// runs are the copies that have no job.
	// +listType=atomic
	// +optional
	Runs []OrphanedRun `json:"runs,omitempty"`

	// restoredJobsWaiting counts the restored jobs that have yet to find their run, or to learn that they have none.
	// +optional
	RestoredJobsWaiting int32 `json:"restoredJobsWaiting,omitempty"`

	// omittedRuns counts the runs that are not listed.
	// +optional
	OmittedRuns int32 `json:"omittedRuns,omitempty"`
}

// RecoveryCluster is what one worker has answered.
type RecoveryCluster struct {
	// name is the WorkerCluster.
	Name string `json:"name"`

	// answered is true while the hub sees the worker's copies, and has taken over from every predecessor there.
	// +optional
	Answered bool `json:"answered,omitempty"`

	// pending is true while the answer is expected without anyone's help.
	// +optional
	Pending bool `json:"pending,omitempty"`

	// message says why it has not answered.
	// +optional
	Message string `json:"message,omitempty"`

	// takenOver lists the predecessors that can no longer use the worker.
	// +listType=atomic
	// +optional
	TakenOver []types.UID `json:"takenOver,omitempty"`

	// alive lists the predecessors that still use it, and so are not taken over.
	// +listType=atomic
	// +optional
	Alive []types.UID `json:"alive,omitempty"`

	// otherHubs lists hubs that have copies there, and are neither this hub nor a predecessor.
	// +listType=atomic
	// +optional
	OtherHubs []types.UID `json:"otherHubs,omitempty"`
}

// OrphanedRun is a copy that was released for a job which the hub does not have.
type OrphanedRun struct {
	Cluster   string    `json:"cluster"`
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	CopyUID   types.UID `json:"copyUID"`

	// state is the type of the copy's condition.
	// +optional
	State string `json:"state,omitempty"`

	// problem says why it could not be brought back or deleted.
	// +optional
	Problem string `json:"problem,omitempty"`
}
