package cli

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/describe"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

// Both remove the job's own TTL. Only ttlDefault accepts that the runtime's then applies.
const (
	ttlNever   = "never"
	ttlDefault = "default"
)

func newTTL(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "ttl JOB DURATION|never|default",
		Short: "Set how long a job and its logs are kept after it has finished",
		Long: `Set how long a job and its logs are kept, counted from when it finishes or finished.

"never" removes the job's TTL, and refuses if the runtime's default would then apply. "default" removes it in any case.`,
		Example: `  kubectl trainyard ttl mnist 7d
  kubectl trainyard ttl mnist never`,
		Args:              arguments("JOB", "DURATION"),
		ValidArgsFunction: firstOnly(s.completeJobs, ttlNever, ttlDefault, "1h", "1d", "7d"),
	}
	format := addOutput(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, wish := command.Context(), strings.ToLower(strings.Join(strings.Fields(args[1]), ""))
		seconds, err := parseTTL(wish)
		if err != nil {
			return err
		}
		hub, key, err := s.job(args[0])
		if err != nil {
			return err
		}
		job, err := hub.Job(ctx, key)
		if err != nil {
			return err
		}
		before := job.DeepCopy()
		job.Spec.TTLSecondsAfterFinished = seconds
		runtime, runtimeErr := hub.Runtime(ctx, job)
		if wish == ttlNever {
			if err := checkNever(job, runtime, runtimeErr); err != nil {
				return err
			}
		}
		if err := hub.Patch(ctx, job, client.MergeFrom(before)); err != nil {
			return err
		}
		ttl := describe.TTLOf(job, runtime, runtimeErr == nil, time.Now())
		return format.result(s.Out, hub, job, fmt.Sprintf("TTL of job %s: %s.", job.Name, ttl.Summary))
	}
	return command
}

// checkNever refuses to remove a TTL in favour of a default, which may be shorter, or already over.
func checkNever(job *trainerv1.TrainJob, runtime *trainerv1.TrainingRuntime, runtimeErr error) error {
	var cause string
	if ttl := lifecycle.PolicyOf(job, runtime).TTL; ttl.Source != lifecycle.Off {
		cause = fmt.Sprintf("the default of %s from runtime %s would still apply", term.Exact(ttl.Duration), job.Spec.RuntimeRef.Name)
	} else if runtimeErr != nil {
		cause = fmt.Sprintf("its runtime's default might apply, and that cannot be read (%v)", runtimeErr)
	} else {
		return nil
	}
	return fmt.Errorf("nothing was changed: with no TTL on job %s, %s\nTo keep the job, give it a long one:\n"+
		"  kubectl trainyard ttl %[1]s 3650d -n %[3]s", job.Name, cause, job.Namespace)
}

// parseTTL returns nil for the words that remove a TTL.
func parseTTL(value string) (*int32, error) {
	if value == ttlNever || value == ttlDefault {
		return nil, nil
	}
	span, known := settings.Duration(value)
	if !known {
		return nil, usagef("%q is not a TTL; give a duration of at most 68 years such as 90s, 1h30m or 7d, or never, or default", value)
	}
	// Rounded up, so that a job is never deleted early.
	return new(int32(min(math.Ceil(span.Seconds()), math.MaxInt32))), nil
}
