package v1alpha1

import (
	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// TrainJob is a training job. Submitted to a hub, it runs on one of the hub's workers.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:storageversion
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.conditions[-1:].type`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[-1:].reason`
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.status.placement.cluster`
// +kubebuilder:printcolumn:name="Progress",type=integer,JSONPath=`.status.trainerStatus.progressPercentage`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,priority=1,JSONPath=`.status.conditions[-1:].message`
// +kubebuilder:selectablefield:JSONPath=`.status.placement.cluster`
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')",message="metadata.name must be an RFC 1035 label: lower-case letters, digits and '-', starting with a letter"
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="metadata.name must be no more than 63 characters"
// +kubebuilder:validation:XValidation:rule="has(self.spec) == has(oldSelf.spec) && self.?spec.?trainer.hasValue() == oldSelf.?spec.?trainer.hasValue() && self.?spec.?initializer.hasValue() == oldSelf.?spec.?initializer.hasValue()",message="spec, spec.trainer and spec.initializer cannot be added or removed; submit a new job"
type TrainJob struct {
	metav1.TypeMeta `json:",inline"`
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec describes the job.
	// +optional
	Spec TrainJobSpec `json:"spec,omitzero"`

	// status is the job's state, as its owner last saw it.
	// +optional
	Status TrainJobStatus `json:"status,omitzero"`
}

// TrainJobList is a list of TrainJobs.
//
// +kubebuilder:object:root=true
type TrainJobList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []TrainJob `json:"items"`
}

// TrainJobSpec is Trainer's spec and a TTL.
type TrainJobSpec struct {
	upstream.TrainJobSpec `json:",inline"`

	// ttlSecondsAfterFinished deletes the job, its pods and their logs this long after it has
	// finished; 0 deletes at once. It may be changed at any time. When unset, the runtime's
	// runPolicy applies.
	// +kubebuilder:validation:Minimum=0
	// +optional
	TTLSecondsAfterFinished *int32 `json:"ttlSecondsAfterFinished,omitempty"`

	// Unreadable says which stored value could not be decoded. The field that held it is left empty.
	Unreadable string `json:"-"`
}

// TrainJobStatus is Trainer's status, the job's clocks and where it runs.
type TrainJobStatus struct {
	upstream.TrainJobStatus `json:",inline"`

	// startTime is when the job was last seen to become unsuspended. The deadline counts from it.
	// +optional
	StartTime *metav1.Time `json:"startTime,omitempty"`

	// completionTime is when the job completed or failed. The TTL counts from it.
	// +optional
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`

	// placement is where the hub has sent the job. Only a hub sets it.
	// +optional
	Placement *Placement `json:"placement,omitempty"`

	// scheduling is what orders the job among those that wait. Only a hub sets it.
	// +optional
	Scheduling Scheduling `json:"scheduling,omitzero"`

	// refusals say why each cluster cannot take a job that waits for one. Only a hub sets them.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=128
	// +optional
	Refusals []Refusal `json:"refusals,omitempty"`

	// omittedRefusals counts the clusters whose refusals are left out, to keep the status small.
	// +optional
	OmittedRefusals int32 `json:"omittedRefusals,omitempty"`

	// adoptedUID is the job's own UID once a job that was restored from a backup has its run back,
	// or is known to have none. Until then it may be the UID that the job had. Only a hub and a restore set it.
	// +optional
	AdoptedUID types.UID `json:"adoptedUID,omitempty"`

	// lastFailure describes the pod that set off the job's latest failure or restart. Only a hub sets it.
	// +optional
	LastFailure *PodFailure `json:"lastFailure,omitempty"`

	// attempts are those whose pods were given nodes, the latest last. Only a hub sets them.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Attempts []Attempt `json:"attempts,omitempty"`

	// metricHistory keeps the metrics of trainerStatus over the whole run. Only a hub sets it.
	// +optional
	MetricHistory *MetricHistory `json:"metricHistory,omitempty"`

	// usage is the GPU time of the job's pods in this cluster. Only a worker sets it.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Usage []Usage `json:"usage,omitempty"`

	// execution is what a worker must remember about the job's pods. Only a worker sets it.
	// +optional
	Execution *Execution `json:"execution,omitempty"`
}

// Scheduling is what a job counts for in the fleet's queue.
type Scheduling struct {
	// gpus is what all its pods ask for, but through resource claims.
	// +optional
	GPUs int64 `json:"gpus,omitempty"`

	// priority is the value of its class on the hub.
	// +optional
	Priority int32 `json:"priority,omitempty"`

	// roomHeldOn is the cluster where other jobs are being kept out for this one.
	// +optional
	RoomHeldOn string `json:"roomHeldOn,omitempty"`
}

