package placement

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Rank orders waiting jobs: by priority, then age, then name.
type Rank struct {
	Priority int32
	Created  time.Time
}

// waitingJob is a job that wants a cluster. It has either an offer or a place in a line.
type waitingJob struct {
	job   types.NamespacedName
	rank  Rank
	since time.Time
	class string
	offer *booking
}

func compareJobs(a, b *waitingJob) int {
	return cmp.Or(cmp.Compare(b.rank.Priority, a.rank.Priority), a.rank.Created.Compare(b.rank.Created),
		cmp.Compare(a.job.Namespace, b.job.Namespace), cmp.Compare(a.job.Name, b.job.Name))
}

// told is how many jobs of a line hear of a hold, or of an outage shorter than briefOutage. The rest
// lack room in any case, and telling them would rewrite every waiting job twice for each.
const (
	told        = 20
	briefOutage = 10 * time.Minute
)

// line holds, in order, the waiting jobs whose requests and priorities are equal. If the first does
// not fit, none does, so new room costs one decision for each line, however long.
type line struct {
	class    string
	request  *Request
	priority int32
	waiting  []*waitingJob
	// why is the answer to its jobs, and whyFirst, if set, that to the first of them.
	why, whyFirst Answer
}

func classOf(r *Request, priority int32) string {
	return fmt.Sprintf("%s|%s|%s|%s|%s|%s|%s|%s|%q|%t|%t|%t|%d", r.Demand.key, r.Namespace, r.Queue, r.NamespaceLabels, r.Selector,
		r.Preferences, r.Previous, r.Only, r.Refusals, r.Resumes, r.NeedsRoom, r.Pack, priority)
}

func (l *line) indexOf(job *waitingJob) int {
	i, _ := slices.BinarySearchFunc(l.waiting, job, compareJobs)
	return i
}

// compareLines orders lines by their first jobs.
func compareLines(a, b *line) int { return compareJobs(a.waiting[0], b.waiting[0]) }

func insertSorted[T any](sorted []T, item T, compare func(T, T) int) []T {
	at, _ := slices.BinarySearchFunc(sorted, item, compare)
	return slices.Insert(sorted, at, item)
}

// Waiter is a waiting job as Order sees it.
type Waiter struct {
	Job  types.NamespacedName
	Rank Rank
	GPUs int64
	// Holds is true if room is being held for it.
	Holds bool
}

// Order sorts jobs as a Scheduler would serve them if all fitted, given the GPUs that each namespace holds.
func Order(jobs []Waiter, gpus map[string]int64) {
	byRank := func(a, b Waiter) int {
		return compareJobs(&waitingJob{job: a.Job, rank: a.Rank}, &waitingJob{job: b.Job, rank: b.Rank})
	}
	slices.SortFunc(jobs, byRank)
	started, share := map[string]int64{}, map[types.NamespacedName]int64{}
	for _, job := range jobs {
		if share[job.Job] = gpus[job.Job.Namespace] + started[job.Job.Namespace]; job.Holds {
			share[job.Job] = -1
		}
		started[job.Job.Namespace] += job.GPUs
	}
	slices.SortStableFunc(jobs, func(a, b Waiter) int {
		return cmp.Or(cmp.Compare(b.Rank.Priority, a.Rank.Priority), cmp.Compare(share[a.Job], share[b.Job]))
	})
}
