// Package api holds the labels, annotations, conditions and reasons that make up Trainyard's
// public contract, beside the types in its subpackages.
package api

// Prefix starts every label and annotation that Trainyard defines.
const Prefix = "trainyard.dev/"

// Annotations that users set on a TrainJob, or on a runtime as defaults.
const (
	// AnnotationClusterSelector is a label selector, in kubectl's syntax, over WorkerClusters.
	AnnotationClusterSelector = Prefix + "cluster-selector"
	// AnnotationClusterPreference is such selectors, separated by semicolons, best first.
	AnnotationClusterPreference = Prefix + "cluster-preference"
	// AnnotationReschedule lets a job restart elsewhere when its worker is lost or drained.
	AnnotationReschedule = Prefix + "reschedule"
	// AnnotationStallTimeout is the time without a progress report after which a job is Stalled.
	AnnotationStallTimeout = Prefix + "stall-timeout"
	// AnnotationPriorityClass is the PriorityClass of the job's pods, and so its priority on the hub.
	AnnotationPriorityClass = Prefix + "priority-class"
)

// AnnotationSubmittedBy is the name of the user who created a job on a hub. Nobody can change it.
const AnnotationSubmittedBy = Prefix + "submitted-by"

// ExtraOnBehalfOf is in the userInfo.extra of a write through the gateway. It has the real user's userInfo, as JSON.
const ExtraOnBehalfOf = Prefix + "on-behalf-of"

// AnnotationCluster, on a pod that the gateway shows, is its WorkerCluster.
const AnnotationCluster = Prefix + "cluster"

// What kubectl trainyard submit sets.
const (
	// LabelSweep is the sweep that a job belongs to.
	LabelSweep = Prefix + "sweep"
	// LabelCode marks a ConfigMap with a part of a folder. The hub deletes it once no job's runtime patches mount it.
	LabelCode = Prefix + "code"
	// AnnotationLastSubmitted is when that ConfigMap was last submitted.
	AnnotationLastSubmitted = Prefix + "last-submitted"
)

// Annotations that kubectl trainyard sets on a job.
const (
	// AnnotationMove asks for the attempt with a status.placement.copyUID to restart elsewhere. Its
	// value is that UID, and then perhaps a comma and the cluster to go to.
	AnnotationMove = Prefix + "move"
	// AnnotationSuspend, set to "true", takes a job out of the hub's Kueue, which owns its spec.suspend.
	AnnotationSuspend = Prefix + "suspend"
)

// Labels and annotations that users and administrators set on other objects.
const (
	// LabelClusterName is a label that every WorkerCluster has for selectors: its name.
	LabelClusterName = Prefix + "name"
	// LabelHubAccess, set to "true" on a worker's namespace, opens it to the hub.
	LabelHubAccess = Prefix + "hub-access"
	// LabelPropagate, set to "true" on a Secret or ConfigMap, sends it along with the jobs that use it.
	LabelPropagate = Prefix + "propagate"
	// AnnotationForceDelete, set to "true" on a WorkerCluster, makes its deletion give up its jobs.
	AnnotationForceDelete = Prefix + "force-delete"
	// LabelRestoreName is Velero's mark on what it restores. A job with it looks for its run before it starts.
	LabelRestoreName = "velero.io/restore-name"
	// LabelRestore is the same mark of kubectl trainyard restore.
	LabelRestore = Prefix + "restore"
)

// Marks that only the hub may put on objects in a worker.
const (
	// LabelHub is the identity of the hub that wrote a copy or a propagated object.
	LabelHub = Prefix + "hub"
	// AnnotationJobUID is the UID of the hub's job.
	AnnotationJobUID = Prefix + "job-uid"
	// AnnotationAttempt is the attempt that a copy was made for.
	AnnotationAttempt = Prefix + "attempt"
	// AnnotationHold keeps a copy from running pods. Its value is a token that the worker echoes.
	AnnotationHold = Prefix + "hold"
	// AnnotationFenceAfter is how long the worker lets a copy run without word from the hub.
	// Only copies of jobs with AnnotationReschedule have it.
	AnnotationFenceAfter = Prefix + "fence-after"
	// LabelRuntimeDigest marks the immutable TrainingRuntime that the hub writes for its copies.
	LabelRuntimeDigest = Prefix + "runtime-digest"
	// AnnotationSharedOwners lists the owners of the propagated objects that a copy may use.
	AnnotationSharedOwners = Prefix + "shared-owners"
	// AnnotationHubPatches says which of a copy's runtime patches the hub sent.
	AnnotationHubPatches = Prefix + "hub-patches"
	// AnnotationHideOutput keeps what a copy's containers write out of its status.
	AnnotationHideOutput = Prefix + "hide-output"
	// AnnotationInheritedJobSet is the UID of the JobSet that a standalone job had when a hub was added to its cluster.
	AnnotationInheritedJobSet = Prefix + "inherited-jobset"
	// AnnotationSupersededBy, on a hub's Lease, names the hub that has taken its runs over.
	AnnotationSupersededBy = Prefix + "superseded-by"
)

