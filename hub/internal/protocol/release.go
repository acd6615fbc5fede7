package protocol

import (
	"cmp"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// release gives the recorded copy its dependencies, and then the job's patches and the hold that
// it should be under, which for a job that may run is none.
func release(in Input, p Plan) Plan {
	w, c := in.recorded()
	if p.hold == "" {
		if p.state = stateOfCopy(in, &p.alarm); in.suspended() {
			p.hold = api.HoldSuspend
		}
		p.state.Message += p.note
	}
	switch supplied := supplyOf(in); {
	case p.hold != "":
	case supplied == nil:
		return p.take(supplyFor(in, c))
	case supplied.Err != nil:
		return p
	}
	switch patched := last[Patch](in); {
	case patched == nil:
		wanted, changed := jobsync.Follow(in.Job, c.TrainJob, p.hold, in.Info.Settings.StallTimeout)
		if in.Info.Settings.Reschedule && w.Revised && jobsync.MarksOf(wanted).FenceAfter == 0 {
			wanted, changed = jobsync.WithFence(wanted, w.LostAfter), true
		}
		if changed {
			return p.take(guarded(in, w.Name, Patch{From: c, To: wanted}))
		}
	case refused(patched) && last(in, func(s Supply) bool { return s.Runtime }) == nil:
		// Kueue refuses every change to a job whose runtime is gone.
		return p.take(Supply{Copy: c, Runtime: true})
	}
	return p
}

// supplyFor writes everything again, once for each version of a copy that misses something.
func supplyFor(in Input, c Copy) Supply {
	missing := lifecycle.Current(c.TrainJob).Reason == api.ReasonMissingDependency
	return Supply{Copy: c, Objects: true, Runtime: missing && in.Memory.resupplied != c.ResourceVersion}
}

func supplyOf(in Input) *Outcome { return last(in, func(s Supply) bool { return s.Objects }) }

// refused tells whether a write failed in a way that no coming event explains.
func refused(o *Outcome) bool {
	return o != nil && o.Err != nil && !errors.Is(o.Err, ErrBusy) && !apierrors.IsConflict(o.Err) && !apierrors.IsNotFound(o.Err)
}

// stateAfterFailedWrite says in the job's state that the hub cannot make the worker do what the
// state implies.
func stateAfterFailedWrite(in Input, p Plan) Plan {
	if !lifecycle.IsPlaced(in.Job) || p.state.Type == "" || p.state.Final() || p.state.Reason == api.ReasonWorkerUnreachable {
		return p
	}
	w, c := in.recorded()
	if c.TrainJob == nil {
		return p
	}
	deletion := deletionOf(in, c)
	write := cmp.Or(deletion, last[Patch](in), supplyOf(in))
	if !refused(write) {
		return p
	}
	problem := lifecycle.StateAfter(write.Err).Message
	// The copy may yet be released by another means, so even an invalid patch is no result.
	failed := jobsync.On(w.Name, lifecycle.Pending(api.ReasonResourcesCreationFailed, problem))
	switch held := jobsync.MarksOf(c.TrainJob).Hold; {
	case deletion == nil && p.hold == "" && held != "":
		p.state = failed
	case deletion != nil || p.hold != held:
		p.state.Message += fmt.Sprintf("; %s has not been told yet: %s", w.Name, problem)
	default:
		p.Warning = failed
	}
	return p
}
