package protocol

import (
	"errors"
	"maps"
	"time"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// createRetryWindow is how long a cluster may refuse a copy before the job looks elsewhere. A new
// namespace or runtime takes a moment to reach the worker's authoriser and its Kueue.
const createRetryWindow = 2 * time.Second

// Memory is what one reconcile of a job leaves to the next. Losing it does no harm.
type Memory struct {
	// Eligible is when the job was first seen waiting for a cluster. Its release ends that.
	Eligible time.Time

	createFailures map[string]createFailure
	// offeredAt is when the scheduler last offered room.
	offeredAt time.Time
	// blockedAt is when the copy was last held for room, and releasedAt when a hold was last lifted.
	blockedAt, releasedAt time.Time
	// suppliedAt is when something was last written for the copy, which its worker has yet to notice.
	suppliedAt time.Time
	// resupplied is the version of the copy whose missing dependency was last looked into.
	resupplied string
	// missingSince is when the copy was first found absent.
	missingSince time.Time
	// leftoverSince is when a copy of an earlier attempt began to keep the job waiting.
	leftoverSince time.Time
}

// createFailure is a cluster's failure to take the job's copy.
type createFailure struct {
	state             lifecycle.State
	since, avoidUntil time.Time
}

func (m Memory) after(in Input, o Outcome) Memory {
	if create, ok := o.Step.(Create); ok && o.Err != nil && !errors.Is(o.Err, ErrBusy) {
		return m.afterFailedCreate(create.Cluster, lifecycle.StateAfter(o.Err), in.Now, o.At)
	}
	if o.Err != nil {
		return m
	}
	switch step := o.Step.(type) {
	case Seek:
		if o.Offer.Cluster != "" {
			m.offeredAt = o.At
		}
	case Record:
		if !lifecycle.IsPlaced(o.Object) {
			m.missingSince = time.Time{}
		}
	case ReadLive:
		if o.Object != nil {
			m.missingSince = time.Time{}
		} else if m.missingSince.IsZero() {
			m.missingSince = in.Now
		}
	case Supply:
		if step.Objects && step.Runtime {
			m.resupplied = step.Copy.ResourceVersion
		}
		// What is written before the release cannot be news to the worker.
		if hold := jobsync.MarksOf(step.Copy.TrainJob).Hold; hold != "" && hold != api.HoldRoom {
			m.suppliedAt = time.Time{}
		} else if o.Wrote {
			m.suppliedAt = o.At
		}
	case Patch:
		switch hold := jobsync.MarksOf(step.To).Hold; {
		case hold == jobsync.MarksOf(step.From.TrainJob).Hold:
		case hold == "":
			m.Eligible, m.createFailures, m.releasedAt = time.Time{}, nil, o.At
		case hold == api.HoldRoom:
			m.blockedAt = o.At
		}
	}
	return m
}

// afterFailedCreate has the job avoid a cluster that keeps failing, for as long as that has lasted.
func (m Memory) afterFailedCreate(cluster string, state lifecycle.State, began, ended time.Time) Memory {
	failure, known := m.createFailures[cluster]
	if failure.state = state; !known {
		failure.since = began
	}
	if lasted := ended.Sub(failure.since); lasted >= createRetryWindow || state.Reason == api.ReasonNameInUse {
		failure.avoidUntil = ended.Add(min(max(lasted, createRetryWindow), lifecycle.LongestBackoff))
	}
	failures := map[string]createFailure{}
	maps.Copy(failures, m.createFailures)
	failures[cluster], m.createFailures = failure, failures
	return m
}
