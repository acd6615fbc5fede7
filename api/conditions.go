package api

// Condition types of a TrainJob. At most one is true, and the current state is last in the list.
const (
	ConditionPending   = "Pending"
	ConditionRunning   = "Running"
	ConditionSuspended = "Suspended"
	ConditionComplete  = "Complete"
	ConditionFailed    = "Failed"
)

// Reasons of Pending. WaitingForQuota is also a reason of Suspended, and ResourcesCreationFailed
// of Failed.
const (
	ReasonWaitingForCluster       = "WaitingForCluster"
	ReasonWaitingForQuota         = "WaitingForQuota"
	ReasonNameInUse               = "NameInUse"
	ReasonMissingDependency       = "MissingDependency"
	ReasonStarting                = "Starting"
	ReasonInitializing            = "Initializing"
	ReasonPodCreationFailed       = "PodCreationFailed"
	ReasonUnschedulable           = "Unschedulable"
	ReasonPodRejected             = "PodRejected"
	ReasonImagePullFailed         = "ImagePullFailed"
	ReasonContainerConfigError    = "ContainerConfigError"
	ReasonResourcesCreationFailed = "ResourcesCreationFailed"
	ReasonRestarting              = "Restarting"
	ReasonRecovering              = "Recovering"
)

// Reasons of Running. With WorkerUnreachable its status is Unknown.
const (
	ReasonPodsReady         = "PodsReady"
	ReasonTraining          = "Training"
	ReasonStalled           = "Stalled"
	ReasonSidecarRunning    = "SidecarRunning"
	ReasonWorkerUnreachable = "WorkerUnreachable"
)

// Reasons of Suspended. With Resumed its status is False.
const (
	ReasonSuspended = "Suspended"
	ReasonResumed   = "Resumed"
)

// Reasons of Failed, beside the JobSet's own.
const (
	ReasonDeadlineExceeded    = "DeadlineExceeded"
	ReasonRuntimeNotSupported = "TrainingRuntimeNotSupported"
	ReasonJobSetDeleted       = "JobSetDeleted"
	ReasonWorkerCopyDeleted   = "WorkerCopyDeleted"
	ReasonWorkerLost          = "WorkerLost"
)

// EventResourcesCreationFailed is the Warning event that goes with ReasonResourcesCreationFailed.
const EventResourcesCreationFailed = "TrainJobResourcesCreationFailed"

// Causes of a move, in status.placement.move.reason and in the hub's metrics.
const (
	MoveStartTimeout         = "StartTimeout"
	MoveMissingDependency    = ReasonMissingDependency
	MoveNameInUse            = ReasonNameInUse
	MovePodCreationFailed    = ReasonPodCreationFailed
	MovePodRejected          = ReasonPodRejected
	MoveImagePullFailed      = ReasonImagePullFailed
	MoveContainerConfigError = ReasonContainerConfigError
	MoveWaitingForQuota      = ReasonWaitingForQuota
	MoveRequested            = "Requested"
	MoveNoRoom               = "NoRoom"
	MoveDrain                = "Drain"
	MoveFenced               = "Fenced"
	MoveWorkerLost           = ReasonWorkerLost
	MoveJobSetDeleted        = ReasonJobSetDeleted
	MoveCopyDeleted          = ReasonWorkerCopyDeleted
)

// Condition types of a WorkerCluster.
const (
	// ConditionReady is true while the worker's heartbeats arrive and it can run jobs.
	ConditionReady = "Ready"
	// ConditionKubeconfigAccepted is false when the kubeconfig now in the Secret is not the one in use.
	ConditionKubeconfigAccepted = "KubeconfigAccepted"
	// ConditionAvoided is present while the worker's nodes keep rejecting pods. Its reason is PodRejected.
	ConditionAvoided = "Avoided"
	// ConditionArchiveFailing is present while the worker cannot upload logs. Its reason is UploadFailed.
	ConditionArchiveFailing = "ArchiveFailing"
	// ConditionCredentialExpiring is present while a credential is overdue for renewal. Its reason is NotRenewed.
	ConditionCredentialExpiring = "CredentialExpiring"
	// ConditionDeleting says what a WorkerCluster's deletion waits for.
	ConditionDeleting = "Deleting"
)

// Reasons of a WorkerCluster's conditions.
const (
	ReasonConnected          = "Connected"
	ReasonConnecting         = "Connecting"
	ReasonKubeconfigMissing  = "KubeconfigMissing"
	ReasonKubeconfigRefused  = "KubeconfigRefused"
	ReasonUnreachable        = "Unreachable"
	ReasonUnauthorized       = "Unauthorized"
	ReasonForbidden          = "Forbidden"
	ReasonWorkerNotInstalled = "WorkerNotInstalled"
	ReasonNoHeartbeat        = "NoHeartbeat"
	ReasonJobSetMissing      = "JobSetMissing"
	ReasonVersionSkew        = "VersionSkew"
	ReasonDuplicateCluster   = "DuplicateCluster"
	ReasonIdentityChanged    = "IdentityChanged"
	ReasonCopiesRemain       = "CopiesRemain"
	ReasonControllerStalled  = "ControllerStalled"
	ReasonNotRenewed         = "NotRenewed"
	ReasonUploadFailed       = "UploadFailed"
	// ReasonSuperseded is also a reason of Pending, for a job whose run another hub has taken over.
	ReasonSuperseded = "Superseded"
)
