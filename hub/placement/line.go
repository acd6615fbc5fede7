package placement

import (
	"cmp"
	"container/heap"
	"fmt"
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
	class string
	offer *booking
	index int
}

func (s *waitingJob) before(other *waitingJob) bool {
	return cmp.Or(cmp.Compare(other.rank.Priority, s.rank.Priority), s.rank.Created.Compare(other.rank.Created),
		cmp.Compare(s.job.Namespace, other.job.Namespace), cmp.Compare(s.job.Name, other.job.Name)) < 0
}

// line holds the waiting jobs whose requests are equal. If the first does not fit, none does, so
// new room costs one decision for each line, however long.
type line struct {
	class   string
	request *Request
	why     Answer
	waiting []*waitingJob
}

func classOf(r *Request) string {
	return fmt.Sprintf("%s|%s|%s|%s|%s|%s|%q|%t", r.Demand.key, r.Namespace, r.Queue, r.NamespaceLabels, r.Selector, r.Previous, r.Refusals, r.NeedsRoom)
}

var _ heap.Interface = (*line)(nil)

func (l *line) Len() int           { return len(l.waiting) }
func (l *line) Less(i, j int) bool { return l.waiting[i].before(l.waiting[j]) }

func (l *line) Swap(i, j int) {
	l.waiting[i], l.waiting[j] = l.waiting[j], l.waiting[i]
	l.waiting[i].index, l.waiting[j].index = i, j
}

func (l *line) Push(item any) {
	s := item.(*waitingJob)
	s.index, l.waiting = len(l.waiting), append(l.waiting, s)
}

func (l *line) Pop() any {
	last := l.waiting[len(l.waiting)-1]
	l.waiting = l.waiting[:len(l.waiting)-1]
	return last
}

// compareLines orders lines by their first jobs.
func compareLines(a, b *line) int {
	if a.waiting[0].before(b.waiting[0]) {
		return -1
	}
	return 1
}
