package jobs

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/worker/diagnosis"
)

// world is one standalone job, its cluster and a clock. It keeps its own account of the job's
// window and result, to hold the decisions against.
type world struct {
	*WithT
	random *rand.Rand
	now    time.Time
	// ringsAt is when the controller asked to be woken, or zero.
	ringsAt time.Time

	job      *trainerv1.TrainJob
	snapshot *trainerv1.TrainingRuntime
	evidence diagnosis.Evidence

	activeSince, endedAt time.Time
	result               *metav1.Condition
	jobSetsMade          int
	collected            bool
}

func (w *world) chance(percent int) bool { return w.random.IntN(100) < percent }

func maybe[N int32 | int64](w *world, least, most int) *N {
	if w.chance(40) {
		return nil
	}
	return new(N(least + w.random.IntN(most-least+1)))
}

func newWorld(t *testing.T, seed uint64) *world {
	w := &world{WithT: NewWithT(t), random: rand.New(rand.NewPCG(seed, 0)), now: epoch, job: &trainerv1.TrainJob{}, snapshot: &trainerv1.TrainingRuntime{}}
	w.snapshot.Spec.RunPolicy = &trainerv1.RunPolicy{TTLSecondsAfterFinished: maybe[int32](w, 0, 60), ActiveDeadlineSeconds: maybe[int64](w, 1, 200)}
	if deadline := maybe[int64](w, 1, 200); deadline != nil {
		w.job.Spec.ActiveDeadlineSeconds = *deadline
	}
	return w
}

// happen plays one event, and tells whether it would wake the controller.
func (w *world) happen() bool {
	set := w.evidence.JobSet
	switch n := w.random.IntN(100); {
	case n < 35:
		w.now = w.now.Add(time.Duration(w.random.Int64N(int64(15 * time.Second))))
		return false
	case n < 40 && w.ringsAt.After(w.now):
		w.now = w.ringsAt.Add(-time.Duration(w.random.IntN(2)) * time.Nanosecond)
		return false
	case n < 42:
		w.now = w.now.Add(24 * time.Hour)
		return false
	case n < 45:
		w.now = w.now.Add(-30 * time.Second)
	case n < 58:
		w.job.Spec.Suspend = new(w.chance(40))
	case n < 68:
		w.job.Spec.TTLSecondsAfterFinished = maybe[int32](w, 0, 60)
	case n < 78:
		// A restart, after which only what was stored is known.
		stored, err := json.Marshal(w.job)
		w.Expect(err).NotTo(HaveOccurred())
		w.job = &trainerv1.TrainJob{}
		w.Expect(json.Unmarshal(stored, w.job)).To(Succeed())
	case set == nil:
	case n < 92:
		w.evidence.Jobs = []batchv1.Job{{
			ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{jobset.ReplicatedJobNameKey: "node"}},
			Status:     batchv1.JobStatus{Succeeded: w.random.Int32N(2)},
		}}
	case n < 95:
		end(set, jobset.JobSetCompleted)
	case n < 98:
		end(set, jobset.JobSetFailed)
	default:
		w.evidence = diagnosis.Evidence{}
	}
	return true
}

