package board

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobsetconstants "sigs.k8s.io/jobset/pkg/constants"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

// failureReasons are the reasons that only a failure gives, for hubs that do not annotate events.
var failureReasons = []string{
	api.ReasonDeadlineExceeded, api.ReasonRuntimeNotSupported, api.ReasonWorkerLost, api.ReasonWorkerCopyDeleted, api.ReasonJobSetDeleted,
	jobsetconstants.FailedJobsReason, jobsetconstants.ReachedMaxRestartsReason, jobsetconstants.FailJobSetActionReason,
}

// recall finds the result of a job that was collected while nothing watched it, in the events that
// outlive it. Without a UID it takes the latest job of that name. It returns nil if it cannot tell.
func recall(ctx context.Context, hub *remote.Cluster, key client.ObjectKey, uid types.UID) *trainerv1.TrainJob {
	var events corev1.EventList
	about := client.MatchingFields{"involvedObject.kind": trainerv1.TrainJobKind, "involvedObject.name": key.Name}
	if hub.List(ctx, &events, client.InNamespace(key.Namespace), about) != nil {
		return nil
	}
	return fromEvents(events.Items, key, uid)
}

func fromEvents(events []corev1.Event, key client.ObjectKey, uid types.UID) *trainerv1.TrainJob {
	// Within one second the order of the list holds, which is that of the events' creation.
	slices.SortStableFunc(events, func(a, b corev1.Event) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	if uid == "" && len(events) > 0 {
		uid = events[len(events)-1].InvolvedObject.UID
	}
	for _, event := range events {
		result := lifecycle.State{Type: event.Annotations[api.AnnotationState], Reason: event.Reason, Message: event.Message + " (from an event; the job has been deleted)"}
		switch {
		case event.Reason == api.EventResourcesCreationFailed:
			result.Reason = api.ReasonResourcesCreationFailed
		case result.Type != "":
		case event.Reason == jobsetconstants.AllJobsCompletedReason:
			result.Type = api.ConditionComplete
		case slices.Contains(failureReasons, event.Reason):
			result.Type = api.ConditionFailed
		}
		if event.InvolvedObject.UID != uid || !result.Final() {
			continue
		}
		job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, UID: uid}}
		lifecycle.Enter(job, result, event.CreationTimestamp.Time)
		return job
	}
	return nil
}
