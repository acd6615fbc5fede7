package dispatch

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/protocol"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/requeue"
)

// finish writes the status of the last plan, and says when to run again.
func (c *Controller) finish(ctx context.Context, s *scope, in protocol.Input, plan protocol.Plan) (reconcile.Result, error) {
	var err error
	if in.Job != nil {
		_, err = c.writeStatus(ctx, in.Job, plan.Status)
	}
	if plan.Warning.Type != "" {
		c.status.Emit(in.Job, plan.Warning)
	}
	if s.memory = plan.Memory; in.Job != nil && !lifecycle.Finished(in.Job) {
		c.kept.Store(s.key, s.kept)
	} else {
		c.kept.Delete(s.key)
		c.copyChangedAt.Delete(s.key)
		if len(in.Copies) == 0 {
			for _, m := range s.members {
				c.copyWrites.Forget(copyKey{m.Name(), s.key})
			}
		}
	}
	return requeue.Result(ctx, c.clock.Now(), plan.WakeAt, errors.Join(err, errorsOf(in.Done), s.retry))
}

// writeStatus returns the job with this status, having written it if it differs.
func (c *Controller) writeStatus(ctx context.Context, before *trainerv1.TrainJob, status trainerv1.TrainJobStatus) (*trainerv1.TrainJob, error) {
	changedAt, copyChanged := c.copyChangedAt.LoadAndDelete(client.ObjectKeyFromObject(before))
	if equality.Semantic.DeepEqual(&before.Status, &status) {
		return before, nil
	}
	job := before.DeepCopy()
	status.DeepCopyInto(&job.Status)
	if err := c.status.Write(ctx, before, job); err != nil {
		return nil, err
	}
	dropCopyLabels(job)
	// The adoption would otherwise be recorded again without end.
	if job.Status.AdoptedUID != status.AdoptedUID {
		return nil, errors.New("the TrainJob CRD lacks status.adoptedUID; upgrade it with the hub chart")
	}
	if copyChanged && lifecycle.IsPlaced(before) {
		statusLatency.Observe(c.clock.Since(changedAt.(time.Time)).Seconds())
	}
	if placed := job.Status.Placement; lifecycle.IsPlaced(before) && !lifecycle.IsPlaced(job) {
		last := placed.Departures[len(placed.Departures)-1]
		moves.WithLabelValues(last.Reason).Inc()
		log.FromContext(ctx).Info("The job left its cluster", "cluster", last.Cluster, "reason", last.Reason)
		c.status.Events.For(job).Event(job, corev1.EventTypeNormal, "Moved", fmt.Sprintf("left %s for attempt %d: %s", last.Cluster, placed.Attempt, last.Message))
	}
	return job, nil
}