// Tokens of AnnotationHold.
const (
	// HoldDispatch holds a new copy until the hub has recorded it.
	HoldDispatch = "dispatch"
	// HoldSuspend holds the copy of a suspended job.
	HoldSuspend = "suspend"
	// HoldRoom holds a copy that could not start, until the cause is gone and it has room again.
	HoldRoom = "room"
	// HoldMovePrefix starts the token of a move, which is new each time.
	HoldMovePrefix = "move-"
	// HoldRequestedMovePrefix starts that of a move for which even a job that has run is stopped.
	HoldRequestedMovePrefix = HoldMovePrefix + "requested-"
)

// Bookkeeping of the controllers.
const (
	// LabelSnapshot marks a runtime snapshot.
	LabelSnapshot = Prefix + "snapshot"
	// LabelProgressCA marks the ConfigMap that gives a job's pods the CA of the progress server.
	LabelProgressCA = Prefix + "progress-ca"
	// AnnotationPatchesDigest tells which runtime patches a JobSet or a pod template was last given.
	AnnotationPatchesDigest = Prefix + "patches-digest"
	// AnnotationMadeFor holds the UID of the TrainJob or TrainJobCopy that a JobSet runs, and outlasts the owner reference of an orphan.
	AnnotationMadeFor = Prefix + "made-for"
	// LabelGPUs is the number of GPUs of a small pod, by which others are drawn to its node.
	LabelGPUs = Prefix + "gpus"
	// AnnotationDeactivated marks a Workload that a controller deactivated, and so may reactivate.
	AnnotationDeactivated = Prefix + "deactivated"
	// AnnotationState, on a job's event, is the type of the condition that the event announces.
	AnnotationState = Prefix + "state"
	// LabelSharedOwner marks the empty ConfigMap that owns a propagated object on a worker.
	LabelSharedOwner = Prefix + "shared-owner"
	// SharedOwnerInUse and SharedOwnerUnused are its values. The worker sets the second before it deletes one.
	SharedOwnerInUse, SharedOwnerUnused = "in-use", "unused"
	// LabelTokenFor marks a Secret on a worker whose deletion revokes a hub's tokens. Its value is that hub's identity, or "tunnel".
	LabelTokenFor = Prefix + "token-for"
	// FinalizerCopies keeps a WorkerCluster until the hub has no copy left there.
	FinalizerCopies = Prefix + "copies"
)

// Names of the objects that the charts install and the controllers rely on.
const (
	// DefaultNamespace is where the charts are installed unless the user chooses otherwise.
	DefaultNamespace = "trainyard-system"
	// HubName names the hub's ServiceAccount, Service, webhook configurations and leader Lease.
	HubName = "trainyard-hub"
	// WorkerName names the same objects of the worker.
	WorkerName = "trainyard-worker"
	// HubLinkName is the ServiceAccount as which the hub reaches a worker.
	HubLinkName = "trainyard-hub-link"
	// TunnelSecretName is the worker's Secret with its invitation and its credential for the hub.
	TunnelSecretName = HubLinkName + "-tunnel"
	// HubAccessName is the ClusterRole, and its binding, that opens a namespace to the hub.
	HubAccessName = "trainyard-hub-access"
	// KubeconfigKey is the key of the kubeconfig in a WorkerCluster's Secret.
	KubeconfigKey = "kubeconfig"
)

// HubLeaseName names the Lease that a hub renews on each of its workers.
func HubLeaseName(hubID string) string { return HubName + "-" + hubID }
