package placement

import (
	"slices"
	"sync"
	"time"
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

	policy Policy
	now    time.Time
	// gpus counts what each namespace has been booked or offered.
	gpus map[string]int64
	// served is when each waiting namespace last had a job started for its age.
	served   map[string]time.Time
	reserved reservation
	holder   holder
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
	// HeldOn is the cluster where other jobs are being kept out for this one.
	HeldOn string
}

// NewScheduler returns a scheduler that makes no offer until Open, and holds no room until SetPolicy.
// Wake must not block.
func NewScheduler(wake func(types.NamespacedName)) *Scheduler {
	return &Scheduler{
		wake: wake, ledgers: map[string]*ledger{}, lines: map[string]*line{}, gpus: map[string]int64{}, served: map[string]time.Time{},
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

// SetPolicy says when to hold room.
func (s *Scheduler) SetPolicy(policy Policy) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.policy = policy
	s.serveAll()
}

// Advance sets the time. That starts no job: it only decides who is overdue when room or a job comes.
func (s *Scheduler) Advance(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now = now
}

// Wanted tells whether a waiting job lacks only room on this cluster.
func (s *Scheduler) Wanted(cluster string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ledger := s.ledger(cluster); ledger.cluster != nil {
		for _, l := range s.lines {
			if answer := ledger.view().judge(l.request); answer == full || answer == quotaFull {
				return true
			}
		}
	}
	return false
}

// SetCluster adds or replaces a cluster, or with nil removes it.
func (s *Scheduler) SetCluster(name string, c *Cluster) { s.SetClusters(map[string]*Cluster{name: c}) }

// SetClusters does that for several, before it makes any offer.
func (s *Scheduler) SetClusters(all map[string]*Cluster) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, c := range all {
		l := s.ledger(name)
		if l.cluster != nil && !l.cluster.down {
			l.lastUp = s.now
		}
		l.setCluster(c)
		switch i, known := slices.BinarySearch(s.names, name); {
		case c != nil && !known:
			s.names = slices.Insert(s.names, i, name)
		case c == nil && known:
			s.names = slices.Delete(s.names, i, i+1)
		}
	}
	s.serveAll()
}

// Seek is Ask without the fields of a refusal.
func (s *Scheduler) Seek(job types.NamespacedName, rank Rank, r *Request) Outcome {
	return s.Ask(job, rank, r).Outcome
}

// Ask asks for a cluster. Asking again with an equal request keeps the job's offer or its place.
func (s *Scheduler) Ask(job types.NamespacedName, rank Rank, r *Request) Answer {
	class := unique.Make(classOf(r, rank.Priority)).Value()
	s.mu.Lock()
	defer s.mu.Unlock()
	me := s.waiting[job]
	if me == nil || me.class != class || me.rank != rank || me.offer != nil && !s.stillAdmits(me.offer.cluster, r) {
		freed := s.withdraw(job)
		me = &waitingJob{job: job, rank: rank, since: r.Since, class: class}
		s.waiting[job] = me
		l, known := s.lines[class]
		if !known {
			l = &line{class: class, request: r, priority: rank.Priority}
			s.lines[class] = l
		}
		if l.waiting = insertSorted(l.waiting, me, compareJobs); freed {
			s.serveAll()
		} else if l.waiting[0] == me {
			s.serveNew(l, job)
		}
	}
	if me.offer != nil {
		return Answer{Outcome: Outcome{Cluster: me.offer.cluster}}
	}
	l := s.lines[class]
	answer := l.why
	if l.whyFirst.Why != "" && l.indexOf(me) < told {
		answer = l.whyFirst
	}
	if s.holder.job == job {
		answer.HeldOn = s.holder.cluster
	}
	return answer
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
		s.add(s.placed[job])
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
	return b != nil && s.remove(b)
}

func (s *Scheduler) withdraw(job types.NamespacedName) (freed bool) {
	me := s.waiting[job]
	if me == nil {
		return false
	}
	delete(s.waiting, job)
	if me.offer != nil {
		return s.remove(me.offer)
	}
	l := s.lines[me.class]
	index := l.indexOf(me)
	freed = l == s.reserved.line && index == 0
	s.leaveLine(l, index)
	return freed
}

func (s *Scheduler) leaveLine(l *line, index int) {
	if l.waiting = slices.Delete(l.waiting, index, index+1); l == s.reserved.line && index == 0 {
		s.reserved = reservation{}
	}
	if len(l.waiting) == 0 {
		delete(s.lines, l.class)
	} else if l.whyFirst.Why != "" && index < told && len(l.waiting) >= told {
		s.wake(l.waiting[told-1].job)
	}
}

func (s *Scheduler) add(b *booking) {
	s.gpus[b.load.Namespace] += b.load.Demand.gpus
	s.ledger(b.cluster).add(b)
}

// remove tells whether that made room.
func (s *Scheduler) remove(b *booking) bool {
	if s.gpus[b.load.Namespace] -= b.load.Demand.gpus; s.gpus[b.load.Namespace] == 0 {
		delete(s.gpus, b.load.Namespace)
	}
	return s.ledger(b.cluster).remove(b)
}

func (s *Scheduler) stillAdmits(cluster string, r *Request) bool {
	c := s.ledger(cluster).cluster
	if c == nil {
		return false
	}
	answer, _ := c.admits(r)
	return answer == hasRoom
}

func (s *Scheduler) ledger(name string) *ledger {
	if s.ledgers[name] == nil {
		s.ledgers[name] = newLedger()
	}
	return s.ledgers[name]
}
