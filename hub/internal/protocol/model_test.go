package protocol

import (
	"errors"
	"flag"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

var histories = flag.Uint64("histories", 10_000, "How many seeded histories TestModel plays.")

var errRule = errors.New("a plan broke a rule of the protocol")

// leader is a hub's controller. It believes that it is the only one, and its caches lag.
type leader struct {
	// seen is how far each cache has got: the job's, and then each worker's.
	seen   [3]int
	memory Memory
	// in is the reconcile under way, if busy.
	in   Input
	busy bool
}

// history is a world, two leaders, and the requests that they gave up on but that may still arrive.
type history struct {
	*world
	decide  func(Input) Plan
	leaders [2]leader
	late    []func()
	// rules has each plan checked against the protocol's rules, beside the world's promises.
	rules, faults bool
	// compare has each decision checked for changing its input, which is slow.
	compare bool
	steps   map[string]int
}

func (h *history) observe(l *leader) Input {
	read := func(i int, s *stored) *trainerv1.TrainJob {
		if l.seen[i] += h.random.IntN(len(s.versions) - l.seen[i]); !h.faults || h.chance(60) {
			l.seen[i] = len(s.versions) - 1
		}
		return s.versions[l.seen[i]]
	}
	in := Input{Now: h.now, Job: read(0, &h.job), Memory: l.memory, Info: JobInfo{Hub: "hub", FenceMargin: time.Second}}
	if in.Info.Settings.Reschedule = h.reschedule; len(h.asked) > 0 {
		in.Info.Settings.Move.CopyUID = h.asked[len(h.asked)-1]
	}
	if in.Job != nil && lifecycle.IsSuspended(in.Job) {
		in.Info.Suspension = lifecycle.Suspended(api.ReasonSuspended, "")
	}
	for i, s := range h.sites {
		w := Worker{
			Name: s.name, ID: types.UID(s.name), Reachable: !s.cut, Draining: s.draining, Closed: s.draining,
			LastHeard: s.lastContact, LostAfter: modelFenceAfter, StartTimeout: time.Minute, Revised: true,
		}
		if s.cut {
			w.NotReady = api.ReasonUnreachable
		} else if c := read(i+1, &s.stored); c != nil {
			in.Copies = append(in.Copies, Copy{TrainJob: c, Cluster: s.name})
		}
		if in.Workers = append(in.Workers, w); in.Job != nil && lifecycle.IsPlaced(in.Job) && in.Job.Status.Placement.Cluster == s.name {
			in.Info.LastRenewal = s.lastContact
		}
	}
	return in
}

// step has a leader take one step of its reconcile, or begin another.
func (h *history) step(l *leader) {
	if !l.busy {
		l.in, l.busy = h.observe(l), true
	}
	in := l.in
	p := h.checkedDecision(in)
	if p.Next == nil {
		if l.memory, l.busy = p.Memory, false; in.Job == nil || reflect.DeepEqual(in.Job.Status, p.Status) {
			return
		}
		p.Next = Record{}
	}
	h.steps[reflect.TypeOf(p.Next).Name()]++

	var o Outcome
	switch n := h.random.IntN(100); {
	case clusterOf(p.Next) != "" && h.site(clusterOf(p.Next)).cut:
		o.Err = errRefused
	case !h.faults || n < 85:
		o = h.serve(in, p)
	case n < 93:
		h.serve(in, p)
		o.Err = errRefused
	default:
		h.late, o.Err = append(h.late, func() { h.serve(in, p) }), errRefused
	}
	o.At = h.now
	l.in = in.After(p, o)
}

func clusterOf(step Step) string {
	switch step := step.(type) {
	case ReadLive:
		return step.Cluster
	case Create:
		return step.Cluster
	case Patch:
		return step.From.Cluster
	case Delete:
		return step.Copy.Cluster
	}
	return ""
}

func (h *history) checkedDecision(in Input) Plan {
	before := in
	if h.compare {
		before.Job, before.Workers, before.Done = in.Job.DeepCopy(), slices.Clone(in.Workers), slices.Clone(in.Done)
		before.Copies, before.Memory.createFailures = slices.Clone(in.Copies), maps.Clone(in.Memory.createFailures)
		for i, c := range in.Copies {
			before.Copies[i].TrainJob = c.DeepCopy()
		}
	}
	p := h.decide(in)
	if h.compare && !reflect.DeepEqual(before, in) {
		h.fail(errRule, "the decision changed its input")
	}
	if broken := brokenRule(in, p); h.rules && broken != "" {
		h.fail(errRule, "%s, in %s", broken, nameOf(p))
	}
	return p
}

func brokenRule(in Input, p Plan) string {
	type recorded struct {
		copyUID types.UID
		attempt int32
		move    trainerv1.Move
	}
	recordOf := func(status trainerv1.TrainJobStatus) (r recorded) {
		if placed := status.Placement; placed != nil {
			if r.copyUID, r.attempt = placed.CopyUID, placed.Attempt; placed.Move != nil {
				r.move = *placed.Move
			}
		}
		return r
	}
	current := false
	for _, o := range in.Done {
		switch o.Step.(type) {
		case Record, CheckJob:
			current = current || o.Err == nil
		case ReadLive, Create:
			current = false
		}
		if o.Err == errConflict && p.Next != nil { //nolint:errorlint // The world returns this very value.
			return "a step follows a conflict"
		}
	}
	patch, patches := p.Next.(Patch)
	deletion, deletes := p.Next.(Delete)
	switch {
	case len(in.Done) > 40:
		return "the reconcile does not end"
	case in.Job != nil && p.Next != (Record{}) && recordOf(in.Job.Status) != recordOf(p.Status):
		return "the record changes without Record"
	case (patches || deletes) && !current:
		return "a copy is written before the job is known to be current"
	case patches && patch.From.UID != recordOf(in.Job.Status).copyUID:
		return "a copy that is not recorded is patched"
	case deletes && in.Job != nil && deletion.Copy.UID == recordOf(in.Job.Status).copyUID && (!deletion.AsRead || !recordOf(in.Job.Status).move.Confirmed):
		return "the recorded copy is deleted without a confirmed move"
	}
	return ""
}

// play runs one history under faults and then without, and returns the first promise that it broke.
func (h *history) play() error {
	h.faults = true
	for range 80 {
		switch n := h.random.IntN(100); {
		case n < 45:
			h.step(&h.leaders[0])
		case n < 65:
			h.step(&h.leaders[1])
		case n < 82:
			h.work(h.sites[h.random.IntN(2)], h.chance(10))
		case n < 85:
			l := &h.leaders[h.random.IntN(2)]
			*l = leader{seen: l.seen}
		case n < 88 && len(h.late) > 0:
			i := h.random.IntN(len(h.late))
			h.late[i]()
			h.late = slices.Delete(h.late, i, i+1)
		default:
			h.disturb()
		}
	}

	h.faults = false
	h.edit(&h.job, func(job *trainerv1.TrainJob) { job.Spec.Suspend = nil })
	for _, s := range h.sites {
		s.cut, s.draining, s.lacking, s.rejecting = false, false, false, false
	}
	for range 30 {
		h.wait(20 * time.Second)
		for h.step(&h.leaders[0]); h.leaders[0].busy && h.broken == nil; {
			h.step(&h.leaders[0])
		}
		job, strays := h.job.now(), false
		for _, s := range h.sites {
			h.work(s, true)
			strays = strays || s.now() != nil && (job == nil || !lifecycle.IsPlaced(job) || job.Status.Placement.CopyUID != s.now().UID)
		}
		if !strays && (job == nil || lifecycle.Finished(job)) {
			return h.broken
		}
	}
	h.fail(errStuck, "%+v", h.job.now())
	return h.broken
}

func TestModel(t *testing.T) {
	var shards sync.WaitGroup
	count := uint64(runtime.GOMAXPROCS(0))
	for shard := range count {
		shards.Go(func() {
			steps := map[string]int{}
			for seed := shard; seed < *histories; seed += count {
				h := &history{world: newWorld(seed), decide: Decide, rules: true, compare: seed%11 == 0, steps: steps}
				if err := h.play(); err != nil {
					t.Errorf("seed %d: %v", seed, err)
					return
				}
			}
			if len(steps) != 8 {
				t.Errorf("the histories are too tame, taking only the steps %v", steps)
			}
		})
	}
	shards.Wait()
}

// Each of these must break a promise to users, not only a rule that restates the code.
func TestModelCatchesBrokenRules(t *testing.T) {
	for name, c := range map[string]struct {
		decide func(Input) Plan
		want   error
	}{
		"release before record": {want: errRanTwice, decide: func(in Input) Plan {
			p := Decide(in)
			if p.Next == (Record{}) && !lifecycle.IsPlaced(in.Job) && last[Patch](in) == nil {
				for _, c := range in.Copies {
					if p.Status.Placement != nil && c.UID == p.Status.Placement.CopyUID {
						released, _ := jobsync.Follow(in.Job, c.TrainJob, "", 0)
						p.Next = Patch{From: c, To: released}
					}
				}
			}
			return p
		}},
		"sweep without a live read": {want: errRunDeleted, decide: func(in Input) Plan {
			p := Decide(in)
			if _, checks := p.Next.(CheckJob); checks {
				unchecked := Decide(in.After(p, Outcome{}))
				if deletion, deletes := unchecked.Next.(Delete); deletes && !deletion.AsRead {
					return unchecked
				}
			}
			return p
		}},
		"a move without confirmation": {want: errRunDeleted, decide: func(in Input) Plan {
			p := Decide(in)
			if patch, patches := p.Next.(Patch); patches && jobsync.MarksOf(patch.To).HeldForMove() && deletionOf(in, patch.From) == nil {
				p.Next = Delete{Copy: patch.From}
			}
			return p
		}},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(10_000) {
				if err := (&history{world: newWorld(seed), decide: c.decide, steps: map[string]int{}}).play(); errors.Is(err, c.want) {
					t.Logf("seed %d: %v", seed, err)
					return
				}
			}
			t.Errorf("no history shows that %v", c.want)
		})
	}
}
