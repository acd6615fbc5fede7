package status

import (
	"context"
	"hash/crc32"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

const (
	// A recorder of client-go writes one event at a time, and silently drops those that find 1,000
	// waiting. Reconciles run side by side, so a burst of jobs needs several recorders.
	eventLanes = 16
	// rememberedEvents is how many recent events each lane can count a repeat against.
	rememberedEvents = 256
)

// Events writes core v1 events in the background: the Kubeflow SDK skips those of events.k8s.io.
type Events []record.EventRecorder

// NewEvents writes to the sink until the context ends.
func NewEvents(ctx context.Context, sink record.EventSink, scheme *runtime.Scheme, component string) Events {
	lanes := make(Events, eventLanes)
	for i := range lanes {
		broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{
			LRUCacheSize: rememberedEvents,
			// Each state is limited and merged by itself, so that no run of warnings can swallow a result.
			SpamKeyFunc: func(event *corev1.Event) string {
				return string(event.InvolvedObject.UID) + event.Type + event.Annotations[api.AnnotationState]
			},
			KeyFunc: func(event *corev1.Event) (group, message string) {
				group, message = record.EventAggregatorByReasonFunc(event)
				return group + event.Annotations[api.AnnotationState], message
			},
		}))
		broadcaster.StartRecordingToSink(sink)
		lanes[i] = broadcaster.NewRecorder(scheme, corev1.EventSource{Component: component})
	}
	return lanes
}

// For keeps each job to one lane, so that its events stay in order.
func (e Events) For(job *trainerv1.TrainJob) record.EventRecorder {
	return e[int(crc32.ChecksumIEEE([]byte(job.UID))%uint32(len(e)))]
}
