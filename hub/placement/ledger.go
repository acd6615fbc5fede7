package placement

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// ledger is one cluster and the jobs that the hub has sent or promised to it.
type ledger struct {
	// cluster is nil for a name that jobs are placed on but that is not registered.
	cluster *Cluster
	jobs    int
	byCopy  map[string]*booking
	// inFlight counts, by load, the bookings that the report does not show.
	inFlight map[Load]int64
	// cached is nil after a change that cannot be applied by subtracting.
	cached *View
	// lastUp is the last time at which the cluster is known to have been Ready.
	lastUp time.Time
}

// booking is one job's claim on a cluster.
type booking struct {
	cluster string
	load    Load
	// copyID is empty until the job has a copy.
	copyID   string
	inFlight bool
}

func newLedger() *ledger {
	return &ledger{byCopy: map[string]*booking{}, inFlight: map[Load]int64{}}
}

func (l *ledger) view() *View {
	if l.cached == nil {
		l.cached = NewView(l.cluster)
		// Large pods first, in an order that does not depend on the map's.
		for _, load := range slices.SortedFunc(maps.Keys(l.inFlight), func(a, b Load) int {
			return cmp.Or(cmp.Compare(largestPod(b.Demand), largestPod(a.Demand)), cmp.Compare(a.Demand.key, b.Demand.key),
				cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Queue, b.Queue))
		}) {
			l.cached.Take(load, l.inFlight[load])
		}
	}
	l.cached.jobs = l.jobs
	return l.cached
}

func largestPod(d *Demand) int64 {
	if len(d.sets) == 0 {
		return 0
	}
	return d.sets[0].amount(d.scarce)
}

func (l *ledger) add(b *booking) {
	l.jobs++
	l.setInFlight(b, true)
	l.identify(b, b.copyID)
}

func (l *ledger) identify(b *booking, copyID string) {
	if b.copyID = copyID; copyID != "" {
		l.byCopy[copyID] = b
		l.setInFlight(b, l.cluster == nil || !l.cluster.counted.Has(copyID))
	}
}

// remove tells whether that made room.
func (l *ledger) remove(b *booking) bool {
	freed := b.inFlight
	l.jobs--
	l.setInFlight(b, false)
	delete(l.byCopy, b.copyID)
	return freed
}

func (l *ledger) setInFlight(b *booking, inFlight bool) {
	switch {
	case b.inFlight == inFlight:
	case inFlight:
		l.inFlight[b.load]++
		if l.cached != nil {
			l.cached.Take(b.load, 1)
		}
	default:
		if l.inFlight[b.load]--; l.inFlight[b.load] == 0 {
			delete(l.inFlight, b.load)
		}
		l.cached = nil
	}
	b.inFlight = inFlight
}

// setCluster looks only at the jobs that either report counts, not at all that are booked.
func (l *ledger) setCluster(c *Cluster) {
	old := l.cluster
	l.cluster, l.cached = c, nil
	for _, report := range []*Cluster{old, c} {
		if report == nil {
			continue
		}
		for id := range report.counted {
			if b := l.byCopy[id]; b != nil {
				l.identify(b, id)
			}
		}
	}
}
