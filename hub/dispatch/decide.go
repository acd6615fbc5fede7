package dispatch

import (
	"fmt"
	"slices"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

const (
	// doubtAfter is how long a job shows its last known state while its worker is silent.
	doubtAfter = 30 * time.Second
	// remainsRecheck paces the wait for pods that lost their copy. The hub does not watch pods.
	remainsRecheck = 2 * time.Second
)

// observation is what is known of a placed job's worker and copy.
type observation struct {
	policy lifecycle.Policy
	// suspension is the job's state if it is suspended, and otherwise zero.
	suspension lifecycle.State

	// gone is true if the WorkerCluster was removed, and forced if it is about to be.
	gone, forced, draining, ready bool
	// reachable is true if the worker's API answers. Only then does a nil copy mean that it is absent.
	reachable bool
	trouble   string
	copy      *trainerv1.TrainJob

	lastHeard, lastRenewal               time.Time
	lostAfter, startTimeout, fenceMargin time.Duration

	// look is nil until the copy and its JobSet have been read live.
	look *look
	// elsewhere is nil until the scheduler has been asked, and then true if another cluster has room.
	elsewhere *bool
}

// look is what a live read found beside the copy.
type look struct {
	result lifecycle.State
	// remains is true if the JobSet or pods of an absent copy may still be there.
	remains bool
}

type step int

const (
	// follow gives the copy the plan's hold and the job's patches. The zero step does nothing.
	follow step = iota + 1
	// remove deletes the copy as it was read.
	remove
	// needLook and needOffer ask for more to be observed, and for another decision.
	needLook
	needOffer
)

type plan struct {
	// state is zero to keep the one that the job has.
	state lifecycle.State
	step  step
	hold  string
}

// decidePlaced updates the job's placement and counters, and returns what to do. A changed placement
// must be on record before the plan is acted on.
func decidePlaced(job *trainerv1.TrainJob, seen *observation, alarm *lifecycle.Alarm) plan {
	var p plan
	switch {
	case !seen.reachable:
		p = decideUnreachable(job, seen, alarm)
	case seen.copy == nil:
		p = decideAbsent(job, seen, alarm)
	default:
		p = decidePresent(job, seen, alarm)
	}
	switch {
	case p.state.Final():
		job.Status.Placement.Move = nil
	case seen.suspension.Type != "":
		p.state = seen.suspension
		if isPlaced(job) && isActive(job) && inDoubt(seen, alarm) {
			p.state.Message += fmt.Sprintf("; %s is out of touch, so its pods there may still be running", job.Status.Placement.Cluster)
		}
	}
	return p
}

func decideUnreachable(job *trainerv1.TrainJob, seen *observation, alarm *lifecycle.Alarm) plan {
	placed := job.Status.Placement
	removed := seen.gone || seen.forced
	switch {
	case seen.policy.Overdue(job, alarm) && (removed || alarm.Passed(seen.lastHeard.Add(seen.lostAfter))):
		return plan{state: seen.policy.DeadlineExceeded()}
	case removed && placed.FenceAfter == nil:
		return plan{state: workerRemoved(placed)}
	case placed.FenceAfter != nil && alarm.Passed(fencedBy(placed, seen)):
		return leave(job, api.MoveWorkerLost, fmt.Sprintf("the worker was out of touch for more than %s", placed.FenceAfter.Duration), alarm)
	case removed || inDoubt(seen, alarm):
		return plan{state: unknown(placed, seen)}
	}
	return plan{}
}

// fencedBy returns when a worker that has not heard from the hub must have stopped the job's pods.
func fencedBy(placed *trainerv1.Placement, seen *observation) time.Time {
	contact := seen.lastRenewal
	// The record's time is rounded down to the second.
	if recorded := placed.Time.Add(time.Second); recorded.After(contact) {
		contact = recorded
	}
	return contact.Add(placed.FenceAfter.Duration + ptr.Deref(placed.GracePeriod, metav1.Duration{}).Duration + seen.fenceMargin)
}

func inDoubt(seen *observation, alarm *lifecycle.Alarm) bool {
	return !seen.ready && alarm.Passed(seen.lastHeard.Add(min(seen.lostAfter, doubtAfter)))
}

func unknown(placed *trainerv1.Placement, seen *observation) lifecycle.State {
	next := "the job stays there, and reports again when the worker returns"
	if placed.FenceAfter != nil {
		next = fmt.Sprintf("after %s without contact its pods are stopped, and the job restarts elsewhere", placed.FenceAfter.Duration)
	}
	return lifecycle.Running(api.ReasonWorkerUnreachable, fmt.Sprintf("no word from %s (%s); %s", placed.Cluster, seen.trouble, next))
}

func workerRemoved(placed *trainerv1.Placement) lifecycle.State {
	return lifecycle.Failed(api.ReasonWorkerLost, fmt.Sprintf(
		"WorkerCluster %s was removed by force before the job finished; if that cluster still runs, check it for the job's pods", placed.Cluster))
}

func decideAbsent(job *trainerv1.TrainJob, seen *observation, alarm *lifecycle.Alarm) plan {
	placed := job.Status.Placement
	confirmed := placed.Move != nil && placed.Move.Confirmed
	switch {
	case seen.look == nil:
		return plan{step: needLook}
	case seen.look.result.Final():
		return plan{state: jobsync.On(placed.Cluster, seen.look.result)}
	case seen.policy.Overdue(job, alarm):
		return plan{state: seen.policy.DeadlineExceeded()}
	case !confirmed && placed.FenceAfter == nil:
		return plan{state: copyDeleted(placed)}
	case !confirmed:
		confirmMove(job, api.MoveCopyDeleted, "its copy was deleted on the worker")
		return plan{state: moving(placed)}
	case seen.look.remains && placed.FenceAfter != nil:
		alarm.In(remainsRecheck)
		return plan{state: lifecycle.Pending(api.ReasonRestarting, fmt.Sprintf(
			"waiting for the JobSet and pods of attempt %d to be gone from %s: %s", placed.Attempt, placed.Cluster, placed.Move.Message))}
	}
	return leave(job, placed.Move.Reason, placed.Move.Message, alarm)
}

func copyDeleted(placed *trainerv1.Placement) lifecycle.State {
	return lifecycle.Failed(api.ReasonWorkerCopyDeleted, fmt.Sprintf(
		"the job's copy on %s was deleted by someone else before it finished; submit the job again to rerun it", placed.Cluster))
}

func decidePresent(job *trainerv1.TrainJob, seen *observation, alarm *lifecycle.Alarm) plan {
	placed, jobCopy := job.Status.Placement, seen.copy
	jobsync.FoldDetails(job, jobCopy)
	placed.Started = placed.Started || executionOf(jobCopy).Scheduled
	reschedule := placed.FenceAfter != nil

	result := lifecycle.Current(jobCopy)
	if !result.Final() && seen.look != nil {
		result = seen.look.result
	}
	lostJobSet := result.Is(api.ConditionFailed, api.ReasonJobSetDeleted) && reschedule
	if result.Final() && !lostJobSet {
		return plan{state: jobsync.On(placed.Cluster, result)}
	}

	// Each of these ends the attempt without the worker's word, so a result is looked for first.
	confirmed := placed.Move != nil && placed.Move.Confirmed
	overdue, deleted := seen.policy.Overdue(job, alarm), jobCopy.DeletionTimestamp != nil
	silent := reschedule && !seen.ready && alarm.Passed(seen.lastHeard.Add(placed.FenceAfter.Duration))
	switch {
	case !overdue && !deleted && !silent && !lostJobSet && !seen.forced && !confirmed:
	case seen.look == nil:
		return plan{step: needLook}
	case overdue:
		return plan{state: seen.policy.DeadlineExceeded()}
	case confirmed:
	case seen.forced && !reschedule:
		return plan{state: workerRemoved(placed)}
	case deleted && !reschedule:
		return plan{state: copyDeleted(placed)}
	case deleted:
		confirmMove(job, api.MoveCopyDeleted, "its copy was deleted on the worker")
	case lostJobSet:
		confirmMove(job, api.MoveJobSetDeleted, "its JobSet was deleted on the worker")
	case seen.forced:
		confirmMove(job, api.MoveWorkerLost, "the WorkerCluster was removed by force")
	default:
		confirmMove(job, api.MoveWorkerLost, fmt.Sprintf("the worker sent no heartbeat for %s", placed.FenceAfter.Duration))
	}

	if placed.Move == nil {
		if asked := considerMove(job, seen, alarm); asked {
			return plan{step: needOffer}
		}
	}
	if placed.Move != nil {
		if p, continues := continueMove(job, seen); continues {
			return p
		}
	}
	p := plan{step: follow, state: withDepartures(job, jobsync.StateOf(jobCopy, placed.Cluster))}
	if seen.suspension.Type != "" {
		p.hold = api.HoldSuspend
	}
	if inDoubt(seen, alarm) && seen.trouble != api.ReasonJobSetMissing {
		p.state = unknown(placed, seen)
	}
	return p
}

// withDepartures adds, to a complaint that made the job leave other clusters, what those said.
func withDepartures(job *trainerv1.TrainJob, state lifecycle.State) lifecycle.State {
	said := map[string]bool{job.Status.Placement.Cluster: true}
	for _, departure := range slices.Backward(departuresOf(job)) {
		if state.Is(api.ConditionPending, departure.Reason) && !said[departure.Cluster] {
			said[departure.Cluster] = true
			state.Message += fmt.Sprintf("; on %s: %s", departure.Cluster, departure.Message)
		}
	}
	return state
}

func executionOf(jobCopy *trainerv1.TrainJob) trainerv1.Execution {
	return ptr.Deref(jobCopy.Status.Execution, trainerv1.Execution{})
}

func isActive(job *trainerv1.TrainJob) bool {
	return slices.ContainsFunc(job.Status.JobsStatus, func(s upstream.JobStatus) bool { return ptr.Deref(s.Active, 0) > 0 })
}
