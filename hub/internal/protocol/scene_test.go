package protocol

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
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

// scene is an input, and the answers that its steps get.
type scene struct {
	Input
	jobSet JobSet
	// room lists the clusters that the scheduler would offer, best first.
	room []string
	// fail holds errors by step, as trace names them.
	fail map[string]error
	// taken is what Create finds under the job's name on east.
	taken *trainerv1.TrainJob
	// slow is how long each step takes.
	slow  time.Duration
	wrote bool
}

type change func(*scene)

// newScene has a job that was placed an hour ago, and whose copy is starting on east. Both
// workers are healthy, and neither has room.
func newScene(changes ...change) *scene {
	hourAgo := lifecycle.Stamp(now.Add(-time.Hour))
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{UID: "job", ResourceVersion: "7", CreationTimestamp: *hourAgo}}
	job.Status.StartTime = hourAgo
	job.Status.Placement = &trainerv1.Placement{Cluster: "east", ClusterID: "east-id", Attempt: 1, CopyUID: "copy", Time: hourAgo}
	s := &scene{fail: map[string]error{}, Input: Input{
		Now: now, Job: job, Copies: []Copy{copyOn("east", "copy", 1, "")},
		Info: JobInfo{Hub: "hub", FenceMargin: time.Minute, GracePeriod: 30 * time.Second, LastRenewal: now},
	}}
	for _, name := range []string{"east", "west"} {
		s.Workers = append(s.Workers, Worker{
			Name: name, ID: types.UID(name + "-id"), Reachable: true, LastHeard: now, LostAfter: 5 * time.Minute, StartTimeout: 2 * time.Hour,
		})
	}
	for _, change := range changes {
		change(s)
	}
	return s
}

func copyOn(cluster string, uid types.UID, attempt int32, hold string) Copy {
	c := jobsync.CopyOf(&trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{UID: "job"}}, jobsync.Target{Hub: "hub", Attempt: attempt})
	c.UID, c.ResourceVersion, c.Status.Execution = uid, "1", &trainerv1.Execution{}
	if c.Annotations[api.AnnotationHold] = hold; hold == "" {
		delete(c.Annotations, api.AnnotationHold)
	}
	return Copy{TrainJob: c, Cluster: cluster}
}

// nameOf names a step by its kind, and by what sets it apart in a trace.
func nameOf(p Plan) string {
	switch step := p.Next.(type) {
	case Record:
		switch placed := cmp.Or(p.Status.Placement, firstPlacement); {
		case lifecycle.Finished(&trainerv1.TrainJob{Status: p.Status}):
			return "Record(result)"
		case placed.CopyUID == "":
			return fmt.Sprintf("Record(attempt-%d)", placed.Attempt)
		case placed.Move == nil:
			return fmt.Sprintf("Record(%s)", placed.Cluster)
		case placed.Move.Confirmed:
			return "Record(confirmed)"
		}
		return "Record(intent)"
	case Create:
		return "Create(" + step.Cluster + ")"
	case Supply:
		if step.Runtime {
			return "Supply(runtime)"
		}
	case Patch:
		return "Patch(" + cmp.Or(jobsync.MarksOf(step.To).Hold, "release") + ")"
	case Delete:
		return "Delete(" + string(step.Copy.UID) + ")"
	}
	return reflect.TypeOf(p.Next).Name()
}

// run plays one reconcile, and returns its steps and its last plan.
func (s *scene) run(t *testing.T) (trace string, p Plan) {
	var steps []string
	for p = Decide(s.Input); p.Next != nil; p = Decide(s.Input) {
		if steps = append(steps, nameOf(p)); len(steps) > 30 {
			t.Fatalf("no end to %v", steps)
		}
		o := Outcome{At: s.Now.Add(s.slow), Err: s.fail[nameOf(p)], Wrote: s.wrote}
		switch step := p.Next.(type) {
		case Record:
			o.Object = s.jobWith(p.Status)
		case ReadLive:
			_, c := s.recorded()
			o.Object, o.JobSet = c.TrainJob, s.jobSet
		case Seek:
			o.Offer = Offer{Why: fmt.Sprint("no room; ", step.Refusals), Refusals: []trainerv1.Refusal{{Cluster: "east"}}}
			if i := slices.IndexFunc(s.room, func(name string) bool { return step.allows(name) }); i >= 0 {
				o.Offer = Offer{Cluster: s.room[i]}
			}
		case Create:
			if o.Object = copyOn(step.Cluster, "new", step.Attempt, api.HoldDispatch).TrainJob; s.taken != nil && step.Cluster == "east" {
				o.Object = s.taken
			}
		case Patch:
			o.Object = step.To
		}
		s.Input = s.After(p, o)
	}
	return strings.Join(steps, " "), p
}

