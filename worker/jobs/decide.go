package jobs

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	jobsync "github.com/trainyard-dev/trainyard/sync"
	"github.com/trainyard-dev/trainyard/worker/diagnosis"
)

type step int

const (
	leave step = iota
	create
	// check looks for what would keep create from succeeding.
	check
	suspend
	resume
)

var noJobSetAPI = lifecycle.Pending(api.ReasonMissingDependency, "JobSet is not installed in this cluster; the job starts once it is")

// plan is what to do about a job, and its state if that succeeds.
type plan struct {
	// status has the job's clocks, counters and execution, but not yet the state.
	status trainerv1.TrainJobStatus
	state  lifecycle.State
	jobSet step
	// held is true if the job must also give up its place in Kueue.
	held bool
	// echo is true if the hub waits to hear that the pods are gone.
	echo   bool
	wakeAt time.Time
}

// withTimes returns the job with its clocks up to date.
func withTimes(job *trainerv1.TrainJob, seen *observation, now time.Time) *trainerv1.TrainJob {
	timed := *job
	if seen.JobSet != nil && job.Status.Execution == nil {
		lifecycle.AdoptClocks(&timed)
	}
	lifecycle.UpdateTimes(&timed, lifecycle.ClockOf(lifecycle.IsSuspended(job), seen.kueue.KeepsClock()), now)
	return &timed
}

// decide returns the plan for a job. It changes neither the job nor what was seen.
func decide(job *trainerv1.TrainJob, seen *observation, now time.Time) plan {
	next, alarm := withTimes(job, seen, now), &lifecycle.Alarm{Now: now}
	if lifecycle.Finished(job) {
		return plan{status: next.Status}
	}
	if next.Status.Execution = nextExecution(job, seen); seen.JobSet != nil {
		next.Status.JobsStatus = jobsets.JobsStatus(seen.JobSet)
	}
	p := decideUnfinished(job, next, seen, alarm)
	execution := next.Status.Execution
	execution.Held = p.held && !execution.Fenced
	execution.QuotaRefused = p.state.Is(api.ConditionSuspended, api.ReasonWaitingForQuota) && seen.kueue.Refused()
	execution.Lingering = diagnosis.Lingering(seen.Pods, alarm)
	if execution.IdleGPUs = 0; diagnosis.BlocksPods(p.state) {
		execution.IdleGPUs = diagnosis.HeldGPUs(seen.Pods)
	}
	// Under a hold the pods go, and with them the evidence.
	if !p.held {
		execution.Stuck = stuckFor(*execution, p.state, seen.Pods)
	}
	p.status, p.wakeAt = next.Status, alarm.Next()
	return p
}

