package describe

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

// Limit is the deadline or TTL in effect.
type Limit struct {
	// Seconds is nil if there is none.
	Seconds *int64           `json:"seconds,omitempty"`
	Source  lifecycle.Source `json:"source,omitempty"`
	// At is when it runs out, while its clock runs.
	At *metav1.Time `json:"at,omitempty"`
	// Summary says all this in words.
	Summary string `json:"summary"`
}

const unknownDefault = "not set on the job; the runtime may have a default"

func limitOf(limit lifecycle.Limit, clock string) Limit {
	return Limit{
		Seconds: new(int64(limit.Duration / time.Second)), Source: limit.Source,
		Summary: fmt.Sprintf("%s, set by %s; %s", term.Exact(limit.Duration), limit.Source, clock),
	}
}

func deadlineOf(job *trainerv1.TrainJob, runtime *trainerv1.TrainingRuntime, runtimeKnown bool, now time.Time) Limit {
	policy := lifecycle.PolicyOf(job, runtime)
	at, running := policy.DeadlineAt(job)
	switch role := lifecycle.RoleOf(job); {
	case role == lifecycle.RoleMultiKueue:
		return Limit{Summary: "kept by the cluster that MultiKueue sends the job to"}
	case role == lifecycle.RoleCopy:
		return Limit{Summary: "kept by the hub"}
	case policy.Deadline.Source == lifecycle.Off && !runtimeKnown:
		return Limit{Summary: unknownDefault}
	case policy.Deadline.Source == lifecycle.Off:
		return Limit{Summary: "none"}
	case lifecycle.Finished(job):
		return limitOf(policy.Deadline, "the job has finished")
	case lifecycle.IsSuspended(job) && !running:
		return limitOf(policy.Deadline, "it starts anew when the job is resumed")
	case !running:
		return limitOf(policy.Deadline, "it has not started")
	}
	clock := "it has passed"
	if at.After(now) {
		clock = term.Rough(at.Sub(now)) + " left"
	}
	limit := limitOf(policy.Deadline, clock)
	limit.At = new(metav1.NewTime(at))
	return limit
}

// TTLOf says when a job is deleted. The runtime may be nil, and runtimeKnown is false if that is
// because it could not be read.
func TTLOf(job *trainerv1.TrainJob, runtime *trainerv1.TrainingRuntime, runtimeKnown bool, now time.Time) Limit {
	policy := lifecycle.PolicyOf(job, runtime)
	if policy.TTL.Source == lifecycle.Off {
		return Limit{Summary: whyNoTTL(job, runtimeKnown)}
	}
	at, running := policy.ExpiresAt(job)
	if !running {
		return limitOf(policy.TTL, "it starts when the job finishes")
	}
	clock := "the job is being deleted"
	if at.After(now) {
		clock = "the job and its logs are deleted in " + term.Rough(at.Sub(now))
	}
	limit := limitOf(policy.TTL, clock)
	limit.At = new(metav1.NewTime(at))
	return limit
}

func whyNoTTL(job *trainerv1.TrainJob, runtimeKnown bool) string {
	switch role := lifecycle.RoleOf(job); {
	case role == lifecycle.RoleCopy || role == lifecycle.RoleMultiKueueCopy:
		return "none; this is a copy, which goes with the job that it was made from"
	case lifecycle.IsTrial(job):
		return "none; no TTL applies to the trial of an OptimizationJob"
	case lifecycle.GitOpsTool(job) != "":
		return fmt.Sprintf("none; no default applies, as %s would recreate the job", lifecycle.GitOpsTool(job))
	case !runtimeKnown:
		return unknownDefault
	}
	return "none; the job is kept until it is deleted"
}
