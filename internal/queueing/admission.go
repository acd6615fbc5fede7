package queueing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

// Admission is how this cluster's Kueue sees a job.
type Admission struct {
	Installed bool
	// Workload is nil if Kueue has made none for the job.
	Workload *kueue.Workload
}

// Admitted tells whether Kueue, if it has the job in its care, lets it start. Anyone can set
// spec.suspend to false, for the moment until Kueue undoes that.
func (a Admission) Admitted(job *trainerv1.TrainJob) bool {
	if a.Workload == nil {
		// Kueue suspends at creation what it manages, and may be told to ignore a namespace.
		state := lifecycle.Current(job)
		wasQueued := state.Is(api.ConditionSuspended, api.ReasonWaitingForQuota) || state.Type == "" && job.Generation > 1
		return !a.Installed || !Queued(job) || !wasQueued
	}
	return a.active() && meta.IsStatusConditionTrue(a.Workload.Status.Conditions, kueue.WorkloadAdmitted) && Eviction(a.Workload) == nil
}

// KeepsClock tells whether a suspended job's deadline goes on counting. Kueue evicts a job whose
// pods are slow to start and admits it again, without end, and that must not put the deadline off.
func (a Admission) KeepsClock() bool {
	if a.Workload == nil || !a.active() {
		return false
	}
	if evicted := Eviction(a.Workload); evicted != nil {
		return evicted.Reason == kueue.WorkloadEvictedByPodsReadyTimeout
	}
	// Kueue is about to resume the job, or the cache has yet to show why it stopped it.
	return meta.IsStatusConditionTrue(a.Workload.Status.Conditions, kueue.WorkloadQuotaReserved)
}

// Refused tells whether Kueue has looked at the job, and has no quota for it now.
func (a Admission) Refused() bool {
	return a.Workload != nil && a.active() && meta.IsStatusConditionFalse(a.Workload.Status.Conditions, kueue.WorkloadQuotaReserved)
}

func (a Admission) active() bool { return ptr.Deref(a.Workload.Spec.Active, true) }

// Eviction returns a Workload's true Evicted condition, or nil.
func Eviction(workload *kueue.Workload) *metav1.Condition {
	if evicted := meta.FindStatusCondition(workload.Status.Conditions, kueue.WorkloadEvicted); evicted != nil && evicted.Status == metav1.ConditionTrue {
		return evicted
	}
	return nil
}

// WhySuspended returns the state of a job whose spec.suspend is true, or that is not admitted.
func (a Admission) WhySuspended(job *trainerv1.TrainJob) lifecycle.State {
	queue, workload := Queue(job), a.Workload
	switch suspended, _ := settings.Bool(job.Annotations[api.AnnotationSuspend]); {
	case suspended && workload != nil:
		return lifecycle.Suspended(api.ReasonSuspended, "the job is out of its queue until kubectl trainyard resume")
	case workload == nil && queue == "":
		return lifecycle.Suspended(api.ReasonSuspended, "the job is suspended; set spec.suspend to false to resume it")
	case !a.Installed:
		return lifecycle.Suspended(api.ReasonSuspended, fmt.Sprintf(
			"the job is suspended and names queue %q, but Kueue is not installed in this cluster, so nothing will resume it; set spec.suspend to false", queue))
	case !slices.ContainsFunc(job.Spec.RuntimePatches, patches.IsKueue):
		// Kueue adds its patch only on creation. Without one it may reserve quota, but cannot start the job.
		return lifecycle.Suspended(api.ReasonSuspended, fmt.Sprintf(
			"the job is suspended and names queue %q, but lacks the runtime patch that Kueue adds to a new job, so nothing will resume it; "+
				"check that Kueue's TrainJob integration is on, and submit the job again", queue))
	case workload == nil:
		return lifecycle.Suspended(api.ReasonWaitingForQuota, awaitingWorkload(job))
	case !a.active() && workload.Annotations[api.AnnotationDeactivated] == "":
		return lifecycle.Suspended(api.ReasonSuspended, fmt.Sprintf(
			"Kueue's Workload %s is deactivated%s; set its spec.active to true to queue the job again", workload.Name, explain(workload)))
	}
	return lifecycle.Suspended(api.ReasonWaitingForQuota, waitingIn(cmp.Or(string(workload.Spec.QueueName), queue))+explain(workload))
}

