package board

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

var (
	now      = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	training = lifecycle.Running(api.ReasonTraining, "reporting")
	complete = lifecycle.State{Type: api.ConditionComplete, Reason: "AllJobsCompleted"}
)

func job(name string, state lifecycle.State) *trainerv1.TrainJob {
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name, UID: types.UID(name)}}
	job.Status.Placement, job.Status.Scheduling.GPUs = &trainerv1.Placement{Cluster: "east"}, 8
	lifecycle.Enter(job, state, now)
	return job
}

func reporting(name string, percent int32, metric, value string) *trainerv1.TrainJob {
	job := job(name, training)
	job.Status.TrainerStatus = &upstream.TrainerStatus{
		ProgressPercentage: &percent, EstimatedRemainingSeconds: new(int32(100)), Metrics: []upstream.Metric{{Name: metric, Value: value}},
	}
	return job
}

func TestFrame(t *testing.T) {
	b := newBoard(false)
	// The repeated report is a change to something else, and no new sample.
	for _, report := range [][2]int32{{10, 8}, {30, 4}, {30, 4}, {50, 1}} {
		b.observe(reporting("mnist", report[0], "loss", fmt.Sprint(report[1])), false, now)
	}
	b.observe(job("bert", lifecycle.Pending(api.ReasonUnschedulable, "no node has 8 GPUs")), false, now)
	NewWithT(t).Expect(b.frame(screen{width: 60, height: 24}, now.Add(10*time.Second))).To(HaveExactElements(
		"NAME   CLUSTER  GPUS  STATE      PROGRESS             LEFT",
		"bert   east     8     Pending    Unschedulable",
		"  no node has 8 GPUs",
		"mnist  east     8     Running    ███████░░░░░░░  50%  90s",
		"  loss                        1  █▄▁",
	))
}

func TestFrameFitsAnyScreenAndPassesNoEscape(t *testing.T) {
	g := NewWithT(t)
	b := newBoard(true)
	for i := range 30 {
		for sample := range 2 * maxSamples {
			b.observe(reporting(fmt.Sprint(strings.Repeat("long", i), i), int32(i*9-20), "\x1b[2J損失\r\n"+strings.Repeat("x", 50), fmt.Sprint(sample)), false, now)
		}
	}
	for _, s := range []screen{{1, 2, false}, {20, 5, false}, {79, 23, false}, {79, 40, false}, {199, 100, false}} {
		lines := b.frame(s, now)
		g.Expect(len(lines)).To(BeNumerically("<=", s.height))
		for _, line := range lines {
			g.Expect(line).To(Equal(term.Clean(line)))
			g.Expect(term.Width(line)).To(BeNumerically("<=", s.width), line)
		}
	}
}

func TestCrowdedFrameKeepsUnfinishedJobs(t *testing.T) {
	b := newBoard(false)
	for _, name := range []string{"a", "b", "c"} {
		b.observe(job(name, complete), false, now)
	}
	b.observe(job("z", training), false, now)
	NewWithT(t).Expect(b.frame(screen{width: 79, height: 3}, now)).To(HaveExactElements(HavePrefix("NAME"), HavePrefix("z "), "and 3 more jobs"))
}

func TestLiveDisplayRedrawsInPlace(t *testing.T) {
	g, b := NewWithT(t), newBoard(false)
	var out bytes.Buffer
	s := screen{width: 79, height: 23}
	display := &live{draw: (*board).frame, out: &out, measure: func() screen { return s }}
	drawn := func() string {
		out.Reset()
		g.Expect(display.refresh(b, now)).To(Succeed())
		return out.String()
	}
	b.observe(reporting("mnist", 10, "loss", "1"), false, now)
	g.Expect(drawn()).To(HavePrefix("NAME"))
	g.Expect(drawn()).To(BeEmpty())
	b.observe(reporting("mnist", 20, "loss", "1"), false, now)
	g.Expect(drawn()).To(HavePrefix("\r\x1b[3ANAME"))
	s.width = 40
	g.Expect(drawn()).To(HavePrefix("\x1b[H\x1b[JNAME"))
}

