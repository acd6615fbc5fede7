package chaos

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// Rule is one thing that the checker verifies.
type Rule string

// The rules, by the name of their violation.
const (
	TwoPlaces      Rule = "double run, at the same time"
	RanAgain       Rule = "double run, unasked"
	UnrecordedRun  Rule = "run of an unrecorded copy"
	ResultChanged  Rule = "result changed"
	WrongResult    Rule = "wrong result"
	NoResult       Rule = "no result"
	CollectedEarly Rule = "collected early"
	LeftBehind     Rule = "left behind"
	ForeignTouched Rule = "foreign object touched"
	Stalled        Rule = "stalled by a tenant"
	NotRestored    Rule = "not restored"
	KeptOff        Rule = "kept off idle GPUs"
	Starved        Rule = "starved by smaller jobs"
	NoOutput       Rule = "failure without its output"
	NotArchived    Rule = "not in the archive"
)

// Violation is a broken rule, with its evidence.
type Violation struct {
	Rule     Rule
	Evidence string
}

// String names the rule and gives the evidence.
func (v Violation) String() string { return string(v.Rule) + ": " + v.Evidence }

// Script is the little that the checker is told of what the user did.
type Script struct {
	// Planted are the objects that are not Trainyard's to change.
	Planted sets.Set[types.UID]
	// Deleted are the jobs that the user deleted, and Abandoned those of them that need no result.
	Deleted, Abandoned sets.Set[types.UID]
	// Witnesses are the jobs that were submitted once a hostile tenant had done its worst.
	Witnesses sets.Set[types.UID]
	// Lost are the jobs that the hub lost, and that a restore was to bring back.
	Lost sets.Set[types.UID]
	// Moved are the jobs that their users asked to move.
	Moved sets.Set[types.UID]
	// Removed is the worker that was removed by force, if any, and RemovedAt when that began.
	Removed   string
	RemovedAt time.Time
	// Large is a job that needs a whole cluster, and Small those that kept coming for that cluster.
	// Blocked is one that was placed there before any of them, and can never start.
	Large, Blocked types.UID
	Small          sets.Set[types.UID]
	// PodsLog is true if a pod that crashes writes an error, which simulated ones do only in a fleet with an archive.
	PodsLog bool
	// Unreadable says, for each deleted job that was looked for in the archive, what was missing, or "".
	Unreadable map[types.UID]string
}

type checker struct {
	Script
	violations []Violation
	counts     Counts
}

// Check judges a history that ends after every job was deleted, and counts what it has judged.
// Across clusters it reports only what is certain from the events' intervals.
func Check(history History, script Script) ([]Violation, Counts) {
	c := &checker{Script: script, counts: Counts{Writes: len(history)}}
	lives := livesOf(history, script.Lost)
	c.checkRoom(lives)
	for _, l := range lives {
		c.checkOwnership(l)
		if is[*trainerv1.TrainJob](l) {
			c.checkResultIsFinal(l)
		}
		if l.last().hubJob() != nil {
			c.counts[Jobs]++
			c.checkOneRun(l)
			c.checkResultIsTrue(l)
			c.checkCollection(l)
			c.checkRestore(l)
			c.checkWitness(l)
			c.checkReadable(l)
		}
	}
	return c.violations, c.counts
}

// goneWithItsWorker tells whether a copy was deleted for the forced removal of its cluster.
func (c *checker) goneWithItsWorker(jobCopy *life) bool {
	deleted := jobCopy.deletion()
	return deleted != nil && deleted.Cluster == c.Removed && deleted.Latest.After(c.RemovedAt)
}

func (c *checker) report(rule Rule, evidence string) {
	c.violations = append(c.violations, Violation{rule, evidence})
}

// span describes when a pod was on its node.
func span(pod *life) string {
	from, until := onNode(pod)
	return fmt.Sprintf("%s ran from %s until %s", pod, from, until)
}
