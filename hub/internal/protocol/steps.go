package protocol

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

// Step is one read or write that a plan asks for.
type Step interface{ step() }

type (
	// ReadLive reads the recorded copy and its JobSet, past every cache.
	ReadLive struct {
		Cluster string
		CopyUID types.UID
	}
	// Seek asks the scheduler for a cluster.
	Seek struct {
		// Refusals are clusters to avoid, with the reason for each.
		Refusals map[string]string
		// Previous is the cluster that may still have the job's data.
		Previous string
		// Only, if set, is the one cluster to consider.
		Only string
		// Resumes is true if the job's copy is still on Previous.
		Resumes, NeedsRoom bool
	}
	// CheckJob fails with ErrStale unless the job in hand is the one in the hub's API server.
	// Cluster is where the write that waits for it will go.
	CheckJob struct{ Cluster string }

	// Create makes a held copy, or reads what has its name.
	Create struct {
		Cluster    string
		Attempt    int32
		FenceAfter time.Duration
		// Recheck is true if the job's runtime may be missing there, whatever was seen before.
		Recheck bool
	}
	// Record writes the plan's status under an optimistic lock.
	Record struct{}
	// Supply gives a copy's worker the job's Secrets and ConfigMaps, its runtime again, or both.
	Supply struct {
		Copy             Copy
		Objects, Runtime bool
	}
	// Patch changes a copy, if it is still at the version of From.
	Patch struct {
		From Copy
		To   *trainerv1.TrainJob
	}
	// Delete removes a copy and its pods. With AsRead it does so only if the copy has not changed,
	// and so has no result that the hub has not seen.
	Delete struct {
		Copy   Copy
		AsRead bool
	}
	// Collect deletes the job, whose TTL has run out.
	Collect struct{}
)

func (ReadLive) step() {}
func (Seek) step()     {}
func (CheckJob) step() {}
func (Create) step()   {}
func (Record) step()   {}
func (Supply) step()   {}
func (Patch) step()    {}
func (Delete) step()   {}
func (Collect) step()  {}

// Neither of these is a fault: an event brings the next reconcile.
var (
	ErrBusy  = errors.New("the worker has no free slot")
	ErrStale = errors.New("the job has changed")
)

// Outcome is how a step went. A write that failed may still have landed.
type Outcome struct {
	Step Step
	// At is when it ended.
	At  time.Time
	Err error
	// Object is the job after Record, or the copy after ReadLive, Create and Patch. ReadLive gives
	// nil for a copy that is absent.
	Object *trainerv1.TrainJob
	// JobSet is what ReadLive found beside the copy.
	JobSet JobSet
	// Offer is the answer to Seek.
	Offer Offer
	// Wrote is true if Supply had to write.
	Wrote bool

	// newRound marks a Record after which earlier outcomes answer no question.
	newRound bool
}

// JobSet is the state of a copy's JobSet and pods.
type JobSet struct {
	Result lifecycle.State
	// Failure is the pod behind a failed result that the copy does not have.
	Failure *trainerv1.PodFailure
	// Remains is true if the JobSet or a pod is there, and Hidden if the hub may not look.
	Remains, Hidden bool
}

// Offer is a cluster where room is kept for the job, or why there is none. It is zero until the
// scheduler opens.
type Offer struct {
	Cluster  string
	Why      string
	Refusals []trainerv1.Refusal
	Omitted  int32
	// HeldOn is the cluster where other jobs are being kept out for this one.
	HeldOn string
}

// After returns the input for the next decision, once the plan's step has been taken.
func (in Input) After(p Plan, o Outcome) Input {
	o.Step = p.Next
	if create, ok := o.Step.(Create); ok && o.Err == nil {
		o.Err = checkCreated(in, create, o.Object)
	}
	in.Memory = p.Memory.after(in, o)
	if o.Err == nil {
		switch step := o.Step.(type) {
		case Record:
			o.newRound, in.Job = mustRecord(in.Job.Status, p.Status), o.Object
		case ReadLive:
			in.Copies = replaced(in.Copies, step.Cluster, o.Object)
		case Create:
			in.Copies = replaced(in.Copies, step.Cluster, o.Object)
		case Patch:
			in.Copies = replaced(in.Copies, step.From.Cluster, o.Object)
		}
	}
	in.Done = append(slices.Clip(in.Done), o)
	return in
}

func replaced(copies []Copy, cluster string, found *trainerv1.TrainJob) []Copy {
	copies = slices.DeleteFunc(slices.Clone(copies), func(c Copy) bool { return c.Cluster == cluster })
	if found != nil {
		copies = append(copies, Copy{TrainJob: found, Cluster: cluster})
	}
	return copies
}

// last returns the latest outcome of a kind of step since the placement last changed, or nil.
// With match it looks only at the steps that match.
func last[S Step](in Input, match ...func(S) bool) *Outcome {
	for i := len(in.Done) - 1; i >= 0 && !in.Done[i].newRound; i-- {
		if step, ok := in.Done[i].Step.(S); ok && (len(match) == 0 || match[0](step)) {
			return &in.Done[i]
		}
	}
	return nil
}

// guarded returns a write to a copy once the job has been read or written after the copy was read,
// and until then that read, or nil if it failed. With the write's own lock on the copy, this keeps
// a stale cache or a deposed leader from undoing a later decision.
func guarded(in Input, cluster string, write Step) Step {
	check := CheckJob{cluster}
	for _, o := range slices.Backward(in.Done) {
		switch o.Step.(type) {
		case ReadLive, Create:
			return check
		case Record, CheckJob:
			if o.Err == nil {
				return write
			} else if o.Step == check {
				return nil
			}
		}
	}
	return check
}
