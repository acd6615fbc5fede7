package kit

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// Registered returns a WorkerCluster with only its name set, to get or edit by.
func Registered(name string) *yardv1.WorkerCluster {
	return &yardv1.WorkerCluster{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

// Configure changes a WorkerCluster's spec or labels until the spec ends, and waits for the hub to
// have seen the new spec.
func Configure(ctx context.Context, hub *fleet.Cluster, name string, change func(*yardv1.WorkerCluster)) {
	GinkgoHelper()
	apply := func(ctx context.Context, change func(*yardv1.WorkerCluster)) {
		Edit(ctx, hub, Registered(name), change)
		Until(ctx, hub, Registered(name), func(g Gomega, cluster *yardv1.WorkerCluster) {
			g.Expect(meta.FindStatusCondition(cluster.Status.Conditions, api.ConditionReady)).To(HaveField("ObservedGeneration", cluster.Generation))
		})
	}
	before := Get[yardv1.WorkerCluster](ctx, hub, Registered(name))
	DeferCleanup(func(ctx SpecContext) {
		apply(ctx, func(cluster *yardv1.WorkerCluster) { cluster.Spec, cluster.Labels = before.Spec, before.Labels })
	})
	apply(ctx, change)
}

// AwaitCluster waits for a WorkerCluster's condition to have this reason, and each fragment in its message.
func AwaitCluster(ctx context.Context, hub *fleet.Cluster, name, conditionType, reason string, fragments ...string) *yardv1.WorkerCluster {
	GinkgoHelper()
	return Until(ctx, hub, Registered(name), func(g Gomega, cluster *yardv1.WorkerCluster) {
		condition := meta.FindStatusCondition(cluster.Status.Conditions, conditionType)
		g.Expect(condition).To(HaveValue(HaveField("Reason", reason)))
		for _, fragment := range fragments {
			g.Expect(condition.Message).To(ContainSubstring(fragment))
		}
	})
}

// Cut black-holes a hub's link to a worker. It is mended by the returned function, or when the spec ends.
func Cut(hub, worker *fleet.Cluster) (mend func(context.Context)) {
	hub.Link(worker.Name).Cut()
	mend = func(ctx context.Context) {
		GinkgoHelper()
		hub.Link(worker.Name).Mend()
		Expect(hub.AwaitReady(ctx, worker.Name)).To(Succeed())
	}
	DeferCleanup(mend)
	return mend
}
