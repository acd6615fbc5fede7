package queue

import (
	"context"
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
