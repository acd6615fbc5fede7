package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// deleted stands for the state of a job that is gone.
const deleted = "Deleted"

// story is what should happen to one of the demo's jobs, and what has happened so far.
type story struct {
	job      string   // Also names its file in examples/.
	expected []string // States that the job must pass through, in order.
	deadline bool     // Whether its failure is the deadline's doing.
	cleanup  bool     // Whether it must leave nothing on the workers.

	seen []metav1.Condition
}

func demoStories() []*story {
	return []*story{
		{job: "completes", expected: []string{api.ConditionPending, api.ConditionRunning, api.ConditionComplete, deleted}, cleanup: true},
		{job: "fails", expected: []string{api.ConditionRunning, api.ConditionFailed}},
		{job: "overruns", expected: []string{api.ConditionRunning, api.ConditionFailed}, deadline: true, cleanup: true},
	}
}

// observe notes the job's current state, if it is new.
func (s *story) observe(job *trainerv1.TrainJob, gone bool) {
	var now metav1.Condition
	switch conditions := job.Status.Conditions; {
	case gone:
		now = metav1.Condition{Type: deleted}
	case len(conditions) == 0:
		return
	default:
		now = conditions[len(conditions)-1]
	}
	if n := len(s.seen); n == 0 || s.seen[n-1].Type != now.Type || s.seen[n-1].Reason != now.Reason {
		s.seen = append(s.seen, now)
	}
}

// unfinished reports whether an expected state is still to come.
func (s *story) unfinished() bool {
	remaining := s.expected
	for _, state := range s.seen {
		if len(remaining) > 0 && state.Type == remaining[0] {
			remaining = remaining[1:]
		}
	}
	return len(remaining) > 0
}

// check fails as soon as the job can no longer end as expected.
func (s *story) check() error {
	for _, state := range s.seen {
		final := state.Type == api.ConditionComplete || state.Type == api.ConditionFailed || state.Type == deleted
		switch {
		case final && !slices.Contains(s.expected, state.Type),
			state.Type == api.ConditionFailed && s.deadline != (state.Reason == api.ReasonDeadlineExceeded),
			state.Type == s.expected[len(s.expected)-1] && s.unfinished():
			return s.mismatch()
		}
	}
	return nil
}

func (s *story) mismatch() error {
	var seen []string
	for _, state := range s.seen {
		seen = append(seen, strings.TrimSuffix(state.Type+"/"+state.Reason, "/"))
	}
	return fmt.Errorf("job %s went through %v, but should go through %v as examples/%[1]s.yaml says", s.job, seen, s.expected)
}

// awaitCleanup waits until no worker has the job's copy, JobSet or pods.
func (s *story) awaitCleanup(ctx context.Context, f *fleet.Fleet) error {
	if !s.cleanup {
		return nil
	}
	for _, worker := range f.Workers() {
		if err := wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			return s.goneFrom(ctx, worker)
		}); err != nil {
			return fmt.Errorf("waiting for job %s to leave %s: %w", s.job, worker.Name, err)
		}
	}
	fmt.Printf("Job %s has no copy, JobSet or pod left on any worker.\n", s.job)
	return nil
}

func (s *story) goneFrom(ctx context.Context, worker *fleet.Cluster) (bool, error) {
	named := client.MatchingFields{metav1.ObjectNameField: s.job}
	for list, selector := range map[client.ObjectList]client.ListOption{
		&trainerv1.TrainJobList{}: named,
		&jobset.JobSetList{}:      named,
		&corev1.PodList{}:         client.MatchingLabels{jobset.JobSetNameKey: s.job},
	} {
		if err := worker.Client.List(ctx, list, client.InNamespace(demoNamespace), selector); err != nil || meta.LenList(list) > 0 {
			return false, err
		}
	}
	return true, nil
}
