package chaos

import (
	"slices"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	jobsetconstants "sigs.k8s.io/jobset/pkg/constants"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// stage writes the history of one job, an event a second.
type stage struct {
	history History
	script  Script
	now     time.Time
	// blur is how much earlier than it was seen each event may have happened.
	blur time.Duration
	job  *trainerv1.TrainJob
}

// attempt is what a job has on one worker.
type attempt struct {
	*stage
	worker  string
	jobCopy *trainerv1.TrainJob
	set     *jobset.JobSet
	child   *batchv1.Job
	pod     *corev1.Pod
}

func newStage() *stage {
	return &stage{
		now: time.Unix(1e9, 0), job: &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Name: "job", UID: "job"}},
		script: Script{Planted: sets.New[types.UID](), Deleted: sets.New[types.UID]("job"), Abandoned: sets.New[types.UID]()},
	}
}

func (s *stage) write(cluster string, object client.Object) {
	s.now = s.now.Add(time.Second)
	s.history = append(s.history, &Event{
		Cluster: cluster, Revision: int64(len(s.history)), Earliest: s.now.Add(-s.blur), Latest: s.now, Object: object.DeepCopyObject().(client.Object),
	})
}

func (s *stage) remove(cluster string, objects ...client.Object) {
	for _, object := range objects {
		s.write(cluster, object)
		s.history[len(s.history)-1].Gone = true
	}
}

func (s *stage) reschedule() { s.job.Annotations = map[string]string{api.AnnotationReschedule: "true"} }

func (s *stage) end(condition, reason string) {
	s.job.Status.Conditions = []metav1.Condition{{Type: condition, Status: metav1.ConditionTrue, Reason: reason, LastTransitionTime: metav1.NewTime(s.now)}}
	s.write(fleet.HubName, s.job)
}

func (s *stage) copyTo(worker string) *attempt {
	s.write(fleet.HubName, s.job)
	owned := func(kind string, owner metav1.Object) metav1.ObjectMeta {
		return metav1.ObjectMeta{UID: types.UID(worker + kind), OwnerReferences: []metav1.OwnerReference{{UID: owner.GetUID(), Controller: new(true)}}}
	}
	a := &attempt{stage: s, worker: worker}
	a.jobCopy = &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{UID: types.UID(worker), Annotations: map[string]string{api.AnnotationJobUID: string(s.job.UID)}}}
	a.set = &jobset.JobSet{ObjectMeta: owned("set", a.jobCopy)}
	a.child = &batchv1.Job{ObjectMeta: owned("job", a.set)}
	a.pod = &corev1.Pod{ObjectMeta: owned("pod", a.child), Spec: corev1.PodSpec{NodeName: "node"}}
	s.write(worker, a.jobCopy)
	return a
}

func (a *attempt) record() *attempt {
	a.job.Status.Placement = &trainerv1.Placement{CopyUID: a.jobCopy.UID}
	a.write(fleet.HubName, a.job)
	return a
}

func (a *attempt) start() *attempt {
	for _, object := range []client.Object{a.set, a.child, a.pod} {
		a.write(a.worker, object)
	}
	return a
}

func (a *attempt) succeed() *attempt {
	a.pod.Status.Phase = corev1.PodSucceeded
	a.set.Status.Conditions = []metav1.Condition{{Type: string(jobset.JobSetCompleted), Status: metav1.ConditionTrue}}
	a.write(a.worker, a.pod)
	a.write(a.worker, a.set)
	return a
}

func (a *attempt) depart(reason string) *attempt {
	a.job.Status.Placement = &trainerv1.Placement{Departures: []trainerv1.Departure{{Reason: reason}}}
	a.write(fleet.HubName, a.job)
	return a
}

func (a *attempt) clear() { a.remove(a.worker, a.pod, a.child, a.set, a.jobCopy) }