func (s Seek) allows(cluster string) bool {
	return s.Refusals[cluster] == "" && cmp.Or(s.Only, cluster) == cluster
}

func stateOf(p Plan) lifecycle.State { return lifecycle.Current(&trainerv1.TrainJob{Status: p.Status}) }

// expectation is one row of a table: the steps of a reconcile, and the job's reason after it.
type expectation struct {
	changes       []change
	steps, reason string
	// says is a part of the job's message.
	says string
}

func given(changes ...change) []change { return changes }

func check(t *testing.T, table map[string]expectation, always ...change) {
	for name, c := range table {
		t.Run(name, func(t *testing.T) {
			steps, p := newScene(slices.Concat(always, c.changes)...).run(t)
			if state := stateOf(p); steps != c.steps || state.Reason != c.reason || !strings.Contains(state.Message, c.says) {
				t.Errorf("got %q, %v\nwant %q, %s, saying %q", steps, state, c.steps, c.reason, c.says)
			}
		})
	}
}

func unplaced(s *scene) { s.Job.Status.Placement, s.Copies = nil, nil }
func absent(s *scene)   { s.Copies = nil }
func cutOff(s *scene) {
	s.Workers[0].Reachable, s.Workers[0].NotReady, s.Copies = false, api.ReasonUnreachable, nil
}
func scheduled(s *scene) { s.Copies[0].Status.Execution.Scheduled = true }
func fenced(s *scene)    { s.Copies[0].Status.Execution.Fenced = true }
func deleting(s *scene)  { s.Copies[0].DeletionTimestamp = lifecycle.Stamp(now) }
func draining(s *scene)  { s.Workers[0].Draining, s.Workers[0].Closed = true, true }
func forced(s *scene)    { s.Workers[0].Forced, s.Workers[0].Closed = true, true }
func removed(s *scene)   { s.Workers, s.Copies = s.Workers[1:], nil }
func confirmed(s *scene) { s.Job.Status.Placement.Move.Confirmed = true }
func overdue(s *scene) {
	s.Info.Policy.Deadline = lifecycle.Limit{Duration: time.Minute, Source: lifecycle.FromJob}
}

func suspended(s *scene) {
	s.Job.Spec.Suspend, s.Info.Suspension = new(true), lifecycle.Suspended(api.ReasonSuspended, "stopped")
}

func reschedulable(s *scene) {
	s.Job.Status.Placement.FenceAfter, s.Job.Status.Placement.GracePeriod = &metav1.Duration{Duration: 5 * time.Minute}, &metav1.Duration{Duration: 30 * time.Second}
}

func underMove(s *scene) {
	draining(s)
	s.Job.Status.Placement.Move = &trainerv1.Move{Token: token, Reason: api.MoveDrain}
}

func held(hold string) change {
	return func(s *scene) { s.Copies[0].Annotations[api.AnnotationHold] = hold }
}

func echoes(token string) change {
	return func(s *scene) {
		s.Copies[0].Annotations[api.AnnotationHold], s.Copies[0].Status.Execution.StoppedFor = token, token
	}
}

func silentFor(d time.Duration) change {
	return func(s *scene) {
		s.Workers[0].NotReady = cmp.Or(s.Workers[0].NotReady, api.ReasonNoHeartbeat)
		s.Workers[0].LastHeard, s.Info.LastRenewal = now.Add(-d), now.Add(-d)
	}
}

func reports(state lifecycle.State) change {
	return func(s *scene) { lifecycle.Enter(s.Copies[0].TrainJob, state, now) }
}

func ended(reason string) change {
	return func(s *scene) { lifecycle.Enter(s.Job, lifecycle.Failed(reason, ""), now.Add(-time.Minute)) }
}

func roomOn(clusters ...string) change    { return func(s *scene) { s.room = clusters } }
func has(copies ...Copy) change           { return func(s *scene) { s.Copies = append(s.Copies, copies...) } }
func fails(step string, err error) change { return func(s *scene) { s.fail[step] = err } }
func jobSet(set JobSet) change            { return func(s *scene) { s.jobSet = set } }

func marked(c Copy, hub, job string) Copy {
	c.Labels[api.LabelHub], c.Annotations[api.AnnotationJobUID] = hub, job
	return c
}
