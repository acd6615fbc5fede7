package protocol

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

const (
	// homeTime is how long a resumed job looks only to its own cluster, where its old pods may still be stopping.
	homeTime = 10 * time.Second
	// leastBlocked paces a job that its worker finds nothing wrong with until it tries to start it.
	leastBlocked = 2 * time.Second
)

// usesRoom tells whether the pods of a job that is placed, and not suspended, are on nodes or on their way.
func usesRoom(in Input) bool {
	w, c := in.recorded()
	if c.TrainJob == nil || c.Stale {
		return true
	}
	state, execution := lifecycle.Current(c.TrainJob), lifecycle.ExecutionOf(c.TrainJob)
	switch hold := jobsync.MarksOf(c.TrainJob).Hold; {
	case hold == api.HoldDispatch:
		return lifecycle.Current(in.Job).Reason != api.ReasonResourcesCreationFailed
	case hold == api.HoldSuspend, hold == api.HoldRoom, execution.QuotaRefused, in.Info.Gated && lifecycle.HadJobSet(c.TrainJob):
		return false
	case state.Is(api.ConditionPending, api.ReasonUnschedulable):
		return w.Autoscales
	case state.Is(api.ConditionSuspended, api.ReasonSuspended):
		// Unless a hold is behind it, someone on the worker has stopped the job.
		return !w.Revised || execution.Held
	}
	return !blocked(state) && state.Reason != api.ReasonPodCreationFailed && state.Reason != api.ReasonPodRejected
}

// blocked tells whether a copy's state is that its worker cannot make its JobSet.
func blocked(state lifecycle.State) bool {
	return lacks(state) || state.Is(api.ConditionPending, api.ReasonResourcesCreationFailed)
}

// lacks tells whether the cause of that is one that does not pass by itself.
func lacks(state lifecycle.State) bool {
	return state.Is(api.ConditionPending, api.ReasonMissingDependency) || state.Is(api.ConditionPending, api.ReasonNameInUse)
}

// needsRoom tells whether room is all that a held copy waits for.
func needsRoom(c Copy) bool {
	hold := jobsync.MarksOf(c.TrainJob).Hold
	return hold == api.HoldSuspend || hold == api.HoldRoom && !blocked(lifecycle.Current(c.TrainJob))
}

// awaitRoom keeps a copy that has given its room back held until it has room again, or finds a job
// that may move another cluster.
func awaitRoom(in Input, p Plan) Plan {
	w, c := in.recorded()
	hold := jobsync.MarksOf(c.TrainJob).Hold
	switch {
	case p.hold != "" || in.suspended():
		return p
	case !needsRoom(c):
		if w.Revised && blocked(lifecycle.Current(c.TrainJob)) && !lifecycle.HadJobSet(c.TrainJob) || hold == api.HoldRoom {
			p.hold, p.state = api.HoldRoom, stateOfCopy(in, &p.alarm)
		}
		return p
	case !w.ready() || !p.alarm.Passed(in.Memory.blockedAt.Add(leastBlocked)):
		p.hold, p.state = hold, stateOfCopy(in, &p.alarm)
		return p
	}

	p.Booking.Line = !refused(cmp.Or(last[Patch](in), supplyOf(in)))
	seek, _ := seekFor(in, &p.alarm)
	seek.Previous, seek.Resumes = w.Name, true
	if !lifecycle.MayMove(p.Status.Placement) || !p.alarm.Passed(ptr.Deref(p.Status.StartTime, metav1.Time{}).Add(min(homeTime, w.StartTimeout))) {
		seek.Only = w.Name
	}
	switch sought := last[Seek](in); {
	case sought == nil:
		return p.take(seek)
	case sought.Offer.Cluster == w.Name:
	case sought.Offer.Cluster != "":
		return intendMove(in, p, api.MoveNoRoom, "it had no room to start again")
	case sought.Offer.Why != "":
		p.hold, p.state = hold, lifecycle.Pending(api.ReasonWaitingForCluster, sought.Offer.Why)
	default:
		p.hold = hold
	}
	return p
}
