package jobs

import (
	"errors"
	"testing"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/podfailure"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/yamltest"
	jobsync "github.com/trainyard-dev/trainyard/sync"
	"github.com/trainyard-dev/trainyard/worker/diagnosis"
)

var epoch = time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)

// fact makes one thing true of a job or of what is seen of it.
type fact func(*trainerv1.TrainJob, *observation)

func newJobSet() *jobset.JobSet {
	return &jobset.JobSet{ObjectMeta: metav1.ObjectMeta{UID: "set"}, Spec: jobset.JobSetSpec{ReplicatedJobs: []jobset.ReplicatedJob{{Name: "node"}}}}
}

func end(set *jobset.JobSet, result jobset.JobSetConditionType) {
	set.Status.Conditions = []metav1.Condition{{Type: string(result), Status: metav1.ConditionTrue, Reason: "ByJobSet"}}
}

func TestDecide(t *testing.T) {
	type job = trainerv1.TrainJob
	var (
		hasSet       fact = func(_ *job, s *observation) { s.JobSet = newJobSet() }
		setSuspended fact = func(_ *job, s *observation) { s.JobSet.Spec.Suspend = new(true) }
		setCompleted fact = func(_ *job, s *observation) { end(s.JobSet, jobset.JobSetCompleted) }
		setDeleted   fact = func(_ *job, s *observation) { s.JobSet.DeletionTimestamp = &metav1.Time{Time: epoch} }
		setOutdated  fact = func(_ *job, s *observation) {
			s.JobSet.Annotations = map[string]string{api.AnnotationPatchesDigest: "old"}
		}
		hadSet    fact = func(j *job, _ *observation) { j.Status.Execution.JobSetUID = "set" }
		scheduled fact = func(_ *job, s *observation) { s.Pods = []corev1.Pod{{Spec: corev1.PodSpec{NodeName: "n"}}} }
		suspended fact = func(j *job, _ *observation) { j.Spec.Suspend = new(true) }
		overdue   fact = func(_ *job, s *observation) {
			s.policy.Deadline = lifecycle.Limit{Duration: time.Minute, Source: lifecycle.FromJob}
		}
		noAPI      fact = func(_ *job, s *observation) { s.jobSetAPI = false }
		badRuntime fact = func(_ *job, s *observation) {
			s.runtimeErr = lifecycle.Blocked(lifecycle.Failed(api.ReasonRuntimeNotSupported, ""))
		}
		noSnapshot fact = func(_ *job, s *observation) { s.runtimeErr = errors.New("timeout") }
		held       fact = func(_ *job, s *observation) { s.marks.Hold = api.HoldSuspend }
		moving     fact = func(_ *job, s *observation) { s.marks.Hold = api.HoldMovePrefix + "1" }
		requested  fact = func(_ *job, s *observation) { s.marks.Hold = api.HoldRequestedMovePrefix + "1" }
		roomless   fact = func(_ *job, s *observation) { s.marks.Hold = api.HoldRoom }
		reschedule fact = func(_ *job, s *observation) { s.marks.FenceAfter = time.Minute }
		hubSilent  fact = func(_ *job, s *observation) { s.hubSilent = true }
		fenced     fact = func(j *job, _ *observation) { j.Status.Execution.Fenced = true }
		queued     fact = func(j *job, s *observation) {
			j.Spec.RuntimePatches = []upstream.RuntimePatch{{Manager: patches.KueueManager}}
			s.kueue = queueing.Admission{Installed: true, Workload: &kueue.Workload{}}
		}
	)
	const starting, stopped = "Pending/Starting", "Suspended/Suspended"
	for name, c := range map[string]struct {
		facts      []fact
		state      string
		step       step
		held, echo bool
		alarm      time.Duration
	}{
		"new":                          {state: starting, step: create},
		"new and suspended":            {facts: []fact{suspended}, state: stopped},
		"JobSet is not installed":      {facts: []fact{noAPI}, state: "Pending/MissingDependency"},
		"unknown runtime kind":         {facts: []fact{badRuntime, suspended}, state: "Failed/TrainingRuntimeNotSupported", alarm: lifecycle.LongestBackoff},
		"started":                      {facts: []fact{hasSet}, state: starting},
		"its snapshot is read again":   {facts: []fact{hasSet, noSnapshot}, state: starting, alarm: lifecycle.LongestBackoff},
		"suspending":                   {facts: []fact{hasSet, suspended}, state: stopped, step: suspend},
		"resuming":                     {facts: []fact{hasSet, setSuspended}, state: starting, step: resume},
		"patched behind the JobSet":    {facts: []fact{hasSet, setOutdated}, state: starting, step: suspend},
		"not admitted":                 {facts: []fact{hasSet, setSuspended, queued}, state: "Suspended/WaitingForQuota"},
		"overdue":                      {facts: []fact{hasSet, overdue}, state: "Failed/DeadlineExceeded"},
		"overdue before it started":    {facts: []fact{overdue}, state: "Failed/DeadlineExceeded"},
		"suspension stops the clock":   {facts: []fact{overdue, suspended}, state: stopped},
		"a result beats the rest":      {facts: []fact{hasSet, setCompleted, setDeleted, overdue, suspended, held}, state: "Complete/ByJobSet"},
		"its JobSet is gone":           {facts: []fact{hadSet}, state: "Failed/JobSetDeleted"},
		"its JobSet is going":          {facts: []fact{hasSet, setDeleted}, state: "Failed/JobSetDeleted"},
		"held":                         {facts: []fact{hasSet, held}, state: stopped, step: suspend, held: true},
		"moving before it started":     {facts: []fact{hasSet, moving}, state: stopped, step: suspend, held: true, echo: true},
		"started, so it may not move":  {facts: []fact{hasSet, scheduled, moving}, state: starting},
		"started, and may move":        {facts: []fact{hasSet, scheduled, moving, reschedule}, state: stopped, step: suspend, held: true, echo: true},
		"started, and asked to move":   {facts: []fact{hasSet, scheduled, requested}, state: stopped, step: suspend, held: true, echo: true},
		"held until it could start":    {facts: []fact{roomless}, state: stopped, step: check, held: true},
		"a fence is recorded first":    {facts: []fact{hasSet, reschedule, hubSilent}, state: stopped},
		"a recorded fence stops it":    {facts: []fact{hasSet, reschedule, fenced}, state: stopped, step: suspend, held: true},
		"a recorded fence never lifts": {facts: []fact{hasSet, setSuspended, reschedule, fenced}, state: stopped, held: true},
	} {
		t.Run(name, func(t *testing.T) {
			g, j, seen := NewWithT(t), &job{}, &observation{jobSetAPI: true}
			j.Status.StartTime, j.Status.Execution = lifecycle.Stamp(epoch), &trainerv1.Execution{}
			for _, fact := range c.facts {
				fact(j, seen)
			}
			now, before := epoch.Add(time.Hour), j.DeepCopy()
			p := decide(j, seen, now)
			g.Expect(j).To(Equal(before), "the decision changed its argument")
			g.Expect(p.state.Type + "/" + p.state.Reason).To(Equal(c.state))
			g.Expect(p).To(Equal(plan{status: p.status, wakeAt: p.wakeAt, state: p.state, jobSet: c.step, held: c.held, echo: c.echo}))
			g.Expect(max(p.wakeAt.Sub(now), 0)).To(Equal(c.alarm))
			g.Expect(p.status.Execution.Held).To(Equal(p.state.Message == jobsync.HeldMessage))
		})
	}
}

