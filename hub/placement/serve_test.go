package placement

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
)

var start = time.Unix(1000, 0)

// holdingRig holds room after a minute, and its time is start.
func holdingRig(workers ...*worker) *rig {
	r := newRig(workers...)
	r.SetPolicy(Policy{Reserve: true, ReserveAfter: time.Minute})
	r.Advance(start)
	r.Open()
	return r
}

func createdAfter(d time.Duration) Rank { return Rank{Created: start.Add(d)} }

func inNamespace(namespace string) func(*Request) {
	return func(r *Request) { r.Namespace = namespace }
}

func openToAll(w *worker) { w.room.NewNamespaceLabels = map[string]string{} }

func TestRoomIsHeldForTheFirstInLine(t *testing.T) {
	large, small := requestOf(podsOf(2, 4)), requestOf(podsOf(1, 1))
	for name, c := range map[string]struct {
		first    *Request
		priority int32
		waited   time.Duration
		held     bool
	}{
		"not at first":                       {first: large, waited: 59 * time.Second},
		"once it has waited":                 {first: large, waited: time.Minute, held: true},
		"at once against a lower priority":   {first: large, priority: 1, held: true},
		"never against a higher one":         {first: large, priority: -1, waited: time.Hour},
		"never for a job that cannot fit":    {first: requestOf(podsOf(3, 4)), priority: 1, waited: time.Hour},
		"nor for one that has other nodes":   {first: requestOf(podsOf(2, 4)).with(func(r *Request) { r.NeedsRoom = true }), priority: 1},
		"nor on a cluster that it must shun": {first: requestOf(podsOf(2, 4)).with(func(r *Request) { r.Refusals = map[string]string{"a": "x"} }), priority: 1},
	} {
		t.Run(name, func(t *testing.T) {
			g, r, rank := NewWithT(t), holdingRig(workerOf("a", 4, 3)), Rank{c.priority, start}
			r.Ask(key("large"), rank, c.first)
			r.Advance(start.Add(c.waited))
			answer := r.Ask(key("small"), createdAfter(c.waited+1), small)
			if !c.held {
				g.Expect(answer.Cluster).To(Equal("a"))
				return
			}
			g.Expect(answer.Why).To(HaveSuffix("a: its free room is held for job large, which is ahead in line"))
			g.Expect(r.Ask(key("large"), rank, c.first).HeldOn).To(Equal("a"))
			r.woken = nil
			r.Withdraw(key("large"))
			r.expectWoken(t, "small")
		})
	}
}

func TestAHoldFollowsTheRoomAndNamesNoStranger(t *testing.T) {
	g, r := NewWithT(t), holdingRig(workerOf("a", 3, 0).with(openToAll), workerOf("b", 0, 0).with(openToAll))
	large, small := requestOf(podsOf(2, 4)).with(inNamespace("other")), requestOf(podsOf(1, 1))
	askLarge := func() Answer {
		return r.Ask(types.NamespacedName{Namespace: "other", Name: "secret"}, Rank{Priority: 1}, large)
	}
	askLarge()
	g.Expect(r.Ask(key("small"), Rank{}, small).Why).To(And(ContainSubstring("a: its free room is held for a job of another namespace"), Not(ContainSubstring("secret"))))
	g.Expect(askLarge().HeldOn).To(Equal("a"))

	r.SetCluster("b", workerOf("b", 4, 0).with(openToAll).cluster())
	g.Expect(r.Ask(key("small"), Rank{}, small).Cluster).To(Equal("a"))
	r.SetCluster("b", workerOf("b", 4, 4).with(openToAll).cluster())
	g.Expect(askLarge().Cluster).To(Equal("b"))
}

func TestOnlyAPackedPodMayRunBesideAHold(t *testing.T) {
	for packs, want := range map[bool]string{true: "a", false: ""} {
		r := holdingRig(workerOf("a", 4, 3, 1).with(func(w *worker) { w.room.PacksPods = packs }))
		r.Ask(key("large"), Rank{Priority: 1}, requestOf(podsOf(2, 4)))
		NewWithT(t).Expect(r.Ask(key("small"), Rank{}, requestOf(podsOf(1, 1))).Cluster).To(Equal(want))
	}
}

