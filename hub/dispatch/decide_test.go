package dispatch

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

var now = time.Unix(1_800_000_000, 0)

const token = api.HoldMovePrefix + "7"

// scene is a job that was placed an hour ago, and whose copy is starting on a healthy worker.
type scene struct {
	job *trainerv1.TrainJob
	observation
}

func newScene() *scene {
	hourAgo := lifecycle.Stamp(now.Add(-time.Hour))
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{UID: "job", ResourceVersion: "7"}}
	job.Status.StartTime, job.Status.Placement = hourAgo, &trainerv1.Placement{Cluster: "east", Attempt: 1, CopyUID: "copy", Time: hourAgo}
	s := &scene{job, observation{
		ready: true, reachable: true, copy: copyOf("hub", "job", "copy", 1), lastHeard: now, lastRenewal: now,
		lostAfter: 5 * time.Minute, startTimeout: 2 * time.Hour, fenceMargin: time.Minute,
	}}
	delete(s.copy.Annotations, api.AnnotationHold)
	s.copy.Status.Execution = &trainerv1.Execution{}
	return s
}

func copyOf(hub, job, uid types.UID, attempt int32) *trainerv1.TrainJob {
	jobCopy := jobsync.CopyOf(&trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{UID: job}}, jobsync.Target{Hub: hub, Attempt: attempt})
	jobCopy.UID = uid
	return jobCopy
}

func reschedulable(s *scene) {
	s.job.Status.Placement.FenceAfter, s.job.Status.Placement.GracePeriod = &metav1.Duration{Duration: 5 * time.Minute}, &metav1.Duration{Duration: 30 * time.Second}
}
func overdue(s *scene) {
	s.policy.Deadline = lifecycle.Limit{Duration: time.Minute, Source: lifecycle.FromJob}
}
func scheduled(s *scene) { s.copy.Status.Execution.Scheduled = true }
func draining(s *scene)  { s.draining = true }
func absent(s *scene)    { s.copy = nil }
func cutOff(s *scene)    { s.reachable, s.copy = false, nil }
func looked(s *scene)    { s.look = &look{} }
func underMove(s *scene) {
	s.draining, s.job.Status.Placement.Move = true, &trainerv1.Move{Token: token, Reason: api.MoveDrain}
}
func confirmed(s *scene) { s.job.Status.Placement.Move.Confirmed = true }

func echoes(token string) func(*scene) {
	return func(s *scene) {
		s.copy.Annotations[api.AnnotationHold], s.copy.Status.Execution.StoppedFor = token, token
	}
}

func silentFor(d time.Duration) func(*scene) {
	return func(s *scene) { s.ready, s.lastHeard, s.lastRenewal = false, now.Add(-d), now.Add(-d) }
}

func reports(state lifecycle.State) func(*scene) {
	return func(s *scene) { lifecycle.Enter(s.copy, state, now) }
}

