package status

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/yamltest"
)

var (
	epoch    = time.Date(2026, 1, 2, 3, 0, 0, 0, time.UTC)
	starting = lifecycle.Pending(api.ReasonStarting, "m")
	ready    = lifecycle.Running(api.ReasonPodsReady, "m")
	complete = lifecycle.State{Type: api.ConditionComplete, Reason: "AllJobsCompleted", Message: "done"}
)

// recorder is a client that accepts status writes, and notes deletions.
type recorder struct {
	client.Client
	deletions []*client.DeleteOptions
	answer    error
}

type statusWriter struct{ client.SubResourceWriter }

func (*recorder) Status() client.SubResourceWriter { return statusWriter{} }

func (statusWriter) Update(context.Context, client.Object, ...client.SubResourceUpdateOption) error {
	return nil
}

func (r *recorder) Delete(_ context.Context, _ client.Object, options ...client.DeleteOption) error {
	r.deletions = append(r.deletions, new(client.DeleteOptions).ApplyOptions(options))
	return r.answer
}

func TestExpiryDeletesOnlyWhatItRead(t *testing.T) {
	g, cluster := NewWithT(t), &recorder{}
	job := yamltest.Parse[trainerv1.TrainJob](t, `{metadata: {uid: u, resourceVersion: "7"}, spec: {ttlSecondsAfterFinished: 5}}`)
	lifecycle.Enter(job, complete, epoch)
	collect := func(after time.Duration) error {
		return (&Writer{Client: cluster}).DeleteIfExpired(t.Context(), job, lifecycle.PolicyOf(job, nil), &lifecycle.Alarm{Now: epoch.Add(after)})
	}
	g.Expect(collect(5*time.Second - 1)).To(Succeed())
	g.Expect(cluster.deletions).To(BeEmpty())
	g.Expect(collect(5 * time.Second)).To(Succeed())
	g.Expect(cluster.deletions).To(ConsistOf(&client.DeleteOptions{
		PropagationPolicy: new(metav1.DeletePropagationForeground), Preconditions: &metav1.Preconditions{UID: &job.UID, ResourceVersion: new("7")},
	}))

	cluster.answer = apierrors.NewConflict(schema.GroupResource{}, "a", errors.New("another UID"))
	g.Expect(collect(time.Hour)).To(Succeed())
	cluster.answer = errors.New("timeout")
	g.Expect(collect(time.Hour)).To(MatchError(cluster.answer))
}

func TestWriteEmitsEachNewState(t *testing.T) {
	retrying := func(message string) lifecycle.State {
		return lifecycle.Pending(api.ReasonResourcesCreationFailed, message)
	}
	const first, second = "Warning TrainJobResourcesCreationFailed a", "Warning TrainJobResourcesCreationFailed b"
	for text, want := range map[string][]string{
		`{}`: {first, second, "Normal Starting m", "Normal PodsReady m", "Warning Stalled m", "Normal AllJobsCompleted done"},
		`metadata: {labels: {trainyard.dev/hub: h}}`: {first, second},
	} {
		g, job, events := NewWithT(t), yamltest.Parse[trainerv1.TrainJob](t, text), record.NewFakeRecorder(20)
		writer := &Writer{Client: &recorder{}, Events: Events{events}}
		for _, state := range []lifecycle.State{
			retrying("a"), retrying("a"), retrying("b"), starting, lifecycle.Pending(api.ReasonStarting, "other"), ready, lifecycle.Running(api.ReasonStalled, "m"), complete,
		} {
			before := job.DeepCopy()
			lifecycle.Enter(job, state, epoch)
			g.Expect(writer.Write(t.Context(), before, job)).To(Succeed())
		}
		close(events.Events)
		var got []string
		for event := range events.Events {
			event, _, _ = strings.Cut(event, " map[")
			got = append(got, event)
		}
		g.Expect(got).To(Equal(want))
	}
}
