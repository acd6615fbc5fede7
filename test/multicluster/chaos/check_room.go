package chaos

import (
	"fmt"
	"slices"
	"time"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// holdMargin is for the hub to see the time, and for the jobs that it has offered room to just before.
const holdMargin = 5 * time.Second

// checkRoom verifies that a job that cannot start keeps no other from running, and that once a large
// job is overdue, no small one that comes later gets ahead of it.
func (c *checker) checkRoom(lives []*life) {
	find := func(wanted func(*life) bool) *life {
		if i := slices.IndexFunc(lives, wanted); i >= 0 {
			return lives[i]
		}
		return nil
	}
	large, blocked := find(func(l *life) bool { return l.uid == c.Large }), find(func(l *life) bool { return l.uid == c.Blocked })
	if large == nil || blocked == nil {
		return
	}
	c.counts[Crowds]++
	placed := func(job *life) *Event {
		return first(job, func(j *trainerv1.TrainJob) bool { return j.Status.Placement != nil && j.Status.Placement.CopyUID != "" })
	}
	if find(func(l *life) bool { return c.Small.Has(l.uid) && placed(l).Before(blocked.deletion()) }) == nil {
		c.report(KeptOff, fmt.Sprintf("no small job was placed until %s, which could not start, was deleted at %s", blocked, blocked.deletion()))
	}
	overdue := large.events[0].Latest.Add(reserveAfter + holdMargin)
	if late := find(func(l *life) bool {
		return c.Small.Has(l.uid) && l.events[0].Earliest.After(overdue) && placed(l).Before(placed(large))
	}); late != nil {
		c.report(Starved, fmt.Sprintf("%s came at %s and was placed at %s, but %s came at %s and was placed at %s", large, large.events[0], placed(large), late, late.events[0], placed(late)))
	}
}