func TestPlainDisplaySaysEachThingOnce(t *testing.T) {
	g, b := NewWithT(t), newBoard(false)
	var out bytes.Buffer
	for range 2 {
		g.Expect(DisplayFor(&out).changed(b, b.observe(reporting("mnist", 10, "lo\x1bss", "0.5"), false, now), now)).To(Succeed())
	}
	g.Expect(out.String()).To(Equal("12:00:00 mnist Running 10% 100s left lo ss=0.5 8 GPUs (Training: reporting)\n"))
}

func TestOutcome(t *testing.T) {
	for name, c := range map[string]struct {
		state lifecycle.State
		want  error
	}{
		"complete and collected": {complete, nil},
		"failed and collected":   {lifecycle.Failed(api.ReasonDeadlineExceeded, ""), ErrFailed},
		"deleted while running":  {training, ErrDeleted},
	} {
		want := Succeed()
		if c.want != nil {
			want = MatchError(c.want)
		}
		NewWithT(t).Expect(outcome([]*row{newBoard(false).observe(job("a", c.state), true, now)})).To(want, name)
	}
}

func TestResultFromEvents(t *testing.T) {
	event := func(uid types.UID, reason string, at time.Duration) corev1.Event {
		return corev1.Event{
			ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(now.Add(at))}, Reason: reason, InvolvedObject: corev1.ObjectReference{UID: uid},
		}
	}
	announcing := func(state, reason string) []corev1.Event {
		annotated := event("a", reason, 0)
		annotated.Annotations = map[string]string{api.AnnotationState: state}
		return []corev1.Event{annotated}
	}
	for name, c := range map[string]struct {
		events []corev1.Event
		uid    types.UID
		want   string
	}{
		"no events":                        {nil, "", ""},
		"a completion":                     {[]corev1.Event{event("a", "Starting", 0), event("a", "AllJobsCompleted", time.Second)}, "", api.ConditionComplete},
		"a failure":                        {[]corev1.Event{event("a", "FailedJobs", 0)}, "a", api.ConditionFailed},
		"a lost worker":                    {[]corev1.Event{event("a", api.ReasonWorkerLost, 0)}, "a", api.ConditionFailed},
		"a deleted copy":                   {[]corev1.Event{event("a", api.ReasonWorkerCopyDeleted, 0)}, "a", api.ConditionFailed},
		"a deleted JobSet":                 {[]corev1.Event{event("a", api.ReasonJobSetDeleted, 0)}, "a", api.ConditionFailed},
		"objects that are invalid":         {announcing(api.ConditionFailed, api.EventResourcesCreationFailed), "a", api.ConditionFailed},
		"objects that are tried again":     {announcing(api.ConditionPending, api.EventResourcesCreationFailed), "a", ""},
		"any reason of a failure":          {announcing(api.ConditionFailed, "Custom"), "a", api.ConditionFailed},
		"the state outranks the reason":    {announcing(api.ConditionPending, "AllJobsCompleted"), "a", ""},
		"a warning is no result":           {[]corev1.Event{event("a", api.ReasonImagePullFailed, 0)}, "", ""},
		"not a result of an earlier job":   {[]corev1.Event{event("new", "Starting", time.Hour), event("old", "AllJobsCompleted", 0)}, "", ""},
		"not a result of a same-named job": {[]corev1.Event{event("other", "AllJobsCompleted", 0)}, "watched", ""},
	} {
		got := ""
		if found := fromEvents(c.events, client.ObjectKey{Name: "a"}, c.uid); found != nil {
			got = lifecycle.Current(found).Type
		}
		NewWithT(t).Expect(got).To(Equal(c.want), name)
	}
}
