package dashboard

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
)

const (
	pageSize = 100
	// The list has the latest maxPast of the archive's jobs within pastPeriod, as of historyKept ago.
	maxPast, pastPeriod, historyKept = 2000, 30 * 24 * time.Hour, 10 * time.Second
)

var states = []string{api.ConditionRunning, api.ConditionPending, api.ConditionSuspended, api.ConditionFailed, api.ConditionComplete, logsv1.StateDeleted}

var orders = map[string]func(a, b *jobRow) int{
	"name": func(a, b *jobRow) int { return cmp.Compare(a.Name, b.Name) },
	"state": func(a, b *jobRow) int {
		return cmp.Compare(slices.Index(states, a.State.Type), slices.Index(states, b.State.Type))
	},
	"owner":    func(a, b *jobRow) int { return cmp.Compare(a.Owner, b.Owner) },
	"cluster":  func(a, b *jobRow) int { return cmp.Compare(a.Cluster, b.Cluster) },
	"gpus":     func(a, b *jobRow) int { return cmp.Compare(a.GPUs, b.GPUs) },
	"progress": func(a, b *jobRow) int { return cmp.Compare(a.Progress, b.Progress) },
	"age":      func(a, b *jobRow) int { return b.Created.Compare(a.Created) },
}

// sortRows takes a key of orders, perhaps after a minus, and returns the one that it used. No two rows tie, so none jumps about.
func sortRows(rows []*jobRow, by string) string {
	key, descending := strings.CutPrefix(by, "-")
	order := orders[key]
	if order == nil {
		return sortRows(rows, "age")
	}
	slices.SortFunc(rows, func(a, b *jobRow) int {
		if n := order(a, b); n != 0 && descending {
			return -n
		} else if n != 0 {
			return n
		}
		return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.ID, b.ID))
	})
	return by
}

type jobList struct {
	Rows []*jobRow
	// Counts are by state, of the jobs that pass the other filters. Any is their sum.
	Counts   map[string]int
	Any      int
	States   []string
	Clusters []string
	Sort     string
	// Total counts the jobs before any filter.
	Total, Matches, First, Last int
	Previous, Next              string
	Note                        string
}

func (s *Server) jobs(ctx context.Context, v *visit) (*jobList, error) {
	jobs, scopes, err := s.visible(ctx, v.Namespace)
	if err != nil {
		return nil, err
	}
	var rows []*jobRow
	for _, job := range jobs {
		rows = append(rows, rowOf(job))
	}
	note := ""
	if v.Query.Get("past") != "no" {
		rows, note = s.withPast(ctx, scopes, rows)
	}
	list := listOf(rows, v)
	list.Note = note
	return list, ctx.Err()
}

func (s *Server) withPast(ctx context.Context, scopes []string, rows []*jobRow) (_ []*jobRow, note string) {
	type identity struct {
		namespace, name string
		created         int64
	}
	present := sets.New[identity]()
	for _, row := range rows {
		present.Insert(identity{row.Namespace, row.Name, row.Created.Unix()})
	}
	for _, scope := range scopes {
		past, _ := s.history.get(scope, historyKept, func() (pastJobs, error) {
			history, err := s.hub.History(ctx, scope, logsv1.HistoryOptions{From: time.Now().Add(-pastPeriod), Limit: maxPast})
			return pastJobs{history, err}, ctx.Err()
		})
		switch {
		case past.err != nil:
			note = "Past jobs cannot be read: " + past.err.Error()
			continue
		case !past.Archived:
			continue
		case past.More:
			note = "Of the past jobs, only the latest are here. kubectl trainyard history searches them all."
		}
		for i := range past.Jobs {
			if job := &past.Jobs[i]; !present.Has(identity{job.Namespace, job.Name, job.Created.Unix()}) {
				rows = append(rows, pastRow(job))
			}
		}
	}
	return rows, note
}

// pastJobs holds an error too, so that a bucket that is down is not asked at each change.
type pastJobs struct {
	*logsv1.History
	err error
}

// listOf filters, sorts and pages rows as the address says.
func listOf(rows []*jobRow, v *visit) *jobList {
	list, clusters := &jobList{Counts: map[string]int{}, States: states, Total: len(rows)}, sets.New[string]()
	words, state, cluster := strings.Fields(strings.ToLower(v.Query.Get("q"))), v.Query.Get("state"), v.Query.Get("cluster")
	rows = slices.DeleteFunc(rows, func(row *jobRow) bool {
		if clusters.Insert(row.Cluster); cluster != "" && row.Cluster != cluster || !row.has(words) {
			return true
		}
		list.Counts[row.State.Type]++
		list.Any++
		return state != "" && !strings.EqualFold(state, row.State.Type)
	})
	list.Clusters, list.Sort, list.Matches = sets.List(clusters.Insert(cluster).Delete("")), sortRows(rows, v.Query.Get("sort")), len(rows)
	page, _ := strconv.Atoi(v.Query.Get("page"))
	page = max(min(page, (len(rows)+pageSize-1)/pageSize), 1)
	list.First, list.Last = (page-1)*pageSize+1, min(page*pageSize, len(rows))
	if list.Rows = rows[list.First-1 : list.Last]; page > 1 {
		list.Previous = v.With("page", strconv.Itoa(page-1))
	}
	if list.Last < len(rows) {
		list.Next = v.With("page", strconv.Itoa(page+1))
	}
	return list
}

func (r *jobRow) has(words []string) bool {
	if len(words) == 0 {
		return true
	}
	all := strings.ToLower(strings.Join([]string{r.Namespace + "/" + r.Name, r.Owner, r.Cluster, r.Sweep, r.State.Type, r.State.Reason}, " "))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(all, word) })
}