func TestAClockBehindTheAPIServersDoesNotPutOffAFence(t *testing.T) {
	g, job := NewWithT(t), &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(epoch.Add(time.Hour))}}
	g.Expect(lastContact(job, &coordinationv1.Lease{Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(epoch))}})).To(Equal(epoch))
	g.Expect(lastContact(job, &coordinationv1.Lease{})).To(Equal(job.CreationTimestamp.Time))
}

func TestANewCopyWaitsQuietlyOnlyWhileKueueSaysNothing(t *testing.T) {
	const (
		queued  = "labels: {trainyard.dev/hub: hub, kueue.x-k8s.io/queue-name: q}"
		classed = "labels: {trainyard.dev/hub: hub, kueue.x-k8s.io/queue-name: q, kueue.x-k8s.io/priority-class: c}"
		refused = `status: {conditions: [{type: QuotaReserved, status: "False", message: no quota}]}`
	)
	for name, c := range map[string]struct {
		metadata, workload string
		age                time.Duration
		held, quiet        bool
	}{
		"no Workload yet":          {metadata: queued, quiet: true},
		"no verdict yet":           {metadata: classed, workload: "{}", quiet: true},
		"refused":                  {metadata: queued, workload: refused},
		"a class may be missing":   {metadata: classed},
		"Kueue is slow, or down":   {metadata: queued, age: queueGrace},
		"held":                     {metadata: queued, held: true},
		"no hub to speak for it":   {metadata: "labels: {kueue.x-k8s.io/queue-name: q}"},
		"its Workload is inactive": {metadata: queued, workload: "spec: {active: false}"},
	} {
		t.Run(name, func(t *testing.T) {
			job := yamltest.Parse[trainerv1.TrainJob](t, "{metadata: {"+c.metadata+"}, spec: {suspend: true, runtimePatches: [{manager: "+patches.KueueManager+"}]}}")
			job.CreationTimestamp.Time = epoch
			seen, alarm := &observation{jobSetAPI: true, kueue: queueing.Admission{Installed: true}}, &lifecycle.Alarm{Now: epoch.Add(c.age)}
			if c.workload != "" {
				seen.kueue.Workload = yamltest.Parse[kueue.Workload](t, c.workload)
			}
			if c.held {
				seen.marks.Hold = api.HoldSuspend
			}
			g := NewWithT(t)
			g.Expect(saysNothingNew(job, seen, decide(job, seen, alarm.Now), alarm)).To(Equal(c.quiet))
			g.Expect(alarm.Next().Equal(epoch.Add(queueGrace))).To(Equal(c.quiet), "a quiet job must be looked at again")
		})
	}
}