// reconcile makes the decisions of Controller.run, with the world as the cluster.
func (w *world) reconcile() {
	job, alarm := w.job, &lifecycle.Alarm{Now: w.now}
	seen := &observation{Evidence: w.evidence, jobSetAPI: true, runtime: w.snapshot, policy: lifecycle.PolicyOf(job, w.snapshot)}
	p := decide(job, seen, w.now)
	alarm.By(p.wakeAt)
	if job.Status = p.status; !lifecycle.Finished(job) {
		switch {
		case p.jobSet == create && w.chance(30):
			p.state = lifecycle.StateAfter(errors.New("timeout"))
		case p.jobSet == create && w.chance(5):
			p.state = lifecycle.StateAfter(lifecycle.Permanent(errors.New("invalid")))
		case p.jobSet == create:
			w.evidence.JobSet = newJobSet()
			job.Status.Execution.JobSetUID = w.evidence.JobSet.UID
			w.jobSetsMade++
		case p.jobSet != leave:
			w.evidence.JobSet.Spec.Suspend = new(p.jobSet == suspend)
		}
		lifecycle.Enter(job, p.state, w.now)
	} else {
		// Whatever a later pass might conclude.
		lifecycle.Enter(job, lifecycle.Failed(api.ReasonJobSetDeleted, "late"), w.now)
		lifecycle.Enter(job, lifecycle.Running(api.ReasonTraining, "late"), w.now)
	}
	w.collected = seen.policy.Expired(job, alarm)
	w.ringsAt = alarm.Next()

	// The API stores whole seconds, so that is what the clocks count from.
	switch second := w.now.Truncate(time.Second); {
	case w.result != nil:
	case lifecycle.IsSuspended(job):
		w.activeSince = time.Time{}
	case w.activeSince.IsZero():
		w.activeSince = second
	}
	if result := lifecycle.Result(job); result != nil && w.result == nil {
		w.result, w.endedAt = result.DeepCopy(), w.now.Truncate(time.Second)
		if result.Reason == api.ReasonDeadlineExceeded {
			w.Expect(w.overdue()).To(BeTrue(), "the deadline came early")
		}
	}
}

func (w *world) overdue() bool {
	seconds := w.snapshot.Spec.RunPolicy.ActiveDeadlineSeconds
	if w.job.Spec.ActiveDeadlineSeconds > 0 {
		seconds = &w.job.Spec.ActiveDeadlineSeconds
	}
	return seconds != nil && !w.activeSince.IsZero() && w.now.Sub(w.activeSince) >= time.Duration(*seconds)*time.Second
}

func (w *world) expired() bool {
	seconds := w.snapshot.Spec.RunPolicy.TTLSecondsAfterFinished
	if w.job.Spec.TTLSecondsAfterFinished != nil {
		seconds = w.job.Spec.TTLSecondsAfterFinished
	}
	return seconds != nil && w.result != nil && w.now.Sub(w.endedAt) >= time.Duration(*seconds)*time.Second
}

func (w *world) check() {
	conditions := w.job.Status.Conditions
	for i, c := range conditions {
		isTrue, isLast := c.Status == metav1.ConditionTrue, i == len(conditions)-1
		w.Expect(isTrue).To(Equal(isLast), "only the last may be true: %v", conditions)
	}
	w.Expect(equality.Semantic.DeepEqual(lifecycle.Result(w.job), w.result)).To(BeTrue(), "the result changed: %v", conditions)
	w.Expect(w.jobSetsMade).To(BeNumerically("<=", 1))
	w.Expect(w.collected).To(Equal(w.expired()), "collected early or late")
	if w.result == nil {
		w.Expect(w.overdue()).To(BeFalse(), "the deadline was missed")
	} else {
		w.Expect(w.job.Status.CompletionTime.Time).To(BeTemporally("==", w.endedAt))
	}
}

// The controller runs only on an event or its own alarm, so a missing alarm shows as a late limit.
func TestLifecycleProperties(t *testing.T) {
	reached := map[string]int{}
	for seed := range uint64(1000) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := newWorld(t, seed)
			w.reconcile()
			for i := 0; i < 80 && !w.collected; i++ {
				// An alarm is never set for less than a millisecond ahead.
				if w.happen() || !w.ringsAt.IsZero() && w.now.Add(time.Millisecond).After(w.ringsAt) {
					w.reconcile()
				}
				w.check()
				state := lifecycle.Current(w.job)
				reached[state.Type+"/"+state.Reason]++
			}
			if w.collected {
				reached["collected"]++
			}
		})
	}
	for _, outcome := range []string{
		"Pending/Starting", "Pending/Restarting", "Pending/ResourcesCreationFailed", "Running/PodsReady", "Suspended/Suspended", "Complete/ByJobSet",
		"Failed/ByJobSet", "Failed/DeadlineExceeded", "Failed/JobSetDeleted", "Failed/ResourcesCreationFailed", "collected",
	} {
		NewWithT(t).Expect(reached).To(HaveKey(outcome), "the events are too tame")
	}
}
