// Package status writes the status of jobs for hub and worker, with the events and metrics that
// go with it, and deletes jobs after their TTL.
package status

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/text"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// maxEventMessage is the API's limit on an event's note.
const maxEventMessage = 1024

// Writer makes the writes that lifecycle decisions call for.
type Writer struct {
	Client client.Client
	Events Events
	// Written tells reconcilers when their cache has yet to show a status that Write wrote.
	Written watch.OwnWrites[client.ObjectKey]
}

// NewWriter returns a Writer whose events name component as their source.
func NewWriter(ctx context.Context, mgr manager.Manager, c client.Client, component string) (*Writer, error) {
	core, err := corev1client.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	return &Writer{Client: c, Events: NewEvents(ctx, &corev1client.EventSinkImpl{Interface: core.Events("")}, mgr.GetScheme(), component)}, nil
}

// Write writes the job's status, under an optimistic lock, if it differs from that of before.
// It then emits the event for a new state.
func (w *Writer) Write(ctx context.Context, before, job *trainerv1.TrainJob) error {
	if equality.Semantic.DeepEqual(&before.Status, &job.Status) {
		return nil
	}
	if err := w.Client.Status().Update(ctx, job); err != nil {
		return fmt.Errorf("writing status: %w", err)
	}
	w.Written.Wrote(client.ObjectKeyFromObject(job), job)

	was, state := lifecycle.Current(before), lifecycle.Current(job)
	if state.Type == "" || state.Is(was.Type, was.Reason) && (state.Reason != api.ReasonResourcesCreationFailed || state == was) {
		return nil
	}
	log.FromContext(ctx).V(1).Info("Job changed state", "state", state.Type, "reason", state.Reason)
	if state.Is(api.ConditionFailed, api.ReasonDeadlineExceeded) {
		deadlinesExceeded.Inc()
	}
	// A copy's events are the hub's to make, but for the one that Trainer's users look for.
	if lifecycle.RoleOf(job) != lifecycle.RoleCopy || state.Reason == api.ReasonResourcesCreationFailed {
		w.Emit(job, state)
	}
	return nil
}

// Emit emits the event for a state.
func (w *Writer) Emit(job *trainerv1.TrainJob, state lifecycle.State) {
	eventType, reason := corev1.EventTypeWarning, state.Reason
	switch state.Reason {
	case api.ReasonResourcesCreationFailed:
		reason = api.EventResourcesCreationFailed
	case api.ReasonWaitingForCluster, api.ReasonWaitingForQuota, api.ReasonStarting, api.ReasonInitializing,
		api.ReasonPodsReady, api.ReasonTraining, api.ReasonSuspended, api.ReasonRecovering:
		eventType = corev1.EventTypeNormal
	}
	if state.Type == api.ConditionComplete {
		eventType = corev1.EventTypeNormal
	}
	w.Events.For(job).AnnotatedEventf(job, map[string]string{api.AnnotationState: state.Type}, eventType, reason, "%s", text.Line(state.Message, maxEventMessage))
}

// DeleteIfExpired deletes the job if its TTL has run out.
func (w *Writer) DeleteIfExpired(ctx context.Context, job *trainerv1.TrainJob, policy lifecycle.Policy, alarm *lifecycle.Alarm) error {
	if job.DeletionTimestamp != nil || !policy.Expired(job, alarm) {
		return nil
	}
	// A conflict means that the TTL may have changed, and that another reconcile is on its way.
	switch err := DeleteExactly(ctx, w.Client, job); {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return nil
	case err != nil:
		return fmt.Errorf("deleting the job after its TTL: %w", err)
	}
	w.Written.Deleted(client.ObjectKeyFromObject(job), job)
	ttlDeletions.Inc()
	log.FromContext(ctx).Info("Deleted the job after its TTL", "ttl", policy.TTL.Duration.String())
	return nil
}

// DeleteExactly deletes an object in the foreground, unless it was changed or replaced since it was read.
func DeleteExactly(ctx context.Context, c client.Writer, object client.Object) error {
	return c.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationForeground),
		client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())})
}