func waitingIn(queue string) string { return "waiting in queue " + queue }

// FirstState is the state of a hub's job whose worker has yet to say anything of the released copy.
// It has the worker's words, so that the worker's first status costs the hub no write.
func FirstState(jobCopy *trainerv1.TrainJob) lifecycle.State {
	if queue := Queue(jobCopy); queue != "" && lifecycle.IsSuspended(jobCopy) {
		return lifecycle.Pending(api.ReasonWaitingForQuota, waitingIn(queue))
	}
	return lifecycle.Pending(api.ReasonStarting, lifecycle.StartingMessage)
}

// Silent tells whether Kueue has given no cause for a job's wait, which may then be only its own delay.
// A missing priority class is a cause that it never gives.
func (a Admission) Silent(job *trainerv1.TrainJob) bool {
	if a.Workload == nil {
		return job.Labels[constants.WorkloadPriorityClassLabel] == ""
	}
	return explain(a.Workload) == ""
}

// awaitingWorkload names the priority class, since Kueue makes no Workload while that is missing.
func awaitingWorkload(job *trainerv1.TrainJob) string {
	message := "waiting for Kueue to add the job to queue " + Queue(job)
	if class := job.Labels[constants.WorkloadPriorityClassLabel]; class != "" {
		message += ", which needs the WorkloadPriorityClass " + class
	}
	return message + "; if Kueue ignores this namespace, suspend the job, remove its queue label and resume it"
}

// explain passes Kueue's own words on, as its reasons differ between releases.
func explain(workload *kueue.Workload) string {
	var causes []string
	conditions := workload.Status.Conditions
	evicted := Eviction(workload)
	if evicted != nil {
		causes = append(causes, fmt.Sprintf("evicted (%s): %s", evicted.Reason, evicted.Message))
		if evicted.Reason == kueue.WorkloadEvictedByPodsReadyTimeout {
			causes = append(causes, "if the job needs longer to start, ask an administrator to raise Kueue's waitForPodsReady.timeout")
		}
	}
	switch reserved := meta.FindStatusCondition(conditions, kueue.WorkloadQuotaReserved); {
	case reserved == nil || evicted != nil && reserved.Message == evicted.Message:
	case reserved.Status == metav1.ConditionFalse:
		causes = append(causes, reserved.Message)
	default:
		for _, check := range workload.Status.AdmissionChecks {
			if check.State != kueue.CheckStateReady {
				causes = append(causes, strings.TrimSuffix(fmt.Sprintf("admission check %s is %s: %s", check.Name, check.State, check.Message), ": "))
			}
		}
	}
	if len(causes) == 0 {
		return ""
	}
	return ": " + strings.Join(causes, "; ")
}

// Hold takes a held job out of its queue, and puts back only what it took out. Kueue owns
// spec.suspend, and would undo a change to that.
func (a Admission) Hold(ctx context.Context, cluster client.Writer, held bool) error {
	workload := a.Workload
	if workload == nil {
		return nil
	}
	changed := workload.DeepCopy()
	switch {
	case held && a.active():
		metav1.SetMetaDataAnnotation(&changed.ObjectMeta, api.AnnotationDeactivated, "true")
	case !held && workload.Annotations[api.AnnotationDeactivated] != "":
		delete(changed.Annotations, api.AnnotationDeactivated)
	default:
		return nil
	}
	changed.Spec.Active = new(!held)
	if err := cluster.Patch(ctx, changed, client.MergeFromWithOptions(workload, client.MergeFromWithOptimisticLock{})); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("setting the Workload's spec.active: %w", err)
	}
	return nil
}
