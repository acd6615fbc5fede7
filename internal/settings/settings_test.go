package settings

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

const (
	selector   = api.AnnotationClusterSelector
	reschedule = api.AnnotationReschedule
	stall      = api.AnnotationStallTimeout
)

func TestOf(t *testing.T) {
	type annotations = map[string]string
	for name, c := range map[string]struct {
		job, runtime annotations
		selector     string
		reschedule   bool
		stall        time.Duration
		err          string
	}{
		"nothing":                {},
		"as people type":         {job: annotations{selector: "  region = east ", reschedule: " True", stall: "1H 30m"}, selector: "region=east", reschedule: true, stall: 90 * time.Minute},
		"runtime defaults":       {runtime: annotations{reschedule: "yes", stall: "5m"}, reschedule: true, stall: 5 * time.Minute},
		"the job turns off":      {runtime: annotations{reschedule: "true", stall: "5m"}, job: annotations{reschedule: "No", stall: "0"}},
		"both selectors":         {runtime: annotations{selector: "tier in (a,b)"}, job: annotations{selector: "!spot"}, selector: "!spot,tier in (a,b)"},
		"bad selector":           {job: annotations{selector: "region in east", stall: "1s"}, stall: time.Second, err: "job's annotation " + selector},
		"bad yes or no":          {runtime: annotations{reschedule: "maybe"}, err: "runtime's annotation " + reschedule},
		"seconds":                {job: annotations{stall: "15"}, stall: 15 * time.Second},
		"days":                   {job: annotations{stall: "1.5D 1h"}, stall: 37 * time.Hour},
		"endless days":           {job: annotations{stall: strings.Repeat("9", 400) + "d"}, err: "must be a duration"},
		"no such unit":           {job: annotations{stall: "1w"}, err: "must be a duration"},
		"bad class":              {job: annotations{api.AnnotationPriorityClass: "a/b"}, err: "name of a PriorityClass"},
		"bad preference":         {job: annotations{api.AnnotationClusterPreference: "a=b;c in d"}, err: "separated by semicolons"},
		"bad move":               {job: annotations{api.AnnotationMove: "west"}, err: "use kubectl trainyard move"},
		"a runtime moves no job": {runtime: annotations{api.AnnotationMove: "west"}},
		"too short":              {job: annotations{stall: "10ms"}, err: "at least 1s"},
		"negative":               {job: annotations{stall: "-1m"}, err: "at least 1s"},
		"too long":               {job: annotations{selector: strings.Repeat("a,", 600)}, err: "at most 1024 bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var job trainerv1.TrainJob
			var runtime trainerv1.TrainingRuntime
			job.Annotations, runtime.Annotations = c.job, c.runtime
			got, err := Of(&job, &runtime)
			if c.err == "" {
				g.Expect(err).NotTo(HaveOccurred())
			} else {
				g.Expect(err).To(MatchError(ContainSubstring(c.err)))
			}
			g.Expect(got.Selector.String()).To(Equal(c.selector))
			g.Expect(got).To(And(HaveField("Reschedule", c.reschedule), HaveField("StallTimeout", c.stall)))
		})
	}
}

func TestPreferencesAndMoves(t *testing.T) {
	g, move := NewWithT(t), Move{CopyUID: "3f2b8c1e-5a47-4d0b-9c6e-7e1d2a4b8f90", To: "west"}
	var job trainerv1.TrainJob
	var runtime trainerv1.TrainingRuntime
	job.Annotations = map[string]string{api.AnnotationClusterPreference: " gpu = h100, !spot ;; gpu=a100;", api.AnnotationMove: move.String()}
	runtime.Annotations = map[string]string{api.AnnotationClusterPreference: "owned"}
	got, err := Of(&job, &runtime)
	g.Expect(got.Move, err).To(Equal(move))
	g.Expect(fmt.Sprint(got.Preferences)).To(Equal("[gpu=h100,!spot gpu=a100]"))
}

func TestPortableLeavesWhatOnlyTheHubMayHave(t *testing.T) {
	g, from := NewWithT(t), map[string]string{
		"team": "a", "app.kubernetes.io/name": "b", "app.kubernetes.io/instance": "c", api.LabelHub: "d",
		"kueue.x-k8s.io/queue-name": "e", "argocd.argoproj.io/tracking-id": "f", "meta.helm.sh/release-name": "g",
	}
	g.Expect(Portable(from)).To(Equal(map[string]string{"team": "a", "app.kubernetes.io/name": "b"}))
	g.Expect(from).To(HaveLen(7))
	g.Expect(Portable(nil)).NotTo(BeNil(), "callers add to it")
}

func TestPropagates(t *testing.T) {
	for value, want := range map[string]bool{"true": true, "Yes": true, "false": false, "": false, "maybe": false} {
		NewWithT(t).Expect(Propagates(map[string]string{api.LabelPropagate: value})).To(Equal(want), value)
	}
}