func TestAFailureOutlivesItsPod(t *testing.T) {
	g, job := NewWithT(t), &trainerv1.TrainJob{}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p", Labels: map[string]string{jobset.JobSetUIDKey: "set"}}}
	pod.Spec.NodeName, pod.Status = "n", corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted", Message: "disk"}
	var w podHistory
	key := client.ObjectKey{Name: "job"}
	w.see(key, pod)
	g.Expect(w.recall(key, "an-earlier-set")).To(BeZero())

	facts := w.recall(key, "set")
	job.Status.Execution = nextExecution(job, &observation{Evidence: diagnosis.Evidence{JobSet: newJobSet()}, podFacts: facts, newFailure: podfailure.Cause(nil, facts.failuresWith(nil))})
	job.Status.Execution = nextExecution(job, &observation{Evidence: diagnosis.Evidence{JobSet: newJobSet()}})
	g.Expect(job.Status.Execution).To(And(HaveField("Scheduled", true), HaveField("LastFailure.Message", "pod p (rank 0, on node n) failed (Evicted): disk")))
}

func TestARepeatedErrorKeepsItsMessage(t *testing.T) {
	retrying := func(message string) lifecycle.State {
		return lifecycle.Pending(api.ReasonResourcesCreationFailed, message)
	}
	was := retrying("read tcp 10.0.0.1:50312: reset (request 9f3c1a)")
	g := NewWithT(t)
	g.Expect(keepRepeatedError(was, retrying("read tcp 10.0.0.1:41000: reset (request e07b)"))).To(Equal(was))
	for _, state := range []lifecycle.State{retrying("exceeded quota"), lifecycle.Failed(was.Reason, was.Message)} {
		g.Expect(keepRepeatedError(was, state)).To(Equal(state))
	}
}
