package status

import (
	"context"
	"hash/crc32"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/record"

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
		broadcaster := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{LRUCacheSize: rememberedEvents}))
		broadcaster.StartRecordingToSink(sink)
		lanes[i] = broadcaster.NewRecorder(scheme, corev1.EventSource{Component: component})
	}
	return lanes
}

// Event keeps each job to one lane, so that its events stay in order.
func (e Events) Event(job *trainerv1.TrainJob, eventType, reason, message string) {
	e[int(crc32.ChecksumIEEE([]byte(job.UID))%uint32(len(e)))].Event(job, eventType, reason, message)
}
