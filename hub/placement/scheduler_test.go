package placement

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

type rig struct {
	*Scheduler
	woken []string
}

func newRig(workers ...*worker) *rig {
	r := &rig{}
	r.Scheduler = NewScheduler(func(job client.ObjectKey) { r.woken = append(r.woken, job.Name) })
	for _, w := range workers {
		r.SetCluster(w.object.Name, w.cluster())
	}
	return r
}

func key(name string) client.ObjectKey { return client.ObjectKey{Namespace: "team", Name: name} }

func (r *rig) expectWoken(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(r.woken, want) {
		t.Fatalf("woke %v, want %v", r.woken, want)
	}
	r.woken = nil
}

func TestNothingIsOfferedBeforeOpeningAndThenByPriorityAndAge(t *testing.T) {
	r, one := newRig(workerOf("a", 2)), requestOf(podsOf(1, 1))
	ranks := map[string]Rank{"young": {0, time.Unix(2, 0)}, "old": {0, time.Unix(1, 0)}, "urgent": {1, time.Unix(3, 0)}}
	for name, rank := range ranks {
		if outcome := r.Seek(key(name), rank, one); outcome != (Outcome{}) {
			t.Fatalf("before opening, %s got %v", name, outcome)
		}
	}
	r.Open()
	r.expectWoken(t, "urgent", "old", "young")
	for name, want := range map[string]string{"urgent": "a", "old": "a", "young": ""} {
		if outcome := r.Seek(key(name), ranks[name], one); outcome.Cluster != want || (outcome.Why == "") == (want == "") {
			t.Errorf("%s got %+v, want cluster %q", name, outcome, want)
		}
	}
}

func TestFreedRoomWakesOnlyTheJobThatGetsIt(t *testing.T) {
	r, one := newRig(workerOf("a", 0)), requestOf(podsOf(1, 1))
	r.Open()
	r.Seek(key("large"), Rank{Priority: 9}, requestOf(podsOf(1, 4)))
	for i := range 1000 {
		r.Seek(key(fmt.Sprintf("job-%04d", i)), Rank{}, one)
	}
	r.SetCluster("a", workerOf("a", 1).cluster())
	r.expectWoken(t, "job-0000")
	r.Withdraw(key("job-0000"))
	r.expectWoken(t, "job-0001")
}

func TestAJobIsCountedOnceAsItReachesTheReport(t *testing.T) {
	r, two := newRig(workerOf("a", 4)), requestOf(podsOf(1, 2))
	r.Open()
	r.Seek(key("first"), Rank{}, two)
	r.Book(key("first"), "a", "uid", two.Load)
	r.SetCluster("a", workerOf("a", 2).with(func(w *worker) { w.room.Counted = []string{"uid"} }).cluster())
	if r.Seek(key("second"), Rank{}, two).Cluster != "a" || r.Seek(key("third"), Rank{}, two).Cluster != "" {
		t.Fatal("want room for exactly one more job")
	}
	// Its pods are gone for a restart, and will need their room again.
	r.SetCluster("a", workerOf("a", 4).cluster())
	r.expectWoken(t)
	r.Unbook(key("first"))
	r.expectWoken(t, "third")
}

func TestAnOfferIsTakenBackWhenItsClusterCloses(t *testing.T) {
	r, one := newRig(workerOf("a", 4), workerOf("b", 1)), requestOf(podsOf(1, 1))
	r.Open()
	first := r.Seek(key("job"), Rank{}, one).Cluster
	r.SetCluster("a", workerOf("a", 4).with(func(w *worker) { w.notReady = "Unreachable" }).cluster())
	if second := r.Seek(key("job"), Rank{}, one).Cluster; first != "a" || second != "b" {
		t.Errorf("offered %q and then %q, want a and then b", first, second)
	}
}

func TestRefusalsAreFieldsToo(t *testing.T) {
	g, r := NewWithT(t), newRig(workerOf("a", 4))
	for i := range 200 {
		name := fmt.Sprintf("b%03d", i)
		r.SetCluster(name, workerOf(name).cluster())
	}
	r.Open()
	// A refusal counts even without words.
	answer := r.Ask(key("job"), Rank{}, requestOf(podsOf(1, 1)).with(func(r *Request) { r.Refusals = map[string]string{"a": ""} }))
	g.Expect(answer.Refusals[:2]).To(Equal([]trainerv1.Refusal{{Cluster: "a"}, {Cluster: "b000", Message: "has no schedulable node"}}))
	g.Expect(len(answer.Refusals) + int(answer.Omitted)).To(Equal(201))
	g.Expect(answer.Why).To(HaveSuffix("; and %d other clusters", answer.Omitted))

	r.WakeWaiting()
	r.expectWoken(t, "job")
}

func TestRandomTrafficNeitherOverbooksNorLeavesRoomIdle(t *testing.T) {
	for seed := range uint64(50) {
		random, r := rand.New(rand.NewPCG(seed, 0)), newRig(workerOf("a", 4, 4), workerOf("b", 4))
		r.Open()
		size, placed := map[string]int64{}, map[string]string{}
		for step := range 200 {
			name := fmt.Sprint("job-", random.IntN(20))
			if size[name] == 0 {
				size[name] = 1 + random.Int64N(3)
			} else {
				r.Withdraw(key(name))
				r.Unbook(key(name))
				delete(size, name)
				delete(placed, name)
			}
			free, smallestWaiting := map[string]int64{"a": 8, "b": 4}, int64(99)
			for _, job := range slices.Sorted(maps.Keys(size)) {
				request := requestOf(podsOf(size[job], 1))
				if placed[job] == "" {
					placed[job] = r.Seek(key(job), Rank{}, request).Cluster
				}
				if placed[job] == "" {
					smallestWaiting = min(smallestWaiting, size[job])
					continue
				}
				r.Book(key(job), placed[job], types.UID(job), request.Load)
				free[placed[job]] -= size[job]
			}
			if min(free["a"], free["b"]) < 0 || max(free["a"], free["b"]) >= smallestWaiting {
				t.Fatalf("seed %d, step %d: %v free while a job of %d waits", seed, step, free, smallestWaiting)
			}
		}
	}
}
