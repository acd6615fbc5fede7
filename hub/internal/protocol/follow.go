package protocol

import (
	"fmt"
	"slices"
	"time"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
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
		jobsync.FoldDetails(job, c.TrainJob)
	}
	p.Status = job.Status
	p = p.withPlacement(func(placed *trainerv1.Placement) {
		placed.Cluster = w.Name
		placed.Started = placed.Started || c.TrainJob != nil && lifecycle.ExecutionOf(c.TrainJob).Scheduled
	})
	if result := resultOf(in, c); result.Final() && !lostJobSet(in, c) {
		return p.settle(jobsync.On(w.Name, result))
	}
	return p
}

// resultOf returns the copy's result, or else that of its JobSet if that was read.
func resultOf(in Input, c Copy) lifecycle.State {
	if c.TrainJob != nil && lifecycle.Finished(c.TrainJob) {
		return lifecycle.Current(c.TrainJob)
	}
	if read := last[ReadLive](in); read != nil && read.Err == nil {
		return read.JobSet.Result
	}
	return lifecycle.State{}
}

// lostJobSet tells whether the copy has failed in the one way that a job may be rescheduled from.
func lostJobSet(in Input, c Copy) bool {
	return lifecycle.MayReschedule(in.Job.Status.Placement) && resultOf(in, c).Is(api.ConditionFailed, api.ReasonJobSetDeleted)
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
	return state
}