func TestASweepLetsAnotherTeamIn(t *testing.T) {
	for _, waited := range []time.Duration{time.Second, time.Hour} {
		g, r := NewWithT(t), holdingRig(workerOf("a", 2).with(openToAll))
		sweep, other := requestOf(podsOf(1, 1)), requestOf(podsOf(1, 1)).with(inNamespace("other"))
		for i := range 500 {
			r.Ask(key(fmt.Sprintf("sweep-%03d", i)), createdAfter(0), sweep)
		}
		r.Ask(types.NamespacedName{Namespace: "other", Name: "one"}, createdAfter(time.Second), other)
		r.Advance(start.Add(waited))
		r.Withdraw(key("sweep-000"))
		r.Withdraw(key("sweep-001"))
		g.Expect(r.woken).To(ConsistOf("one", "sweep-002"), "after %s", waited)
	}
}

func TestOrderIsThatOfOffers(t *testing.T) {
	r := newRig(workerOf("a", 4, 4).with(openToAll))
	var jobs []Waiter
	for i, namespace := range []string{"x", "x", "x", "y", "y", "z", "x"} {
		job := Waiter{Job: types.NamespacedName{Namespace: namespace, Name: fmt.Sprint(namespace, i)}, Rank: createdAfter(time.Duration(i)), GPUs: 1}
		if i == 6 {
			job.Rank.Priority = 1
		}
		r.Ask(job.Job, job.Rank, requestOf(podsOf(1, 1)).with(inNamespace(namespace)))
		jobs = append(jobs, job)
	}
	r.Open()
	want := []string{"x6", "y3", "z5", "x0", "y4", "x1", "x2"}
	r.expectWoken(t, want...)
	Order(jobs, nil)
	for i, job := range jobs {
		NewWithT(t).Expect(job.Job.Name).To(Equal(want[i]))
	}
}

func TestRoomIsWantedOnlyByAJobThatLacksNothingElse(t *testing.T) {
	g, r := NewWithT(t), holdingRig(workerOf("a", 0))
	r.Ask(key("vast"), Rank{}, requestOf(podsOf(9, 4)))
	g.Expect(r.Wanted("a")).To(BeFalse())
	r.Ask(key("small"), Rank{}, requestOf(podsOf(1, 1)))
	g.Expect([]bool{r.Wanted("a"), r.Wanted("b")}).To(Equal([]bool{true, false}))
}

func TestParsePolicy(t *testing.T) {
	g := NewWithT(t)
	g.Expect(ParsePolicy("", "")).To(Equal(Policy{Pack: true, Reserve: true, ReserveAfter: 4 * time.Hour}))
	g.Expect(ParsePolicy(" Spread", "1d ")).To(Equal(Policy{Reserve: true, ReserveAfter: 24 * time.Hour}))
	g.Expect(ParsePolicy("pack", "NEVER")).To(Equal(Policy{Pack: true}))
	g.Expect(ParsePolicy("tight", "")).Error().To(MatchError(ContainSubstring("pack or spread")))
	g.Expect(ParsePolicy("", "-1h")).Error().To(MatchError(ContainSubstring("such as 4h")))
}

func TestOnlyTheFirstInLineHearOfABriefOutage(t *testing.T) {
	g, up, one := NewWithT(t), workerOf("a", 0), requestOf(podsOf(1, 1))
	r, down := holdingRig(up), workerOf("a", 0).with(func(w *worker) { w.notReady = "Unreachable" })
	why := func(i int) string { return r.Seek(key(fmt.Sprint(i)), createdAfter(time.Duration(i)), one).Why }
	for i := range 3 * told {
		why(i)
	}
	change := func(after time.Duration, to *worker) (woken int) {
		r.woken = nil
		r.Advance(start.Add(after))
		r.SetCluster("a", to.cluster())
		return len(r.woken)
	}
	g.Expect(change(time.Hour, down)).To(Equal(told))
	g.Expect([]string{why(told - 1), why(told)}).To(HaveExactElements(ContainSubstring("not Ready"), ContainSubstring("free room")))
	g.Expect(change(time.Hour+time.Minute, up)).To(Equal(told))
	g.Expect(why(0)).To(ContainSubstring("free room"))

	change(2*time.Hour, down)
	g.Expect(change(2*time.Hour+briefOutage, down)).To(Equal(3 * told))
	g.Expect(why(told)).To(ContainSubstring("not Ready"))
}
