package protocol

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

const (
	// doubtAfter is how long a job shows its last known state while its worker is silent.
	doubtAfter = 30 * time.Second
	// remainsRecheck paces the wait for pods that lost their copy. The hub does not watch pods.
	remainsRecheck = 2 * time.Second
)

const deletedOnWorker = "its copy was deleted on the worker"

// lost ends an attempt without the worker's word: for a deadline, a silence, or a deletion. Where
// the worker answers, a live read looks for a result first.
func lost(in Input, p Plan) Plan {
	w, c := in.recorded()
	placed := p.Status.Placement
	reschedule, confirmed := lifecycle.MayReschedule(placed), placed.Move != nil && placed.Move.Confirmed
	overdue := in.Info.Policy.Overdue(in.jobWith(p.Status), &p.alarm)
	removed := w.removed || w.Forced && w.NotReady != api.ReasonConnecting
	if !w.Reachable {
		return unreachable(in, p, overdue, removed)
	}

	absent := c.TrainJob == nil
	deleted := absent || c.DeletionTimestamp != nil
	silent := reschedule && !w.ready() && p.alarm.Passed(w.LastHeard.Add(placed.FenceAfter.Duration))
	switch read := last[ReadLive](in); {
	case !overdue && !deleted && !silent && !lostJobSet(in, c) && !wasRejected(c) && !removed && !confirmed:
		return p
	case read == nil:
		return p.take(ReadLive{w.Name, placed.CopyUID})
	case read.Err != nil:
		return p.take(nil)
	case overdue:
		return p.settle(in.Info.Policy.DeadlineExceeded())
	case confirmed && absent:
		return departOnceGone(in, p, read.JobSet)
	case confirmed:
		return p
	case removed && !reschedule && !absent:
		return p.settle(workerRemoved(placed))
	case deleted && !reschedule:
		return p.settle(lifecycle.Failed(api.ReasonWorkerCopyDeleted, fmt.Sprintf(
			"the job's copy on %s was deleted by someone else before it finished; submit the job again to rerun it", placed.Cluster)))
	case deleted:
		return confirmMove(in, p, api.MoveCopyDeleted, deletedOnWorker)
	case wasRejected(c):
		return confirmMove(in, p, api.MovePodRejected, lifecycle.Current(c.TrainJob).Message)
	case lostJobSet(in, c):
		return confirmMove(in, p, api.MoveJobSetDeleted, "its JobSet or namespace was deleted on the worker")
	case removed:
		return confirmMove(in, p, api.MoveWorkerLost, "the WorkerCluster was removed by force")
	}
	return confirmMove(in, p, api.MoveWorkerLost, fmt.Sprintf("the worker sent no heartbeat for %s", placed.FenceAfter.Duration))
}

// unreachable holds the one case in which time stands in for proof that the pods have stopped.
func unreachable(in Input, p Plan, overdue, removed bool) Plan {
	w, _ := in.recorded()
	switch placed := p.Status.Placement; {
	case overdue && (removed || p.alarm.Passed(w.LastHeard.Add(lostAfter(placed, w)))):
		return p.settle(in.Info.Policy.DeadlineExceeded())
	case removed && !lifecycle.MayReschedule(placed):
		return p.settle(workerRemoved(placed))
	case lifecycle.MayReschedule(placed) && p.alarm.Passed(fencedBy(placed, in.Info)):
		return depart(in, p, api.MoveWorkerLost, fmt.Sprintf("the worker was out of touch for more than %s", placed.FenceAfter.Duration))
	case removed || silentTooLong(in, &p.alarm):
		return p.settle(unknown(in))
	}
	return p.take(nil)
}

// departOnceGone ends a confirmed move, whose copy is absent.
func departOnceGone(in Input, p Plan, set JobSet) Plan {
	placed := p.Status.Placement
	// In a namespace that was closed or deleted, time is all that can show that the pods are gone.
	remains := set.Remains || set.Hidden && !p.alarm.Passed(in.Memory.missingSince.Add(in.Info.GracePeriod+in.Info.FenceMargin))
	if !remains || !lifecycle.MayReschedule(placed) {
		return depart(in, p, placed.Move.Reason, placed.Move.Message)
	}
	p.alarm.In(remainsRecheck)
	return p.settle(lifecycle.Pending(api.ReasonRestarting, fmt.Sprintf(
		"waiting for the JobSet and pods of attempt %d to be gone from %s: %s", placed.Attempt, placed.Cluster, placed.Move.Message)))
}

// fencedBy returns when a worker that has not heard from the hub must have stopped the job's pods.
func fencedBy(placed *trainerv1.Placement, info JobInfo) time.Time {
	contact := info.LastRenewal
	// The record's time is rounded down to the second.
	if recorded := placed.Time.Add(time.Second); recorded.After(contact) {
		contact = recorded
	}
	return contact.Add(placed.FenceAfter.Duration + ptr.Deref(placed.GracePeriod, metav1.Duration{}).Duration + info.FenceMargin)
}

func lostAfter(placed *trainerv1.Placement, w Worker) time.Duration {
	return ptr.Deref(placed.FenceAfter, metav1.Duration{Duration: w.LostAfter}).Duration
}

func silentTooLong(in Input, alarm *lifecycle.Alarm) bool {
	w, _ := in.recorded()
	return !w.ready() && alarm.Passed(w.LastHeard.Add(min(lostAfter(in.Job.Status.Placement, w), doubtAfter)))
}

func unknown(in Input) lifecycle.State {
	w, _ := in.recorded()
	cause, next := w.NotReady, "the job stays there, and reports again when the worker returns"
	if w.removed {
		cause = "its WorkerCluster was removed"
	}
	if placed := in.Job.Status.Placement; lifecycle.MayReschedule(placed) {
		next = fmt.Sprintf("after %s without contact its pods are stopped, and the job restarts elsewhere", placed.FenceAfter.Duration)
	}
	return lifecycle.Running(api.ReasonWorkerUnreachable, fmt.Sprintf("no word from %s (%s); %s", w.Name, cause, next))
}

func workerRemoved(placed *trainerv1.Placement) lifecycle.State {
	return lifecycle.Failed(api.ReasonWorkerLost, fmt.Sprintf(
		"WorkerCluster %s was removed by force before the job finished; if that cluster still runs, check it for the job's pods", placed.Cluster))
}