// conclude ends the job as it should end.
func (a *attempt) conclude() {
	a.succeed().end(api.ConditionComplete, "Done")
	a.remove(fleet.HubName, a.job)
	a.clear()
}

// crash ends the job as a failure of its pod, with this output on the hub.
func (a *attempt) crash(output string) {
	a.script.PodsLog = true
	a.pod.Status.Phase, a.job.Status.LastFailure = corev1.PodFailed, &trainerv1.PodFailure{Output: output}
	a.set.Status.Conditions = []metav1.Condition{{Type: string(jobset.JobSetFailed), Status: metav1.ConditionTrue}}
	a.write(a.worker, a.pod)
	a.write(a.worker, a.set)
	a.end(api.ConditionFailed, jobsetconstants.FailJobSetActionReason)
	a.remove(fleet.HubName, a.job)
	a.clear()
}

// crowd plays words: +job is submitted, job is placed, -job is deleted, and a dot is a minute.
func (s *stage) crowd(words string) {
	s.script.Blocked, s.script.Large, s.script.Small = "blocked", "large", sets.New[types.UID]("early", "late")
	for word := range strings.FieldsSeq(words + " -blocked -early -large -late") {
		job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{UID: types.UID(strings.TrimLeft(word, "+-"))}}
		s.script.Deleted.Insert(job.UID)
		switch s.script.Abandoned.Insert(job.UID); word[0] {
		case '.':
			s.now = s.now.Add(time.Minute)
		case '-':
			s.remove(fleet.HubName, job)
		case '+':
			s.write(fleet.HubName, job)
		default:
			job.Status.Placement = &trainerv1.Placement{CopyUID: "copy"}
			s.write(fleet.HubName, job)
		}
	}
}

func (s *stage) runOn(worker string) *attempt { return s.copyTo(worker).record().start() }

// restore loses the job, and creates it again with a new UID and then its status.
func (s *stage) restore() {
	s.script.Lost, s.script.Deleted = sets.New(s.job.UID), sets.New[types.UID]("restored")
	s.remove(fleet.HubName, s.job)
	s.job.Status.AdoptedUID, s.job.UID, s.job.Labels = s.job.UID, "restored", map[string]string{api.LabelRestore: "r"}
	s.write(fleet.HubName, &trainerv1.TrainJob{ObjectMeta: s.job.ObjectMeta})
	s.write(fleet.HubName, s.job)
}

func (s *stage) plant() *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{UID: "secret"}}
	s.script.Planted.Insert(secret.UID)
	s.write("east", secret)
	return secret
}

