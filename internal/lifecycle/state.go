// Package lifecycle is the one implementation of a job's conditions, deadline and TTL, for the
// hub's jobs and for those that a worker owns.
package lifecycle

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// MaxMessage bounds a condition's message, in bytes.
const MaxMessage = 2048

// StartingMessage goes with Pending/Starting while nothing more is known. Hub and worker share it,
// so that the worker's first status costs the hub no write.
const StartingMessage = "starting the pods"

var stateTypes = []string{
	api.ConditionPending, api.ConditionRunning, api.ConditionSuspended, api.ConditionComplete, api.ConditionFailed,
}

// State is what a job is doing, and why. The zero State is "not known".
type State struct {
	Type    string
	Reason  string
	Message string
}

// Pending is the state of a job that waits.
func Pending(reason, message string) State { return State{api.ConditionPending, reason, message} }

// Running is the state of a job whose pods are ready, or were when last heard of.
func Running(reason, message string) State { return State{api.ConditionRunning, reason, message} }

// Suspended is the state of a job that a person or Kueue has stopped.
func Suspended(reason, message string) State { return State{api.ConditionSuspended, reason, message} }

// Failed is the final state of a job that did not succeed.
func Failed(reason, message string) State { return State{api.ConditionFailed, reason, message} }

// Final tells whether the state is a result.
func (s State) Final() bool { return s.Type == api.ConditionComplete || s.Type == api.ConditionFailed }

// Is tells whether the state has this type and reason.
func (s State) Is(conditionType, reason string) bool {
	return s.Type == conditionType && s.Reason == reason
}

// Current returns the job's state: its result if it has one, and otherwise its last condition.
func Current(job *trainerv1.TrainJob) State {
	condition := Result(job)
	for i := len(job.Status.Conditions) - 1; condition == nil && i >= 0; i-- {
		if c := &job.Status.Conditions[i]; c.Status != metav1.ConditionFalse && slices.Contains(stateTypes, c.Type) {
			condition = c
		}
	}
	if condition == nil {
		return State{}
	}
	return State{condition.Type, condition.Reason, condition.Message}
}

// Result returns the job's true Complete or Failed condition, or nil.
func Result(job *trainerv1.TrainJob) *metav1.Condition {
	for _, conditionType := range []string{api.ConditionComplete, api.ConditionFailed} {
		if c := meta.FindStatusCondition(job.Status.Conditions, conditionType); c != nil && c.Status == metav1.ConditionTrue {
			return c
		}
	}
	return nil
}

// Finished tells whether the job has a result.
func Finished(job *trainerv1.TrainJob) bool { return Result(job) != nil }

// IsSuspended reads the job's spec.suspend.
func IsSuspended(job *trainerv1.TrainJob) bool { return ptr.Deref(job.Spec.Suspend, false) }

// Enter makes state the job's last and only true condition. It does nothing to a finished job.
func Enter(job *trainerv1.TrainJob, state State, now time.Time) {
	if Finished(job) || state.Type == "" {
		return
	}
	conditions := &job.Status.Conditions
	if state.Type != api.ConditionSuspended && meta.IsStatusConditionTrue(*conditions, api.ConditionSuspended) {
		if state.Final() && IsSuspended(job) {
			meta.RemoveStatusCondition(conditions, api.ConditionSuspended)
		} else {
			setLast(job, Suspended(api.ReasonResumed, "the job was resumed"), metav1.ConditionFalse, now)
		}
	}
	*conditions = slices.DeleteFunc(*conditions, func(c metav1.Condition) bool {
		return c.Type != state.Type && c.Type != api.ConditionSuspended && slices.Contains(stateTypes, c.Type)
	})

	status := metav1.ConditionTrue
	if state.Is(api.ConditionRunning, api.ReasonWorkerUnreachable) {
		status = metav1.ConditionUnknown
	}
	setLast(job, state, status, now)
	if state.Final() {
		job.Status.CompletionTime = Stamp(now)
		ZeroActive(job)
	}
}

func setLast(job *trainerv1.TrainJob, state State, status metav1.ConditionStatus, now time.Time) {
	condition := metav1.Condition{
		Type: state.Type, Status: status, Reason: state.Reason, Message: text.Line(state.Message, MaxMessage),
		ObservedGeneration: job.Generation, LastTransitionTime: *Stamp(now),
	}
	if old := meta.FindStatusCondition(job.Status.Conditions, state.Type); old != nil && old.Status == status {
		condition.LastTransitionTime = old.LastTransitionTime
	}
	meta.RemoveStatusCondition(&job.Status.Conditions, state.Type)
	job.Status.Conditions = append(job.Status.Conditions, condition)
}

// HideWaitingAndRunning removes Pending and Running, which keep the Kubeflow SDK from ever
// reporting that a job runs.
func HideWaitingAndRunning(job *trainerv1.TrainJob) {
	meta.RemoveStatusCondition(&job.Status.Conditions, api.ConditionPending)
	meta.RemoveStatusCondition(&job.Status.Conditions, api.ConditionRunning)
}

// ZeroActive zeroes the counters of live Jobs. Kueue holds a job's quota while any is active.
func ZeroActive(job *trainerv1.TrainJob) {
	for i := range job.Status.JobsStatus {
		job.Status.JobsStatus[i].Active = ptr.To[int32](0)
		job.Status.JobsStatus[i].Ready = ptr.To[int32](0)
	}
}

// Stamp rounds a time as the API server will, so that what is stored equals what was decided.
func Stamp(now time.Time) *metav1.Time {
	return ptr.To(metav1.NewTime(now.Truncate(time.Second)))
}
