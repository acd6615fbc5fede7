package placement

import (
	"container/heap"
	"maps"
	"slices"
	"sync"
	"unique"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

// Scheduler hands out room, and wakes a waiting job when it has an offer or a new reason. It
// stores nothing: after a restart the jobs tell it again where they are. It is safe for concurrent use.
type Scheduler struct {
	wake func(client.ObjectKey)

	mu   sync.Mutex
	open bool
	// names are the registered clusters, sorted.
	names   []string
	ledgers map[string]*ledger
	placed  map[client.ObjectKey]*booking
	seekers map[client.ObjectKey]*seeker
	lines   map[string]*line
}

// Outcome is the answer to Seek. Both fields are empty until the scheduler opens.
type Outcome struct {
	// Cluster is where room is being kept for the job.
	Cluster string
	// Why explains the wait if there is no such cluster.
	Why string
}

// NewScheduler returns a scheduler that makes no offer until Open. Wake must not block.
func NewScheduler(wake func(client.ObjectKey)) *Scheduler {
	return &Scheduler{
		wake: wake, ledgers: map[string]*ledger{}, lines: map[string]*line{},
		placed: map[client.ObjectKey]*booking{}, seekers: map[client.ObjectKey]*seeker{},
	}
}

// Open starts making offers. Call it once every job that is already placed or waiting is known.
func (s *Scheduler) Open() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = true
	s.serveAll()
}

// SetCluster adds or replaces a cluster, or with nil removes it.
func (s *Scheduler) SetCluster(name string, c *Cluster) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ledger(name).setCluster(c)
	switch i, known := slices.BinarySearch(s.names, name); {
	case c != nil && !known:
		s.names = slices.Insert(s.names, i, name)
	case c == nil && known:
		s.names = slices.Delete(s.names, i, i+1)
	}
	s.serveAll()
}

// Seek asks for a cluster. Asking again with an equal request keeps the job's offer or its place.
func (s *Scheduler) Seek(job client.ObjectKey, rank Rank, r *Request) Outcome {
	class := unique.Make(classOf(r)).Value()
	s.mu.Lock()
	defer s.mu.Unlock()
	me := s.seekers[job]
	if me == nil || me.class != class || me.rank != rank || me.offer != nil && !s.stillAdmits(me.offer.cluster, r) {
		freed := s.withdraw(job)
		me = &seeker{job: job, rank: rank, class: class}
		s.seekers[job] = me
		l, known := s.lines[class]
		if !known {
			l = &line{class: class, request: r}
			s.lines[class] = l
		}
		heap.Push(l, me)
		// No line that was already there fits, unless room was just freed.
		if freed {
			s.serveAll()
		} else if !known {
			s.serve([]*line{l}, job)
		}
	}
	if me.offer != nil {
		return Outcome{Cluster: me.offer.cluster}
	}
	return Outcome{Why: s.lines[class].why}
}

// Book counts a job against the cluster that holds its copy, taking up any offer of that cluster.
func (s *Scheduler) Book(job client.ObjectKey, cluster string, copyUID types.UID, load Load) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := yardv1.ShortUID(copyUID)
	if b := s.placed[job]; b != nil && b.cluster == cluster && b.copyID == id && b.load == load {
		return
	}
	freed := s.unbook(job)
	if me := s.seekers[job]; me != nil && me.offer != nil && me.offer.cluster == cluster && me.offer.load == load {
		delete(s.seekers, job)
		s.placed[job] = me.offer
		s.ledger(cluster).identify(me.offer, id)
	} else {
		s.placed[job] = &booking{cluster: cluster, load: load, copyID: id}
		s.ledger(cluster).add(s.placed[job])
	}
	if freed {
		s.serveAll()
	}
}

// Unbook stops counting a job against its cluster.
func (s *Scheduler) Unbook(job client.ObjectKey) { s.release(job, s.unbook) }

// Withdraw takes a job out of its line, or gives its offer back.
func (s *Scheduler) Withdraw(job client.ObjectKey) { s.release(job, s.withdraw) }

func (s *Scheduler) release(job client.ObjectKey, release func(client.ObjectKey) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if release(job) {
		s.serveAll()
	}
}

func (s *Scheduler) unbook(job client.ObjectKey) (freed bool) {
	b := s.placed[job]
	delete(s.placed, job)
	return b != nil && s.ledger(b.cluster).remove(b)
}

func (s *Scheduler) withdraw(job client.ObjectKey) (freed bool) {
	me := s.seekers[job]
	if me == nil {
		return false
	}
	delete(s.seekers, job)
	if me.offer != nil {
		return s.ledger(me.offer.cluster).remove(me.offer)
	}
	s.leaveLine(s.lines[me.class], me.index)
	return false
}

func (s *Scheduler) leaveLine(l *line, index int) *seeker {
	left := heap.Remove(l, index).(*seeker)
	if l.Len() == 0 {
		delete(s.lines, l.class)
	}
	return left
}

func (s *Scheduler) stillAdmits(cluster string, r *Request) bool {
	c := s.ledger(cluster).cluster
	if c == nil {
		return false
	}
	answer, _ := c.admits(r)
	return answer == hasRoom
}

func (s *Scheduler) serveAll() {
	s.serve(slices.SortedFunc(maps.Values(s.lines), compareLines), client.ObjectKey{})
}

// serve makes offers in order of rank until no line's first job fits. Caller needs no waking.
func (s *Scheduler) serve(lines []*line, caller client.ObjectKey) {
	if !s.open || len(lines) == 0 {
		return
	}
	wake := func(job client.ObjectKey) {
		if job != caller {
			s.wake(job)
		}
	}
	views := make([]*View, len(s.names))
	for i, name := range s.names {
		views[i] = s.ledgers[name].view()
	}
	for len(lines) > 0 {
		l := lines[0]
		lines = lines[1:]
		chosen := Choose(views, l.request)
		if chosen == nil {
			if why := Explain(views, l.request); why != l.why {
				l.why = why
				for _, waiting := range l.waiting {
					wake(waiting.job)
				}
			}
			continue
		}
		first := s.leaveLine(l, 0)
		first.offer = &booking{cluster: chosen.name, load: l.request.Load}
		s.ledgers[chosen.name].add(first.offer)
		chosen.jobs++
		wake(first.job)
		if l.Len() > 0 {
			at, _ := slices.BinarySearchFunc(lines, l, compareLines)
			lines = slices.Insert(lines, at, l)
		}
	}
}

func (s *Scheduler) ledger(name string) *ledger {
	if s.ledgers[name] == nil {
		s.ledgers[name] = newLedger()
	}
	return s.ledgers[name]
}
