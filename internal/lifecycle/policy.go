package lifecycle

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// longestLimit is far beyond any job, and short enough that adding it to a time cannot overflow.
const longestLimit = 100 * 365 * 24 * time.Hour

// Source is where a limit comes from.
type Source string

// Values of Source.
const (
	Off         Source = ""
	FromJob     Source = "the job"
	FromRuntime Source = "the runtime's runPolicy"
)

// Limit is a deadline or a TTL.
type Limit struct {
	Duration time.Duration
	Source   Source
}

func limit(seconds int64, source Source) Limit {
	return Limit{time.Duration(min(seconds, int64(longestLimit/time.Second))) * time.Second, source}
}

// Policy is the deadline and TTL that this cluster applies to a job.
type Policy struct {
	Deadline Limit
	TTL      Limit
}

// PolicyOf takes each limit from the job, or else from its runtime snapshot, which may be nil.
func PolicyOf(job *trainerv1.TrainJob, snapshot *trainerv1.TrainingRuntime) Policy {
	var defaults trainerv1.RunPolicy
	if snapshot != nil {
		defaults = ptr.Deref(snapshot.Spec.RunPolicy, defaults)
	}
	var policy Policy
	role := RoleOf(job)
	switch {
	case role == RoleCopy || role == RoleMultiKueue:
	case job.Spec.ActiveDeadlineSeconds > 0:
		policy.Deadline = limit(job.Spec.ActiveDeadlineSeconds, FromJob)
	case defaults.ActiveDeadlineSeconds != nil:
		policy.Deadline = limit(*defaults.ActiveDeadlineSeconds, FromRuntime)
	}
	switch {
	case role == RoleCopy || role == RoleMultiKueueCopy || IsTrial(job):
	case job.Spec.TTLSecondsAfterFinished != nil:
		policy.TTL = limit(int64(*job.Spec.TTLSecondsAfterFinished), FromJob)
	case defaults.TTLSecondsAfterFinished != nil && role == RoleOwn && GitOpsTool(job) == "":
		policy.TTL = limit(int64(*defaults.TTLSecondsAfterFinished), FromRuntime)
	}
	return policy
}

// DeadlineAt returns when the job runs out of time, if its clock is running.
func (p Policy) DeadlineAt(job *trainerv1.TrainJob) (time.Time, bool) {
	if p.Deadline.Source == Off || job.Status.StartTime == nil || Finished(job) {
		return time.Time{}, false
	}
	return job.Status.StartTime.Add(p.Deadline.Duration), true
}

// Overdue tells whether the job has run out of time, and otherwise sets the alarm for then.
func (p Policy) Overdue(job *trainerv1.TrainJob, alarm *Alarm) bool {
	at, running := p.DeadlineAt(job)
	return running && alarm.Passed(at)
}

// DeadlineExceeded is the result of a job that has run out of time.
func (p Policy) DeadlineExceeded() State {
	return Failed(api.ReasonDeadlineExceeded,
		fmt.Sprintf("the job was active for longer than its deadline of %s, set by %s", p.Deadline.Duration, p.Deadline.Source))
}

// ExpiresAt returns when a finished job is to be deleted, if ever.
func (p Policy) ExpiresAt(job *trainerv1.TrainJob) (time.Time, bool) {
	result := Result(job)
	if p.TTL.Source == Off || result == nil {
		return time.Time{}, false
	}
	return result.LastTransitionTime.Add(p.TTL.Duration), true
}

// Expired tells whether the job is to be deleted now, and otherwise sets the alarm for then.
func (p Policy) Expired(job *trainerv1.TrainJob, alarm *Alarm) bool {
	at, expires := p.ExpiresAt(job)
	return expires && alarm.Passed(at)
}

// Clock says what becomes of a job's active window.
type Clock int

// Values of Clock. ClockKept neither starts nor stops it.
const (
	ClockRunning Clock = iota
	ClockStopped
	ClockKept
)

// ClockOf returns the clock of a job that is suspended or not, and whose suspension may not count.
func ClockOf(suspended, kept bool) Clock {
	switch {
	case !suspended:
		return ClockRunning
	case kept:
		return ClockKept
	}
	return ClockStopped
}

// UpdateTimes starts and stops the job's active window.
func UpdateTimes(job *trainerv1.TrainJob, clock Clock, now time.Time) {
	switch result := Result(job); {
	case result != nil:
		job.Status.CompletionTime = result.LastTransitionTime.DeepCopy()
	case clock == ClockStopped:
		job.Status.StartTime = nil
	case clock == ClockRunning && job.Status.StartTime == nil:
		job.Status.StartTime = Stamp(now)
	}
}

// AdoptClocks gives a job that Kubeflow Trainer was running the start time that Trainer counted
// from: its last resumption, or else its creation.
func AdoptClocks(job *trainerv1.TrainJob) {
	if job.Status.StartTime != nil || IsSuspended(job) || meta.IsStatusConditionTrue(job.Status.Conditions, api.ConditionSuspended) {
		return
	}
	job.Status.StartTime = job.CreationTimestamp.DeepCopy()
	if resumed := meta.FindStatusCondition(job.Status.Conditions, api.ConditionSuspended); resumed != nil {
		job.Status.StartTime = resumed.LastTransitionTime.DeepCopy()
	}
}
