package status

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/scheme"
)

// heldSink stores no event until it is opened, like an API server that has fallen behind.
type heldSink struct {
	record.EventSink
	opened  chan struct{}
	mu      sync.Mutex
	reasons map[string][]string
	last    atomic.Pointer[corev1.Event]
}

func (s *heldSink) Create(event *corev1.Event) (*corev1.Event, error) {
	<-s.opened
	s.last.Store(event)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reasons[event.InvolvedObject.Name] = append(s.reasons[event.InvolvedObject.Name], event.Reason)
	return event, nil
}

func (s *heldSink) jobsByHistory() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	counts := map[string]int{}
	for _, reasons := range s.reasons {
		counts[fmt.Sprint(reasons)]++
	}
	return counts
}

func TestABurstLosesNoEvent(t *testing.T) {
	const jobs = 5000
	sink := &heldSink{opened: make(chan struct{}), reasons: map[string][]string{}}
	events := NewEvents(t.Context(), sink, scheme.New(), "test")
	for i := range jobs {
		name := fmt.Sprint("job-", i)
		job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, UID: types.UID(name)}}
		events.For(job).Event(job, corev1.EventTypeNormal, "Starting", "")
		events.For(job).Event(job, corev1.EventTypeNormal, "PodsReady", "")
	}
	close(sink.opened)
	NewWithT(t).Eventually(sink.jobsByHistory, time.Minute).Should(Equal(map[string]int{"[Starting PodsReady]": jobs}))
}

func (s *heldSink) Patch(event *corev1.Event, _ []byte) (*corev1.Event, error) { return event, nil }

func TestAResultIsNotLostAmongWarnings(t *testing.T) {
	sink := &heldSink{opened: make(chan struct{}), reasons: map[string][]string{}}
	close(sink.opened)
	writer := &Writer{Events: NewEvents(t.Context(), sink, scheme.New(), "test")}
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "job", UID: "job"}}
	for i := range 100 {
		writer.Emit(job, lifecycle.Pending(api.ReasonResourcesCreationFailed, fmt.Sprint("try ", i)))
	}
	writer.Emit(job, lifecycle.Failed(api.ReasonResourcesCreationFailed, "100% invalid"))
	NewWithT(t).Eventually(sink.last.Load, time.Minute).Should(HaveValue(And(
		HaveField("Message", "100% invalid"), HaveField("Annotations", HaveKeyWithValue(api.AnnotationState, api.ConditionFailed)))))
}
