package remote

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

func TestFollowCatchesUpAfterItsWatchExpires(t *testing.T) {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(time.Minute)
	// The job is deleted and made again while nothing watches.
	uids := make(chan types.UID, 2)
	uids <- "old"
	uids <- "new"
	hub := &Cluster{WithWatch: interceptor.NewClient(nil, interceptor.Funcs{
		List: func(_ context.Context, _ client.WithWatch, list client.ObjectList, _ ...client.ListOption) error {
			uid := <-uids
			list.SetResourceVersion(string(uid))
			list.(*trainerv1.TrainJobList).Items = []trainerv1.TrainJob{{ObjectMeta: metav1.ObjectMeta{Name: "a", UID: uid}}}
			return nil
		},
		Watch: func(_ context.Context, _ client.WithWatch, _ client.ObjectList, options ...client.ListOption) (watch.Interface, error) {
			events := watch.NewRaceFreeFake()
			if (&client.ListOptions{}).ApplyOptions(options).AsListOptions().ResourceVersion == "old" {
				events.Error(&apierrors.NewResourceExpired("too old").ErrStatus)
			}
			return events, nil
		},
	})}

	jobs, updates, err := hub.Follow(t.Context(), "team", "a")
	g.Expect(jobs, err).To(HaveLen(1))
	var first, second Update
	g.Eventually(updates).Should(Receive(&first))
	g.Eventually(updates).Should(Receive(&second))
	g.Expect(first).To(And(HaveField("Job.UID", types.UID("old")), HaveField("Gone", true)))
	g.Expect(second).To(And(HaveField("Job.UID", types.UID("new")), HaveField("Gone", false)))
}

func TestAwaitSaysWhatItWasWaitingFor(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	NewWithT(t).Expect(Await(ctx, func() (string, error) { return "the worker", nil })).To(And(MatchError(ErrTimeout), MatchError(HavePrefix("timed out waiting for"))))
}
