package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/hub/internal/protocol"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// act takes the plan's next step.
func (c *Controller) act(ctx context.Context, s *scope, in protocol.Input, plan protocol.Plan) (o protocol.Outcome) {
	var cluster string
	var call func(*clusters.Member) error
	switch step := plan.Next.(type) {
	case protocol.Seek:
		o.Offer, o.Err = c.queue.Seek(ctx, withStatus(in.Job, plan.Status), s.needs, in.Info, step)
	case protocol.Record:
		o.Object, o.Err = c.writeStatus(ctx, in.Job, plan.Status)
	case protocol.Collect:
		o.Err = c.status.DeleteIfExpired(ctx, in.Job.DeepCopy(), in.Info.Policy, &lifecycle.Alarm{Now: in.Now})
	case protocol.CheckJob:
		// The slot comes first, so that a busy worker costs the hub no reads.
		cluster, call = step.Cluster, func(*clusters.Member) error { return c.checkJob(ctx, s.key, in.Job) }
	case protocol.ReadLive:
		cluster, call = step.Cluster, func(m *clusters.Member) (err error) {
			o.Object, o.JobSet, err = c.readLive(ctx, m, s.key, step.CopyUID)
			return err
		}
	case protocol.Create:
		cluster, call = step.Cluster, func(m *clusters.Member) (err error) {
			o.Object, err = c.createCopy(ctx, s, m, in, step)
			return err
		}
	case protocol.Supply:
		o.Wrote, o.Err = c.supply(ctx, s, in.Job, step)
	case protocol.Patch:
		cluster, call = step.From.Cluster, func(m *clusters.Member) (err error) {
			o.Object, err = c.patchCopy(ctx, m, in.Memory, step)
			return err
		}
	case protocol.Delete:
		cluster, call = step.Copy.Cluster, func(m *clusters.Member) error { return c.deleteCopy(ctx, m, step) }
	}
	if call != nil {
		o.Err = c.onWorker(s, cluster, call)
	}
	o.At = c.clock.Now()
	return o
}

func withStatus(job *trainerv1.TrainJob, status trainerv1.TrainJobStatus) *trainerv1.TrainJob {
	changed := *job
	changed.Status = status
	return &changed
}

// onWorker makes calls to a worker, once this reconcile has a slot there.
func (c *Controller) onWorker(s *scope, cluster string, call func(*clusters.Member) error) error {
	m := s.member(cluster)
	if !slices.Contains(s.slots, m.Connection) {
		if m.Connection.Enter(s.key, c.wake) != nil {
			return protocol.ErrBusy
		}
		s.slots = append(s.slots, m.Connection)
	}
	if err := call(m); err != nil {
		return redactedError{err, m.Connection.Redact(err.Error())}
	}
	return nil
}

// member needs a cluster that the protocol has named, which was reachable when it was observed.
func (s *scope) member(cluster string) *clusters.Member {
	return s.members[slices.IndexFunc(s.members, func(m *clusters.Member) bool { return m.Name() == cluster })]
}

func (s *scope) leaveSlots() {
	for _, connection := range s.slots {
		connection.Leave()
	}
}

// redactedError has the class of an error that a worker sent, and a text that is safe to show.
type redactedError struct {
	error
	text string
}

func (e redactedError) Error() string { return e.text }
func (e redactedError) Unwrap() error { return e.error }

// checkJob fails unless the job, which is nil if it is gone, is the one in the API server.
func (c *Controller) checkJob(ctx context.Context, key client.ObjectKey, job *trainerv1.TrainJob) error {
	live := watch.Metadata(trainerv1.GroupVersion.WithKind(trainerv1.TrainJobKind))
	switch err := c.Live.Get(ctx, key, live); {
	case client.IgnoreNotFound(err) != nil:
		return fmt.Errorf("reading the job: %w", err)
	case job == nil && (err != nil || live.DeletionTimestamp != nil), job != nil && live.ResourceVersion == job.ResourceVersion:
		return nil
	}
	return protocol.ErrStale
}

// errorsOf returns the failures that call for another reconcile. The protocol paces the retries of
// a create itself.
func errorsOf(done []protocol.Outcome) (errs error) {
	for _, o := range done {
		if _, create := o.Step.(protocol.Create); !create && !errors.Is(o.Err, protocol.ErrBusy) && !errors.Is(o.Err, protocol.ErrStale) {
			errs = errors.Join(errs, o.Err)
		}
	}
	return errs
}