// decideUnfinished takes the job as it is stored, and as it is about to be.
func decideUnfinished(stored, job *trainerv1.TrainJob, seen *observation, alarm *lifecycle.Alarm) plan {
	set, execution := seen.JobSet, job.Status.Execution
	// Without its snapshot the job may be missing a deadline, and nothing else would try again.
	if seen.runtimeErr != nil && (set != nil || lifecycle.IsSuspended(job)) {
		alarm.In(lifecycle.LongestBackoff)
	}

	switch {
	case set != nil && endedByNamespace(set, seen.namespaceDeleted):
		return plan{state: lifecycle.Failed(api.ReasonJobSetDeleted, "the job's namespace was deleted in this cluster before the job finished; submit the job again to rerun it")}
	case set != nil && awaitsProof(execution, seen.Evidence, alarm):
		return plan{state: lifecycle.Pending(api.ReasonPodRejected, "a node rejected a pod; waiting for the others to stop")}
	case set != nil && jobsets.Result(set).Final():
		return plan{state: jobsets.Result(set)}
	case set == nil && lifecycle.HadJobSet(stored), set != nil && set.DeletionTimestamp != nil:
		return plan{state: lifecycle.Failed(api.ReasonJobSetDeleted, "the job's JobSet was deleted before it finished; submit the job again to rerun it")}
	case seen.policy.Overdue(job, alarm):
		return plan{state: seen.policy.DeadlineExceeded()}
	case set == nil && seen.runtimeErr != nil && lifecycle.StateAfter(seen.runtimeErr).Final():
		return plan{state: lifecycle.StateAfter(seen.runtimeErr)}
	}

	running := set != nil && !isSuspended(set)
	stop := plan{held: true, echo: seen.marks.HeldForMove() && execution.StoppedFor == ""}
	if running {
		stop.jobSet = suspend
	}
	switch {
	case execution.Fenced:
		stop.state = lifecycle.Suspended(api.ReasonSuspended, fmt.Sprintf(
			"stopped after %s without word from the hub, which may start the job elsewhere", seen.marks.FenceAfter))
		// The fence is on record before any pod stops, or a restart could forget it and resume them.
		if !lifecycle.ExecutionOf(stored).Fenced {
			return plan{state: stop.state}
		}
		return stop
	case seen.marks.HeldForMove() && running && !seen.marks.MayStop(*execution):
		// This job may not move, so stopping it would only lose work. The hub will lift the hold.
	case seen.marks.Hold != "":
		stop.state = lifecycle.Suspended(api.ReasonSuspended, jobsync.HeldMessage)
		if seen.marks.Hold == api.HoldRoom && set == nil {
			if stop.jobSet = check; !seen.jobSetAPI {
				stop.jobSet, stop.state = leave, noJobSetAPI
			}
		}
		return stop
	}
	// Kueue suspends the JobSet of a job that it has not admitted, and resuming that would be a fight.
	if lifecycle.IsSuspended(job) || !running && !seen.kueue.Admitted(job) {
		return plan{state: seen.kueue.WhySuspended(job), jobSet: stop.jobSet}
	}
	return decideToRun(job, seen, alarm)
}

// queueGrace is how long a new copy may wait on a silent Kueue before its status says so.
const queueGrace = 30 * time.Second

// saysNothingNew tells whether a plan would only tell the hub that a new copy is in its queue. The hub knows that,
// and each write makes Kueue start its work on the job again.
func saysNothingNew(job *trainerv1.TrainJob, seen *observation, p plan, alarm *lifecycle.Alarm) bool {
	return lifecycle.RoleOf(job) == lifecycle.RoleCopy && lifecycle.Current(job).Type == "" && seen.JobSet == nil &&
		p.state.Is(api.ConditionSuspended, api.ReasonWaitingForQuota) && seen.kueue.Silent(job) && !alarm.Passed(job.CreationTimestamp.Add(queueGrace))
}

// endedByNamespace is true unless the JobSet has a result of its own. A namespace loses its pods first, which fails their Jobs.
func endedByNamespace(set *jobset.JobSet, deleted *metav1.Time) bool {
	failed := meta.FindStatusCondition(set.Status.Conditions, string(jobset.JobSetFailed))
	return deleted != nil && jobsets.Result(set).Type != api.ConditionComplete && (failed == nil || !failed.LastTransitionTime.Before(deleted))
}

func decideToRun(job *trainerv1.TrainJob, seen *observation, alarm *lifecycle.Alarm) plan {
	starting, set := lifecycle.Pending(api.ReasonStarting, lifecycle.StartingMessage), seen.JobSet
	switch {
	case !seen.jobSetAPI:
		return plan{state: noJobSetAPI}
	case set == nil:
		return plan{state: starting, jobSet: create}
	case isSuspended(set):
		return plan{state: starting, jobSet: resume}
	case set.Annotations[api.AnnotationPatchesDigest] != "" && set.Annotations[api.AnnotationPatchesDigest] != patchesDigest(job):
		// The job was suspended, patched and resumed before the JobSet could follow.
		return plan{state: starting, jobSet: suspend}
	}
	return plan{state: diagnosis.Diagnose(job, seen.Evidence, seen.settings.StallTimeout, alarm)}
}

func isSuspended(set *jobset.JobSet) bool { return ptr.Deref(set.Spec.Suspend, false) }
