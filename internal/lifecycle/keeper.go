package lifecycle

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/text"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// maxEventMessage is the API's limit on an event's note.
const maxEventMessage = 1024

// Keeper makes the writes that lifecycle decisions call for.
type Keeper struct {
	Client client.Client
	Events Events
	// Written tells reconcilers when their cache has yet to show a status that Save wrote.
	Written watch.Floor[client.ObjectKey]
}

// Save writes the job's status, under an optimistic lock, if it differs from that of before.
// It then announces a new state.
func (k *Keeper) Save(ctx context.Context, before, job *trainerv1.TrainJob) error {
	if equality.Semantic.DeepEqual(&before.Status, &job.Status) {
		return nil
	}
	if err := k.Client.Status().Update(ctx, job); err != nil {
		return fmt.Errorf("writing status: %w", err)
	}
	k.Written.Raise(client.ObjectKeyFromObject(job), job)

	was, state := Current(before), Current(job)
	if state.Type == "" || state.Is(was.Type, was.Reason) && (state.Reason != api.ReasonResourcesCreationFailed || state == was) {
		return nil
	}
	log.FromContext(ctx).V(1).Info("Job changed state", "state", state.Type, "reason", state.Reason)
	if state.Is(api.ConditionFailed, api.ReasonDeadlineExceeded) {
		deadlinesExceeded.Inc()
	}
	// A copy's events are the hub's to make, but for the one that Trainer's users look for.
	if RoleOf(job) != RoleCopy || state.Reason == api.ReasonResourcesCreationFailed {
		k.Announce(job, state)
	}
	return nil
}

// Announce emits the event for a state.
func (k *Keeper) Announce(job *trainerv1.TrainJob, state State) {
	eventType, reason := corev1.EventTypeWarning, state.Reason
	switch state.Reason {
	case api.ReasonResourcesCreationFailed:
		reason = api.EventResourcesCreationFailed
	case api.ReasonWaitingForCluster, api.ReasonWaitingForQuota, api.ReasonStarting, api.ReasonInitializing,
		api.ReasonPodsReady, api.ReasonTraining, api.ReasonSuspended:
		eventType = corev1.EventTypeNormal
	}
	if state.Type == api.ConditionComplete {
		eventType = corev1.EventTypeNormal
	}
	k.Events.Event(job, eventType, reason, text.Line(state.Message, maxEventMessage))
}

// Collect deletes the job if its TTL has run out.
func (k *Keeper) Collect(ctx context.Context, job *trainerv1.TrainJob, policy Policy, alarm *Alarm) error {
	if job.DeletionTimestamp != nil || !policy.Expired(job, alarm) {
		return nil
	}
	// A conflict means that the TTL may have changed, and that another reconcile is on its way.
	switch err := DeleteExactly(ctx, k.Client, job); {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return fmt.Errorf("deleting the job after its TTL: %w", err)
	}
	k.Written.RaisePast(client.ObjectKeyFromObject(job), job)
	ttlDeletions.Inc()
	log.FromContext(ctx).Info("Deleted the job after its TTL", "ttl", policy.TTL.Duration.String())
	return nil
}

// DeleteExactly deletes an object in the foreground, unless it was changed or replaced since it was read.
func DeleteExactly(ctx context.Context, c client.Writer, object client.Object) error {
	return c.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationForeground),
		client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())})
}
