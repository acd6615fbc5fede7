package placement

import (
	"container/heap"
	"maps"
	"slices"
	"sync"
	"unique"

	"k8s.io/apimachinery/pkg/types"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

// Scheduler hands out room, and wakes a waiting job when it has an offer or a new reason. It
// stores nothing: after a restart the jobs tell it again where they are. It is safe for concurrent use.
type Scheduler struct {
	wake func(types.NamespacedName)

	mu   sync.Mutex
	open bool
	// names are the registered clusters, sorted.
	names   []string
	ledgers map[string]*ledger
	placed  map[types.NamespacedName]*booking
	waiting map[types.NamespacedName]*waitingJob
	lines   map[string]*line
}

// Outcome is the answer to Seek. Both fields are empty until the scheduler opens.
type Outcome struct {
	// Cluster is where room is being kept for the job.
	Cluster string
	// Why explains the wait if there is no such cluster.
	Why string
}

// Answer is an Outcome, with the parts of its Why as fields.
type Answer struct {
	Outcome
	Refusals []trainerv1.Refusal
	// Omitted counts the clusters whose refusals did not fit.
	Omitted int32
}

// NewScheduler returns a scheduler that makes no offer until Open. Wake must not block.
func NewScheduler(wake func(types.NamespacedName)) *Scheduler {
	return &Scheduler{
		wake: wake, ledgers: map[string]*ledger{}, lines: map[string]*line{},
		placed: map[types.NamespacedName]*booking{}, waiting: map[types.NamespacedName]*waitingJob{},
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

// Seek is Ask without the fields of a refusal.
func (s *Scheduler) Seek(job types.NamespacedName, rank Rank, r *Request) Outcome {
	return s.Ask(job, rank, r).Outcome
}

// Ask asks for a cluster. Asking again with an equal request keeps the job's offer or its place.
func (s *Scheduler) Ask(job types.NamespacedName, rank Rank, r *Request) Answer {
	class := unique.Make(classOf(r)).Value()
	s.mu.Lock()
	defer s.mu.Unlock()
	me := s.waiting[job]
	if me == nil || me.class != class || me.rank != rank || me.offer != nil && !s.stillAdmits(me.offer.cluster, r) {
		freed := s.withdraw(job)
		me = &waitingJob{job: job, rank: rank, class: class}
		s.waiting[job] = me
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
		return Answer{Outcome: Outcome{Cluster: me.offer.cluster}}
	}
	return s.lines[class].why
}

// WakeWaiting wakes every job that is in a line or has an offer, so that it asks again.
func (s *Scheduler) WakeWaiting() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for job := range s.waiting {
		s.wake(job)
	}
}

// Book counts a job against the cluster that holds its copy, taking up any offer of that cluster.
func (s *Scheduler) Book(job types.NamespacedName, cluster string, copyUID types.UID, load Load) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := yardv1.ShortUID(copyUID)
	if b := s.placed[job]; b != nil && b.cluster == cluster && b.copyID == id && b.load == load {
		return
	}
	freed := s.unbook(job)
	if me := s.waiting[job]; me != nil && me.offer != nil && me.offer.cluster == cluster && me.offer.load == load {
		delete(s.waiting, job)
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
func (s *Scheduler) Unbook(job types.NamespacedName) { s.release(job, s.unbook) }

// Withdraw takes a job out of its line, or gives its offer back.
func (s *Scheduler) Withdraw(job types.NamespacedName) { s.release(job, s.withdraw) }

func (s *Scheduler) release(job types.NamespacedName, release func(types.NamespacedName) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if release(job) {
		s.serveAll()
	}
}

func (s *Scheduler) unbook(job types.NamespacedName) (freed bool) {
	b := s.placed[job]
	delete(s.placed, job)
	return b != nil && s.ledger(b.cluster).remove(b)
}

func (s *Scheduler) withdraw(job types.NamespacedName) (freed bool) {
	me := s.waiting[job]
	if me == nil {
		return false
	}
	delete(s.waiting, job)
	if me.offer != nil {
		return s.ledger(me.offer.cluster).remove(me.offer)
	}
	s.leaveLine(s.lines[me.class], me.index)
	return false
}

func (s *Scheduler) leaveLine(l *line, index int) *waitingJob {
	left := heap.Remove(l, index).(*waitingJob)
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
	s.serve(slices.SortedFunc(maps.Values(s.lines), compareLines), types.NamespacedName{})
}

// serve makes offers in order of rank until no line's first job fits. Caller needs no waking.
func (s *Scheduler) serve(lines []*line, caller types.NamespacedName) {
	if !s.open || len(lines) == 0 {
		return
	}
	wake := func(job types.NamespacedName) {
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
			if why := explain(views, l.request); why.Why != l.why.Why {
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