// Refusal is one cluster's reason not to take a job.
type Refusal struct {
	// cluster is the WorkerCluster.
	Cluster string `json:"cluster"`

	// message is its reason.
	Message string `json:"message"`
}

// Placement records the one copy of a job that may run.
type Placement struct {
	// cluster is the WorkerCluster that holds the copy. It is empty between attempts.
	// +optional
	Cluster string `json:"cluster,omitempty"`

	// attempt counts the job's copies, from 1.
	// +kubebuilder:validation:Minimum=1
	Attempt int32 `json:"attempt"`

	// clusterID is the identity of that cluster.
	// +optional
	ClusterID types.UID `json:"clusterID,omitempty"`

	// copyUID is the UID of the copy. No other copy is ever released.
	// +optional
	CopyUID types.UID `json:"copyUID,omitempty"`

	// time is when the copy was recorded.
	// +optional
	Time *metav1.Time `json:"time,omitempty"`

	// fenceAfter is set if this attempt may be rescheduled: the time without contact after which
	// the worker stops its pods.
	// +optional
	FenceAfter *metav1.Duration `json:"fenceAfter,omitempty"`

	// gracePeriod goes with fenceAfter: the longest that one of the job's pods may take to stop.
	// +optional
	GracePeriod *metav1.Duration `json:"gracePeriod,omitempty"`

	// started is true once a pod of this attempt has been scheduled, unless the worker knows that
	// none has run or can.
	// +optional
	Started bool `json:"started,omitempty"`

	// move is set while the job is leaving the cluster.
	// +optional
	Move *Move `json:"move,omitempty"`

	// departures are the clusters that the job has left, the latest last.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=8
	// +optional
	Departures []Departure `json:"departures,omitempty"`
}

// Move is the hub's intent to end an attempt and start another.
type Move struct {
	// token is the hold under which the copy must stop.
	Token string `json:"token"`

	// reason is the cause of the move, in one word.
	Reason string `json:"reason"`

	// message is the cause of the move.
	// +optional
	Message string `json:"message,omitempty"`

	// confirmed is true once the hub may delete the copy. Until then, a copy that disappears was
	// deleted by someone else.
	// +optional
	Confirmed bool `json:"confirmed,omitempty"`
}

// Departure records why a job left a cluster.
type Departure struct {
	// cluster is the WorkerCluster that the job left.
	Cluster string `json:"cluster"`

	// reason is the cause of the move, in one word.
	Reason string `json:"reason"`

	// message is the cause of the move.
	// +optional
	Message string `json:"message,omitempty"`

	// time is when the attempt ended.
	Time metav1.Time `json:"time"`
}

// Execution holds the facts about a job that would be lost with its pods or its JobSet.
type Execution struct {
	// jobSetUID is the UID of the job's one JobSet.
	// +optional
	JobSetUID types.UID `json:"jobSetUID,omitempty"`

	// scheduled is true once any pod of the job has been given a node.
	// +optional
	Scheduled bool `json:"scheduled,omitempty"`

	// neverRan is true until any container of the job may have started.
	// +optional
	NeverRan bool `json:"neverRan,omitempty"`

	// stuck is the reason why the scheduled pods of a job that never ran cannot start.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	Stuck string `json:"stuck,omitempty"`

	// idleGPUs counts the GPUs that the job's pods hold while another of them cannot start.
	// +optional
	IdleGPUs int64 `json:"idleGPUs,omitempty"`

	// lingering names a pod that was deleted and refuses to go.
	// +optional
	Lingering string `json:"lingering,omitempty"`

	// quotaRefused is true while Kueue has looked at the job, and has no quota for it.
	// +optional
	QuotaRefused bool `json:"quotaRefused,omitempty"`

	// fenceArmed is true once the worker has seen that it must fence this copy.
	// +optional
	FenceArmed bool `json:"fenceArmed,omitempty"`

	// held is true while the copy's conditions describe the hub's hold.
	// +optional
	Held bool `json:"held,omitempty"`

	// stoppedFor echoes the token of the copy's hold once no pod is left.
	// +optional
	StoppedFor string `json:"stoppedFor,omitempty"`

	// fenced is true if the worker stopped this copy for good, having lost contact with the hub.
	// +optional
	Fenced bool `json:"fenced,omitempty"`

	// lastFailure describes the pod that set off the job's latest failure.
	// +optional
	LastFailure *PodFailure `json:"lastFailure,omitempty"`

	// lastReportTime is when the worker last received a progress report, by its own clock.
	// +optional
	LastReportTime *metav1.MicroTime `json:"lastReportTime,omitempty"`
}