func TestCheck(t *testing.T) {
	overlapBriefly := func(s *stage) {
		s.reschedule()
		east := s.runOn("east").depart(api.MoveWorkerLost)
		west := s.runOn("west")
		east.clear()
		west.conclude()
	}
	endsWhileLeaving := func(reason string) func(*stage) {
		return func(s *stage) {
			s.reschedule()
			east := s.runOn("east")
			s.job.Status.Placement.Move = &trainerv1.Move{Reason: reason, Confirmed: true}
			s.write(fleet.HubName, s.job)
			east.succeed()
			s.end(api.ConditionComplete, "AllJobsCompleted")
			east.clear()
			s.remove(fleet.HubName, s.job)
		}
	}
	for _, test := range []struct {
		name string
		play func(*stage)
		want []Rule
	}{
		{"one run", func(s *stage) { s.runOn("east").conclude() }, nil},
		{"a stray copy that never runs", func(s *stage) {
			stray := s.copyTo("west")
			s.runOn("east").conclude()
			s.remove("west", stray.jobCopy)
		}, nil},
		{"a move with reschedule", func(s *stage) {
			s.reschedule()
			s.runOn("east").depart(api.MoveDrain).clear()
			s.runOn("west").conclude()
		}, nil},
		{"a move without reschedule", func(s *stage) {
			s.runOn("east").depart(api.MoveDrain).clear()
			s.runOn("west").conclude()
		}, []Rule{RanAgain}},
		{"a move without cause", func(s *stage) {
			s.reschedule()
			s.runOn("east").depart(api.MoveCopyDeleted).clear()
			s.runOn("west").conclude()
		}, []Rule{RanAgain}},
		{"a fence that comes late", overlapBriefly, []Rule{TwoPlaces}},
		{"an overlap too short to be certain", func(s *stage) {
			s.blur = 2 * time.Second
			overlapBriefly(s)
		}, nil},
		{"a run before the record", func(s *stage) { s.copyTo("east").start().record().conclude() }, []Rule{UnrecordedRun}},
		{"a result that is stamped again", func(s *stage) {
			east := s.runOn("east").succeed()
			s.end(api.ConditionComplete, "Done")
			east.conclude()
		}, []Rule{ResultChanged}},
		{"a copy's result that is withdrawn", func(s *stage) {
			east := s.runOn("east")
			east.jobCopy.Status.Conditions = []metav1.Condition{{Type: api.ConditionFailed, Status: metav1.ConditionTrue}}
			s.write("east", east.jobCopy)
			east.jobCopy.Status.Conditions = nil
			east.conclude()
		}, []Rule{ResultChanged}},
		{"a result that the JobSet did not have", func(s *stage) {
			east := s.runOn("east").succeed()
			s.end(api.ConditionFailed, api.ReasonWorkerCopyDeleted)
			s.remove(fleet.HubName, s.job)
			east.clear()
		}, []Rule{WrongResult}},
		{"a deadline that has not passed", func(s *stage) {
			s.job.Spec.ActiveDeadlineSeconds, s.job.Status.StartTime = 100, new(metav1.NewTime(s.now))
			s.end(api.ConditionFailed, api.ReasonDeadlineExceeded)
			s.remove(fleet.HubName, s.job)
		}, []Rule{WrongResult}},
		{"no result", func(s *stage) { s.remove(fleet.HubName, s.job) }, []Rule{NoResult}},
		{"no result for a job that its user gave up", func(s *stage) {
			s.script.Abandoned.Insert("job")
			s.remove(fleet.HubName, s.job)
		}, nil},
		{"a finished pod removed before the job", func(s *stage) {
			east := s.runOn("east").succeed()
			s.end(api.ConditionComplete, "Done")
			s.remove("east", east.pod)
			s.remove(fleet.HubName, s.job)
			s.remove("east", east.child, east.set, east.jobCopy)
		}, []Rule{CollectedEarly}},
		{"a result thrown away by a drain", func(s *stage) {
			s.reschedule()
			s.runOn("east").succeed().depart(api.MoveDrain).clear()
			s.runOn("west").conclude()
		}, []Rule{CollectedEarly}},
		{"a result on a lost worker", func(s *stage) {
			s.reschedule()
			s.runOn("east").succeed().depart(api.MoveWorkerLost).clear()
			s.runOn("west").conclude()
		}, nil},
		{"a result as a lost worker's copy is deleted", endsWhileLeaving(api.MoveWorkerLost), nil},
		{"a result as a drained worker's copy is deleted", endsWhileLeaving(api.MoveDrain), []Rule{CollectedEarly}},
		{"a TTL that has run out", func(s *stage) {
			s.script.Deleted, s.job.Spec.TTLSecondsAfterFinished = nil, new(int32(1))
			s.runOn("east").conclude()
		}, nil},
		{"a TTL that has not", func(s *stage) {
			s.script.Deleted, s.job.Spec.TTLSecondsAfterFinished = nil, new(int32(60))
			s.runOn("east").conclude()
		}, []Rule{CollectedEarly}},
		{"a copy left behind", func(s *stage) {
			s.copyTo("west")
			s.runOn("east").conclude()
		}, []Rule{LeftBehind}},
		{"a restore", func(s *stage) {
			east := s.runOn("east")
			s.restore()
			east.conclude()
		}, nil},
		{"a restore that runs the job again", func(s *stage) {
			east := s.runOn("east")
			s.restore()
			east.clear()
			s.runOn("west").conclude()
		}, []Rule{RanAgain}},
		{"a restore that resets the clock", func(s *stage) {
			s.job.Status.StartTime = new(metav1.NewTime(s.now))
			east := s.runOn("east")
			s.restore()
			s.job.Status.StartTime = new(metav1.NewTime(s.now))
			east.conclude()
		}, []Rule{NotRestored}},
		{"a lost job that never comes back", func(s *stage) {
			s.script.Lost = sets.New(s.job.UID)
			s.runOn("east").conclude()
		}, []Rule{NotRestored}},
		{"a job that a tenant stalls", func(s *stage) {
			s.script.Witnesses = sets.New(s.job.UID)
			s.remove(fleet.HubName, s.job)
		}, []Rule{NoResult, Stalled}},
		{"a move that its user asked for", func(s *stage) {
			s.script.Moved = sets.New(s.job.UID)
			s.runOn("east").depart(api.MoveRequested).clear()
			s.runOn("west").conclude()
		}, nil},
		{"a move that nobody asked for", func(s *stage) {
			s.runOn("east").depart(api.MoveRequested).clear()
			s.runOn("west").conclude()
		}, []Rule{RanAgain}},
		{"a crash with its output", func(s *stage) { s.runOn("east").crash("step 1\n" + fleet.SimulatedError) }, nil},
		{"a crash without its last line", func(s *stage) { s.runOn("east").crash("step 1") }, []Rule{NoOutput}},
		{"a job that the archive lacks", func(s *stage) {
			s.script.Unreadable = map[types.UID]string{s.job.UID: "no record"}
			s.runOn("east").conclude()
		}, []Rule{NotArchived}},
		{"small jobs that wait for an overdue one", func(s *stage) { s.crowd("+blocked +early early +large . +late large late") }, nil},
		{"one that passes it", func(s *stage) { s.crowd("+blocked +early early +large . +late late large") }, []Rule{Starved}},
		{"a blocked job that keeps them all off", func(s *stage) { s.crowd("+blocked +early +large -blocked early large") }, []Rule{KeptOff}},
		{"a foreign Secret left alone", func(s *stage) { s.plant() }, nil},
		{"a foreign Secret deleted", func(s *stage) { s.remove("east", s.plant()) }, []Rule{ForeignTouched}},
		{"a foreign Secret overwritten", func(s *stage) {
			secret := s.plant()
			secret.Data = map[string][]byte{"token": []byte("the hub's")}
			s.write("east", secret)
		}, []Rule{ForeignTouched}},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newStage()
			test.play(s)
			violations, _ := Check(s.history, s.script)
			if !slices.EqualFunc(violations, test.want, func(v Violation, rule Rule) bool { return v.Rule == rule }) {
				t.Errorf("got %v, want %v", violations, test.want)
			}
		})
	}
}

func TestCountsOfAMove(t *testing.T) {
	s := newStage()
	s.reschedule()
	s.runOn("east").depart(api.MoveFenced).clear()
	s.runOn("west").conclude()
	_, counts := Check(s.history, s.script)
	for counter, want := range (Counts{Jobs: 1, Runs: 2, Reruns: 1, Moves(api.MoveFenced): 1, Results(api.ConditionComplete): 1, Kept: 1, Strays: 0}) {
		if counts[counter] != want {
			t.Errorf("%s is %d, want %d", counter, counts[counter], want)
		}
	}
}

func TestAnEmptyHistoryProvesNothing(t *testing.T) {
	_, counts := Check(nil, Script{})
	if err := counts.AtLeast(Short.minimums()); err == nil || !strings.Contains(err.Error(), string(Runs)) {
		t.Errorf("got %v, want an error that names the missing runs", err)
	}
}
