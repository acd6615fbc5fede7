package placement

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// reservation is the line for whose first job room is held, and where.
type reservation struct {
	line    *line
	cluster string
}

// holder is what a job has been told of its hold.
type holder struct {
	job     types.NamespacedName
	cluster string
}

// pass is one round of offers. The scheduler is locked throughout.
type pass struct {
	*Scheduler
	views []*View
	// caller gets its answer without being woken.
	caller types.NamespacedName
	// keptOut is true once the hold has turned a job away.
	keptOut bool
}

func (s *Scheduler) newPass(caller types.NamespacedName) *pass {
	p := &pass{Scheduler: s, caller: caller, views: make([]*View, len(s.names))}
	for i, name := range s.names {
		p.views[i] = s.ledgers[name].view()
	}
	return p
}

// serveAll makes offers, one priority at a time, until no line's first job fits.
func (s *Scheduler) serveAll() {
	if s.reserved = (reservation{}); !s.open || len(s.lines) == 0 {
		s.holder = holder{}
		clear(s.served)
		return
	}
	p, lines := s.newPass(types.NamespacedName{}), slices.SortedFunc(maps.Values(s.lines), compareLines)
	stillWaiting := map[string]time.Time{}
	for _, l := range lines {
		if at, served := s.served[l.request.Namespace]; served {
			stillWaiting[l.request.Namespace] = at
		}
	}
	for s.served = stillWaiting; len(lines) > 0; {
		end := slices.IndexFunc(lines, func(l *line) bool { return l.priority != lines[0].priority })
		if end < 0 {
			end = len(lines)
		}
		level := p.serveSeniors(lines[:end], p.overdue)
		p.serveFairly(level)
		p.serveSeniors(level, func(*line) bool { return true })
		lines = lines[end:]
	}
	p.tellHolder()
}

// serveNew looks at one line whose first job has just come. No other line can fit.
func (s *Scheduler) serveNew(l *line, caller types.NamespacedName) {
	p, held := s.newPass(caller), s.reserved.line
	switch {
	case !s.open || p.offer(l):
	case s.policy.Reserve && (held == nil || s.compareSeniority(l, held) <= 0) && placeToHold(p.views, l.waiting[0], l.request) != nil:
		s.serveAll()
	case p.keptOut:
		p.tellHolder()
	}
}

// serveSeniors starts the most senior jobs that are due, and holds room for the first that does not
// fit. It passes over those that no wait would make room for, and returns the lines that are left.
func (p *pass) serveSeniors(lines []*line, due func(*line) bool) []*line {
	for served := true; served; {
		lines, served = slices.DeleteFunc(lines, func(l *line) bool { return len(l.waiting) == 0 }), false
		if !p.policy.Reserve || p.reserved.line != nil || !slices.ContainsFunc(lines, due) {
			break
		}
		slices.SortFunc(lines, p.compareSeniority)
		for _, l := range lines {
			var place *View
			if Choose(p.views, l.request) == nil {
				if place = placeToHold(p.views, l.waiting[0], l.request); place == nil {
					continue
				}
			}
			switch {
			case !due(l):
			case place != nil:
				p.reserved = reservation{l, place.name}
			default:
				served, p.served[l.request.Namespace] = p.offer(l), p.now
			}
			break
		}
	}
	return lines
}

// compareSeniority is by age, but a namespace that was just served for its age goes to the back.
// Otherwise each job of an old sweep would be overdue in turn, and keep everybody else out.
func (s *Scheduler) compareSeniority(a, b *line) int {
	since := func(l *line) time.Time { return later(l.waiting[0].rank.Created, s.served[l.request.Namespace]) }
	return cmp.Or(cmp.Compare(b.priority, a.priority), since(a).Compare(since(b)), compareLines(a, b))
}

func (s *Scheduler) overdue(l *line) bool {
	return s.now.Sub(later(l.waiting[0].rank.Created, l.waiting[0].since)) >= s.policy.ReserveAfter
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// serveFairly always serves the namespace that holds the fewest GPUs.
func (p *pass) serveFairly(lines []*line) {
	byNamespace := map[string][]*line{}
	for _, l := range slices.SortedFunc(slices.Values(lines), compareLines) {
		byNamespace[l.request.Namespace] = append(byNamespace[l.request.Namespace], l)
	}
	byShare := func(a, b []*line) int {
		return cmp.Or(cmp.Compare(p.gpus[a[0].request.Namespace], p.gpus[b[0].request.Namespace]), compareLines(a[0], b[0]))
	}
	for turns := slices.SortedFunc(maps.Values(byNamespace), byShare); len(turns) > 0; {
		l, own := turns[0][0], turns[0][1:]
		if turns = turns[1:]; p.offer(l) && len(l.waiting) > 0 {
			own = insertSorted(own, l, compareLines)
		}
		if len(own) > 0 {
			turns = insertSorted(turns, own, byShare)
		}
	}
}

// offer gives a line's first job a cluster, or else tells the line why not.
func (p *pass) offer(l *line) bool {
	views, held := p.views, (*View)(nil)
	if first := p.reserved.line; first != nil && first != l && (l.priority < first.priority || l.priority == first.priority && p.overdue(first)) {
		i, _ := slices.BinarySearch(p.names, p.reserved.cluster)
		views, held = slices.Clone(views), views[i].holding(first.waiting[0].job, first.request)
		views[i] = held
	}
	chosen := Choose(views, l.request)
	if chosen == nil {
		var whyFirst Answer
		if held != nil && held.hold.keepsOut(l.request) {
			whyFirst, p.keptOut = explain(views, l.request, nil), true
		}
		p.refuse(l, whyFirst)
		return false
	}
	first := l.waiting[0]
	p.leaveLine(l, 0)
	first.offer = &booking{cluster: chosen.name, load: l.request.Load}
	p.add(first.offer)
	// This brings the view's count of jobs up to date.
	p.ledgers[chosen.name].view()
	p.tell(first.job)
	return true
}

func (p *pass) refuse(l *line, whyFirst Answer) {
	kept := map[string]string{}
	for _, refusal := range l.why.Refusals {
		if ledger := p.ledgers[refusal.Cluster]; ledger.cluster != nil && ledger.cluster.down && p.now.Sub(ledger.lastUp) < briefOutage {
			kept[refusal.Cluster] = refusal.Message
		}
	}
	if len(kept) > 0 && whyFirst.Why == "" {
		whyFirst = explain(p.views, l.request, nil)
	}
	var changed []*waitingJob
	if whyFirst.Why != l.whyFirst.Why {
		l.whyFirst, changed = whyFirst, l.waiting[:min(len(l.waiting), told)]
	}
	if why := explain(p.views, l.request, kept); why.Why != l.why.Why {
		l.why, changed = why, l.waiting
	}
	for _, waiting := range changed {
		p.tell(waiting.job)
	}
}

// tellHolder shows a hold only while it keeps a job out, as most never do.
func (p *pass) tellHolder() {
	was := p.holder
	if p.holder = (holder{}); p.keptOut && p.reserved.line != nil {
		p.holder = holder{p.reserved.line.waiting[0].job, p.reserved.cluster}
	}
	for _, h := range []holder{was, p.holder} {
		if me := p.waiting[h.job]; was != p.holder && me != nil && me.offer == nil {
			p.tell(h.job)
		}
	}
}

func (p *pass) tell(job types.NamespacedName) {
	if job != p.caller {
		p.wake(job)
	}
}
