// Package placement chooses a job's cluster. Choose is a pure function of the workers' reports;
// Scheduler keeps the jobs that are on their way or waiting, and calls it.
package placement

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
)

// Request is everything about a job that decides where it may go.
type Request struct {
	Load
	NamespaceLabels labels.Set
	Selector        labels.Selector
	// Preferences order the clusters that Selector allows, best first.
	Preferences []labels.Selector
	// Pack sends a job with GPUs to the tightest cluster, not the roomiest.
	Pack bool
	// Previous is the cluster that the job was last on, which may still have its data.
	Previous string
	// Resumes is true if the job is still there, so that a cordon or a selector does not keep it out.
	Resumes bool
	// Only, if set, is the one cluster to consider.
	Only string
	// Refusals are clusters to avoid, with the reason for each.
	Refusals map[string]string
	// NeedsRoom rules out waiting in a cluster's queue, which is no gain for a job that has a
	// cluster already. No room is held for such a job.
	NeedsRoom bool
	// Since is when the job began to wait, if that was after its creation. It may differ between equal requests.
	Since time.Time
}

// Choose returns the best of the clusters, which are sorted by name, or nil if none will do.
func Choose(clusters []*View, r *Request) *View {
	var best candidate
	for _, v := range clusters {
		c := candidate{View: v, verdict: v.judge(r)}
		if !c.verdict.accepts() {
			continue
		}
		if c.rank = v.rankFor(r, c.verdict); best.View == nil || slices.Compare(c.rank[:], best.rank[:]) < 0 {
			best = c
		}
	}
	return best.View
}

type candidate struct {
	*View
	verdict verdict
	rank    [7]int64
}

// rankFor lists what decides between clusters, foremost first. Less is better.
func (v *View) rankFor(r *Request, answer verdict) [7]int64 {
	preferred := slices.IndexFunc(r.Preferences, func(s labels.Selector) bool { return s.Matches(v.labels) })
	if preferred < 0 {
		preferred = len(r.Preferences)
	}
	d := v.admitted(r.Load)
	room, jobs := -v.room(r, d), int64(v.jobs)
	if d.gpus > 0 && answer == hasRoom {
		// Free GPUs say all that there is to say of such a cluster's load.
		if jobs = 0; r.Pack {
			room = v.free[d.scarce]
		}
	}
	return [...]int64{int64(answer), oneIf(v.name != r.Previous), oneIf(v.rejecting), int64(preferred), -int64(v.preference), room, jobs}
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

// room returns how much of the job's scarcest resource the cluster has left.
func (v *View) room(r *Request, d *Demand) int64 {
	room := v.free[d.scarce]
	if ceiling, limited := v.ceiling[d.scarce]; limited {
		room += ceiling - v.capacity[d.scarce]
	}
	if _, queue := v.queueOf(r.Namespace, r.Queue); queue != nil {
		if quota, limited := v.quota[queue.ClusterQueue][d.scarce]; limited {
			room = min(room, quota)
		}
	}
	return room
}
