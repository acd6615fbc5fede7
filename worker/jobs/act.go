package jobs

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/status"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// act carries a plan out, and returns the state that the job is then in.
func (c *Controller) act(ctx context.Context, job *trainerv1.TrainJob, seen *observation, p plan, alarm *lifecycle.Alarm) (lifecycle.State, error) {
	if p.state.Final() {
		return p.state, nil
	}
	var err error
	switch p.jobSet {
	case create, check:
		err = c.createObjects(ctx, job, seen, p.jobSet == check)
	case resume:
		err = c.resume(ctx, job, seen)
	case suspend:
		err = c.suspend(ctx, seen.JobSet)
	case leave:
		err = c.releasePodGroups(ctx, job, seen.JobSet)
	}
	// A conflict on resuming is only our own stale read of the JobSet.
	if err != nil && (p.jobSet == create || p.jobSet == check || p.jobSet == resume && !apierrors.IsConflict(err)) {
		p.state = keepRepeatedError(lifecycle.Current(job), lifecycle.StateAfter(err))
		if _, explained := errors.AsType[*lifecycle.StateError](err); explained || p.state.Final() {
			alarm.In(dependencyRecheck)
			err = nil
		}
	}
	// Beside the hub, the Workload is that of the hub's job.
	if !c.BesideHub && (p.held || !job.Status.Execution.Fenced) {
		err = errors.Join(err, seen.kueue.Hold(ctx, c.Client, p.held || seen.settings.Suspend))
	}
	if p.echo && err == nil {
		err = c.echoHold(ctx, job, seen.marks.Hold)
	}
	return p.state, err
}

// serials are the ports, request IDs and counters by which repeats of one error differ.
var serials = regexp.MustCompile(`[[:xdigit:]]*[0-9][[:xdigit:]]*`)

// keepRepeatedError keeps the state that a job has if the new one only repeats its error. Each status write
// brings a reconcile, so a message that is new every time would defeat the backoff.
func keepRepeatedError(was, state lifecycle.State) lifecycle.State {
	retrying := func(s lifecycle.State) bool { return s.Is(api.ConditionPending, api.ReasonResourcesCreationFailed) }
	gist := func(s lifecycle.State) string {
		return serials.ReplaceAllString(text.Line(s.Message, lifecycle.MaxMessage), "")
	}
	if retrying(was) && retrying(state) && gist(was) == gist(state) {
		return was
	}
	return state
}

// stopPods stops the pods of a job that ended before its JobSet did.
func (c *Controller) stopPods(ctx context.Context, job *trainerv1.TrainJob, set *jobset.JobSet) error {
	switch {
	case set == nil || set.DeletionTimestamp != nil:
		return nil
	case lifecycle.Current(job).Is(api.ConditionFailed, api.ReasonDeadlineExceeded):
		if err := client.IgnoreNotFound(status.DeleteExactly(ctx, c.Client, set)); err != nil {
			return fmt.Errorf("deleting the JobSet after the deadline: %w", err)
		}
	case !jobsets.Result(set).Final() && !isSuspended(set):
		return c.suspend(ctx, set)
	}
	return nil
}
