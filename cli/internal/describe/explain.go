package describe

import (
	"strings"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

// explanations are by type and reason. An empty reason stands for the rest of its type. JOB is
// replaced with the job's name and namespace.
var explanations = map[lifecycle.State]string{
	{}: "No controller has seen the job yet. If this lasts, check that the hub is running.",

	pending(api.ReasonWaitingForCluster):       "The job waits on the hub, and starts by itself once a cluster can take it.",
	pending(api.ReasonWaitingForQuota):         "The cluster's Kueue has not admitted the job yet. It starts once its queue has quota.",
	pending(api.ReasonNameInUse):               "Something else has a name that the job needs. Delete that, or submit the job under another name.",
	pending(api.ReasonMissingDependency):       "Something that the job refers to does not exist. The job starts once it is created.",
	pending(api.ReasonStarting):                "The job has a cluster, and its pods are starting.",
	pending(api.ReasonInitializing):            "The dataset or model is being fetched. Follow that with: kubectl trainyard logs JOB --all -f",
	pending(api.ReasonPodCreationFailed):       "The cluster refuses the job's pods, often for a quota or a policy. It keeps trying.",
	pending(api.ReasonUnschedulable):           "No node has room for a pod, or suits it. A job that never started may move to another cluster.",
	pending(api.ReasonPodRejected):             "A node turned a pod away before it started. A job that has never run tries another cluster.",
	pending(api.ReasonImagePullFailed):         "An image cannot be pulled. Check its name and the pull secrets.",
	pending(api.ReasonContainerConfigError):    "A container cannot be set up, often for a missing Secret, ConfigMap or key.",
	pending(api.ReasonResourcesCreationFailed): "An object of the job could not be created. This may pass, so it is tried again.",
	pending(api.ReasonRecovering):              "The hub is being restored. An administrator sees what it waits for with kubectl trainyard recovery.",
	pending(api.ReasonSuperseded):              "Another hub has taken the job's run over. Use that hub.",
	pending(api.ReasonRestarting):              "The job's pods are being started again.",

	running(api.ReasonPodsReady):         "Every trainer pod is ready. The job has reported no progress.",
	running(api.ReasonTraining):          "The job is training and reports its progress.",
	running(api.ReasonStalled):           "The pods are up, but progress reports have stopped. Look at: kubectl trainyard logs JOB --all --tail 20",
	running(api.ReasonSidecarRunning):    "The trainer has ended, but the job cannot until its other containers do. It still holds its GPUs.",
	running(api.ReasonWorkerUnreachable): "The hub has lost contact with the cluster. The job may well still be running there.",

	lifecycle.Suspended("", ""):                        "The job runs no pods until: kubectl trainyard resume JOB",
	lifecycle.Suspended(api.ReasonWaitingForQuota, ""): "Kueue holds the job until its queue has quota, and then resumes it.",

	{Type: api.ConditionComplete}: "The job succeeded.",

	failed(""):                                "The job's pods failed. Look at: kubectl trainyard logs JOB --all --tail 20",
	failed(api.ReasonDeadlineExceeded):        "The job ran out of time and its pods were removed. Waiting counts too. Submit it with a longer activeDeadlineSeconds.",
	failed(api.ReasonResourcesCreationFailed): "The job and its runtime do not make valid objects. Correct them and submit the job again.",
	failed(api.ReasonRuntimeNotSupported):     "The job names a kind of runtime that Trainyard cannot run.",
	failed(api.ReasonJobSetDeleted):           "Someone deleted the job's JobSet on its cluster." + rescheduleHint,
	failed(api.ReasonWorkerCopyDeleted):       "Someone deleted the job's copy on its cluster." + rescheduleHint,
	failed(api.ReasonWorkerLost):              "The job's cluster was removed from the fleet by force." + rescheduleHint,
}

const rescheduleHint = " A job with the annotation " + api.AnnotationReschedule + "=true would have started again."

func pending(reason string) lifecycle.State { return lifecycle.Pending(reason, "") }
func running(reason string) lifecycle.State { return lifecycle.Running(reason, "") }
func failed(reason string) lifecycle.State  { return lifecycle.Failed(reason, "") }

func explain(job *trainerv1.TrainJob, state lifecycle.State) string {
	if lifecycle.RoleOf(job) == lifecycle.RoleMultiKueue && !state.Final() {
		return "MultiKueue dispatches this job. Its Workload says where it runs, or why it waits."
	}
	words, known := explanations[lifecycle.State{Type: state.Type, Reason: state.Reason}]
	if !known {
		words = explanations[lifecycle.State{Type: state.Type}]
	}
	return strings.ReplaceAll(words, "JOB", job.Name+" -n "+job.Namespace)
}
