package queue

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/scheme"
)

func TestOneStuckJobDoesNotHoldUpANewLeader(t *testing.T) {
	hub := fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(&trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Name: "stuck"}}).Build()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		began := time.Now()
		New(hub, queueing.Kueue{}, placement.Policy{}, func(client.ObjectKey) {}).Open(ctx, func() []*clusters.Member { return nil })
		NewWithT(t).Expect(time.Since(began)).To(BeNumerically("~", stuckAfter, time.Second))
	})
}

func TestFinishedJobsWaitForALongWarmUp(t *testing.T) {
	g, done, waiting := NewWithT(t), client.ObjectKey{Name: "done"}, client.ObjectKey{Name: "waiting"}
	finished := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Name: done.Name}}
	lifecycle.Enter(finished, lifecycle.Failed("FailedJobs", ""), time.Now())
	hub := fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(finished, &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Name: waiting.Name}}).Build()
	var woken []client.ObjectKey
	q := New(hub, queueing.Kueue{}, placement.Policy{}, func(job client.ObjectKey) { woken = append(woken, job) })
	g.Expect(q.PutOff(t.Context(), done)).To(BeFalse(), "in a small hub")
	for i := range crowd {
		q.Reconciled(client.ObjectKey{Name: fmt.Sprint(i)})
	}
	g.Expect([]bool{q.PutOff(t.Context(), done), q.PutOff(t.Context(), waiting)}).To(Equal([]bool{true, false}))
	q.Reconciled(waiting)
	q.Open(t.Context(), func() []*clusters.Member { return nil })
	g.Expect(woken).To(ConsistOf(done))
	g.Expect(q.PutOff(t.Context(), done)).To(BeFalse(), "once it is over")
}
