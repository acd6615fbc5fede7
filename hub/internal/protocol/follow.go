package protocol

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/curves"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/text"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// follow folds the recorded copy's status into the job's. A result wins over every later stage.
func follow(in Input, p Plan) Plan {
	w, c := in.recorded()
	if c.Stale {
		// The event is on its way, unless the link has just failed.
		p.alarm.In(time.Second)
		p.Booking.Line = true
		return p.take(nil)
	}
	p.Booking.Line = p.Status.Placement.Move != nil && keepsOffer(in, w, &p.alarm)
	job := in.jobWith(p.Status)
	if c.TrainJob != nil {
		fold(in, job, c)
	}
	jobsync.FoldFailure(job, liveJobSet(in).Failure, in.Info.HideOutput)
	p.Status = job.Status
	p = p.withPlacement(func(placed *trainerv1.Placement) {
		placed.Cluster = w.Name
		if c.TrainJob == nil {
			return
		}
		execution := lifecycle.ExecutionOf(c.TrainJob)
		placed.Started = (placed.Started || execution.Scheduled) && execution.Stuck == ""
		// A fence that came after the copy counts only once the worker has seen it.
		if fence := jobsync.MarksOf(c.TrainJob).FenceAfter; fence > 0 && execution.FenceArmed && placed.FenceAfter == nil &&
			(in.Info.Settings.Reschedule && in.Info.Obstacle == nil || execution.Fenced) {
			placed.FenceAfter, placed.GracePeriod = &metav1.Duration{Duration: fence}, &metav1.Duration{Duration: in.Info.GracePeriod}
		}
	})
	if result := resultOf(in, c); result.Final() && !lostJobSet(in, c) && !wasRejected(c) {
		return p.settle(jobsync.On(w.Name, result))
	}
	return p
}

// fold gives a placed job all that it keeps of its copy's status, but for the state.
func fold(in Input, job *trainerv1.TrainJob, c Copy) {
	earlier := job.Status.TrainerStatus
	jobsync.FoldDetails(job, c.TrainJob)
	job.Status.MetricHistory = curves.Add(job.Status, earlier, in.Now)
	jobsync.FoldAttempt(job, c.TrainJob, in.Now)
	jobsync.FoldFailure(job, lifecycle.ExecutionOf(c.TrainJob).LastFailure, in.Info.HideOutput)
}

// resultOf returns the copy's result, or else that of its JobSet if that was read.
func resultOf(in Input, c Copy) lifecycle.State {
	if c.TrainJob != nil && lifecycle.Finished(c.TrainJob) {
		return lifecycle.Current(c.TrainJob)
	}
	return liveJobSet(in).Result
}

// liveJobSet returns what was read of the copy's JobSet, if anything was.
func liveJobSet(in Input) JobSet {
	if read := last[ReadLive](in); read != nil && read.Err == nil {
		return read.JobSet
	}
	return JobSet{}
}

// lostJobSet tells whether the copy has failed in the one way that a job may be rescheduled from.
func lostJobSet(in Input, c Copy) bool {
	return lifecycle.MayReschedule(in.Job.Status.Placement) && resultOf(in, c).Is(api.ConditionFailed, api.ReasonJobSetDeleted)
}

// wasRejected tells whether the copy has failed only because nodes would not start its pods.
func wasRejected(c Copy) bool {
	return c.TrainJob != nil && lifecycle.Current(c.TrainJob).Type == api.ConditionFailed && lifecycle.ExecutionOf(c.TrainJob).Stuck == api.ReasonPodRejected
}

// stateOfCopy returns the state of a job that stays where it is.
func stateOfCopy(in Input, alarm *lifecycle.Alarm) lifecycle.State {
	w, c := in.recorded()
	if silentTooLong(in, alarm) && w.NotReady != api.ReasonJobSetMissing {
		return unknown(in)
	}
	// To a complaint that made the job leave other clusters, add what those said.
	state, said := jobsync.StateOf(c.TrainJob, w.Name), []string{w.Name}
	for _, departure := range slices.Backward(departuresOf(in.Job.Status)) {
		if state.Is(api.ConditionPending, departure.Reason) && !slices.Contains(said, departure.Cluster) {
			said = append(said, departure.Cluster)
			state.Message += fmt.Sprintf("; on %s: %s", departure.Cluster, departure.Message)
		}
	}
	if gpus := lifecycle.ExecutionOf(c.TrainJob).IdleGPUs; gpus > 0 && state.Type == api.ConditionPending {
		state.Message += fmt.Sprintf("; it holds %s meanwhile; to restart it elsewhere, run kubectl trainyard move %s -n %s",
			text.Count(int(gpus), "GPU"), in.Job.Name, in.Job.Namespace)
	}
	return state
}
