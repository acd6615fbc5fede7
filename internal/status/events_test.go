package status

import (
	"fmt"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/scheme"
)

// heldSink stores no event until it is opened, like an API server that has fallen behind.
type heldSink struct {
	record.EventSink
	opened  chan struct{}
	mu      sync.Mutex
	reasons map[string][]string
}

func (s *heldSink) Create(event *corev1.Event) (*corev1.Event, error) {
	<-s.opened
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
		events.Event(job, corev1.EventTypeNormal, "Starting", "")
		events.Event(job, corev1.EventTypeNormal, "PodsReady", "")
	}
	close(sink.opened)
	NewWithT(t).Eventually(sink.jobsByHistory, time.Minute).Should(Equal(map[string]int{"[Starting PodsReady]": jobs}))
}