func TestDecidePlaced(t *testing.T) {
	complete := lifecycle.State{Type: api.ConditionComplete, Reason: "Done"}
	jobSetDone := func(s *scene) { s.look = &look{result: complete} }
	missing := reports(lifecycle.Pending(api.ReasonMissingDependency, "missing x"))
	room := func(has bool) func(*scene) { return func(s *scene) { s.elsewhere = &has } }
	const fenced = 5*time.Minute + 30*time.Second + time.Minute

	type outcome struct {
		step   step
		reason string
		hold   string
		// move is "", "intended", "confirmed" or "departed".
		move string
	}
	type changes = []func(*scene)
	for name, c := range map[string]struct {
		changes changes
		want    outcome
	}{
		"a copy is released":           {nil, outcome{step: follow, reason: api.ReasonStarting}},
		"and held while suspended":     {changes{func(s *scene) { s.suspension = lifecycle.Suspended(api.ReasonSuspended, "") }}, outcome{follow, api.ReasonSuspended, api.HoldSuspend, ""}},
		"the deadline looks first":     {changes{overdue}, outcome{step: needLook}},
		"then fails the job":           {changes{overdue, looked}, outcome{reason: api.ReasonDeadlineExceeded}},
		"unless its JobSet has ended":  {changes{overdue, jobSetDone}, outcome{reason: "Done"}},
		"or its worker is only silent": {changes{overdue, cutOff, silentFor(4 * time.Minute)}, outcome{reason: api.ReasonWorkerUnreachable}},
		"and not yet lost":             {changes{overdue, cutOff, silentFor(5 * time.Minute)}, outcome{reason: api.ReasonDeadlineExceeded}},

		"a short silence changes nothing":      {changes{cutOff, silentFor(10 * time.Second)}, outcome{}},
		"no silence moves an ordinary job":     {changes{cutOff, silentFor(time.Hour)}, outcome{reason: api.ReasonWorkerUnreachable}},
		"the fence is waited out":              {changes{reschedulable, cutOff, silentFor(fenced - time.Second)}, outcome{reason: api.ReasonWorkerUnreachable}},
		"to its end":                           {changes{reschedulable, cutOff, silentFor(fenced)}, outcome{reason: api.ReasonWaitingForCluster, move: "departed"}},
		"from the last renewal that was tried": {changes{reschedulable, cutOff, silentFor(time.Hour), func(s *scene) { s.lastRenewal = now }}, outcome{reason: api.ReasonWorkerUnreachable}},
		"an API that answers is not timed out": {changes{reschedulable, silentFor(time.Hour), looked}, outcome{step: remove, reason: api.ReasonWaitingForCluster, move: "confirmed"}},
		"a fenced copy moves at once":          {changes{reschedulable, scheduled, func(s *scene) { s.copy.Status.Execution.Fenced = true }}, outcome{follow, api.ReasonRestarting, token, "intended"}},
		"a removed cluster fails the job":      {changes{cutOff, func(s *scene) { s.gone = true }}, outcome{reason: api.ReasonWorkerLost}},

		"absence is confirmed live":        {changes{absent}, outcome{step: needLook}},
		"and fails the job":                {changes{absent, looked}, outcome{reason: api.ReasonWorkerCopyDeleted}},
		"even if a move was only intended": {changes{underMove, absent, looked}, outcome{reason: api.ReasonWorkerCopyDeleted}},
		"but ends a confirmed move":        {changes{underMove, confirmed, absent, looked}, outcome{reason: api.ReasonWaitingForCluster, move: "departed"}},
		"once the old pods are gone":       {changes{reschedulable, underMove, confirmed, absent, func(s *scene) { s.look = &look{remains: true} }}, outcome{reason: api.ReasonRestarting, move: "confirmed"}},

		"drain holds a job that never started": {changes{draining}, outcome{follow, api.ReasonWaitingForCluster, token, "intended"}},
		"and leaves one that has":              {changes{draining, scheduled}, outcome{step: follow, reason: api.ReasonStarting}},
		"an old echo confirms nothing":         {changes{underMove, echoes(api.HoldMovePrefix + "6")}, outcome{follow, api.ReasonWaitingForCluster, token, "intended"}},
		"the echo confirms the move":           {changes{underMove, echoes(token)}, outcome{step: remove, reason: api.ReasonWaitingForCluster, move: "confirmed"}},
		"unless a pod was scheduled":           {changes{underMove, echoes(token), scheduled}, outcome{step: follow, reason: api.ReasonStarting}},
		"even after the confirmation":          {changes{underMove, confirmed, echoes(token), scheduled, looked}, outcome{step: follow, reason: api.ReasonStarting}},
		"a result beats a confirmed move":      {changes{reschedulable, underMove, confirmed, echoes(token), jobSetDone}, outcome{reason: "Done"}},

		"a missing dependency asks for room": {changes{missing}, outcome{step: needOffer}},
		"stays without it":                   {changes{missing, room(false)}, outcome{step: follow, reason: api.ReasonMissingDependency}},
		"and moves with it":                  {changes{missing, room(true)}, outcome{follow, api.ReasonMissingDependency, token, "intended"}},
		"startTimeout moves a job":           {changes{func(s *scene) { s.startTimeout = time.Minute }, room(true)}, outcome{follow, api.ReasonWaitingForCluster, token, "intended"}},
		"but not one that has run": {changes{func(s *scene) { s.startTimeout = time.Minute }, room(true), scheduled, reports(lifecycle.Pending(api.ReasonUnschedulable, ""))},
			outcome{step: follow, reason: api.ReasonUnschedulable}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene()
			for _, change := range c.changes {
				change(s)
			}
			p := decidePlaced(s.job, &s.observation, &lifecycle.Alarm{Now: now})
			got := outcome{step: p.step, reason: p.state.Reason, hold: p.hold}
			switch placed := s.job.Status.Placement; {
			case placed.Attempt == 2 && placed.CopyUID == "":
				got.move = "departed"
			case placed.Move != nil && placed.Move.Confirmed:
				got.move = "confirmed"
			case placed.Move != nil:
				got.move = "intended"
			}
			if got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestIsStray(t *testing.T) {
	job := func(change func(*trainerv1.TrainJob)) *trainerv1.TrainJob {
		job := newScene().job
		change(job)
		return job
	}
	ended := func(reason string) *trainerv1.TrainJob {
		return job(func(job *trainerv1.TrainJob) { lifecycle.Enter(job, lifecycle.Failed(reason, ""), now) })
	}
	placed, between, recorded := newScene().job, job(raiseAttempt), copyOf("hub", "job", "copy", 1)
	for name, c := range map[string]struct {
		job, copy    *trainerv1.TrainJob
		forced, want bool
	}{
		"another hub's copy, with no job":       {nil, copyOf("other", "job", "copy", 1), false, false},
		"a copy whose job is gone":              {nil, recorded, false, true},
		"a copy of an earlier job of this name": {placed, copyOf("hub", "earlier", "x", 1), false, true},
		"the recorded copy":                     {placed, recorded, true, false},
		"a second copy of the attempt":          {placed, copyOf("hub", "job", "x", 1), false, true},
		"a copy that may yet be recorded":       {between, copyOf("hub", "job", "x", 2), false, false},
		"a copy of an attempt that is over":     {between, recorded, false, true},
		"the copy of a job that ended itself":   {ended("FailedJobs"), recorded, false, false},
		"but on a cluster removed by force":     {ended("FailedJobs"), recorded, true, true},
		"the copy of a job past its deadline":   {ended(api.ReasonDeadlineExceeded), recorded, false, true},
	} {
		if got := isStray(c.job, c.copy, "hub", c.forced); got != c.want {
			t.Errorf("%s: stray is %t, want %t", name, got, c.want)
		}
	}
}
