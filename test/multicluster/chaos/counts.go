package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Counter is a row of the table of totals.
type Counter string

// What a run does, and what the checker sees of it.
const (
	Seeds      Counter = "Check: seeds"
	Writes     Counter = "Check: writes judged"
	Kept       Counter = "Check: finished JobSets watched for early deletion"
	Foreign    Counter = "Check: planted objects"
	Witnesses  Counter = "Check: jobs that must end beside a hostile tenant"
	Crowds     Counter = "Check: large jobs behind a stream of small ones"
	Outputs    Counter = "Check: crashes whose output must be on the hub"
	Archived   Counter = "Check: deleted jobs read from the archive"
	Volumes    Counter = "Check: volumes watched for early deletion"
	Violations Counter = "Check: violations"

	Jobs        Counter = "Jobs: submitted"
	Suspensions Counter = "Jobs: suspended and resumed"
	Deletions   Counter = "Jobs: deleted during the faults"
	Recreations Counter = "Jobs: recreated under the same name"
	Restored    Counter = "Jobs: lost and restored"
	Expiries    Counter = "Jobs: collected by their TTL"
	Overdue     Counter = "Results: DeadlineExceeded"
	Runs        Counter = "Runs: all"
	Gangs       Counter = "Runs: of several pods"
	Admissions  Counter = "Runs: queued by Kueue"
	Reruns      Counter = "Runs: after a move"
	Fences      Counter = "Copies: fenced by their worker"
	Strays      Counter = "Copies: created but never recorded"

	StepKills     Counter = "Faults: hub killed between dispatch steps"
	LateWrites    Counter = "Faults: hub killed with a write in flight"
	HubKills      Counter = "Faults: hub killed at another time"
	WorkerKills   Counter = "Faults: worker controller killed"
	APIRestarts   Counter = "Faults: API server restarted"
	ShortCuts     Counter = "Faults: cut shorter than lostAfter"
	LongCuts      Counter = "Faults: cut longer than lostAfter"
	HostileWrites Counter = "Faults: hostile object stored"
	Restores      Counter = "Faults: hub's jobs lost and restored"
	Drains        Counter = "Faults: drain"
	Removals      Counter = "Faults: worker removed by force"
	LostReplies   Counter = "Faults: reply dropped"
	SlowRequests  Counter = "Faults: request delayed"
)

// Moves counts the moves with this reason.
func Moves(reason string) Counter { return Counter("Moves: " + reason) }

// Results counts the jobs that ended with this condition because their JobSet did.
func Results(condition string) Counter { return Counter("Results: " + condition) }

// Counts says how much a run has exercised.
type Counts map[Counter]int

// Add adds other to c.
func (c Counts) Add(other Counts) {
	for counter, n := range other {
		c[counter] += n
	}
}

// AtLeast returns an error that names each count below its minimum.
func (c Counts) AtLeast(minimums Counts) error {
	var short []string
	for _, counter := range slices.Sorted(maps.Keys(minimums)) {
		if c[counter] < minimums[counter] {
			short = append(short, fmt.Sprintf("%q is %d, not %d", counter, c[counter], minimums[counter]))
		}
	}
	if len(short) > 0 {
		return fmt.Errorf("the run exercised too little to prove anything: %s", strings.Join(short, "; "))
	}
	return nil
}

// Table returns the counts in Markdown.
func (c Counts) Table() string {
	table := "| What | Count |\n|---|--:|\n"
	for _, counter := range slices.Sorted(maps.Keys(c)) {
		table += fmt.Sprintf("| %s | %d |\n", counter, c[counter])
	}
	return table
}
