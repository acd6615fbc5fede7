// Package dispatch_test follows jobs from the hub to a worker and back, on a healthy fleet.
package dispatch_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

var (
	running         *fleet.Fleet
	hub, east, west *fleet.Cluster
	ns              string
	jobSets         *kit.History[*jobset.JobSet]
)

func TestDispatch(t *testing.T) { kit.Run(t, "Dispatch") }

var _ = BeforeSuite(func(ctx SpecContext) {
	running = kit.Up(ctx, fleet.Options{ProxyHubAPI: true, Clusters: map[string]fleet.ClusterOptions{
		"west": {Flags: map[fleet.Component][]string{fleet.Controller: {"--runtime-retention=2s"}}},
	}})
	hub, east, west = running.Hub, running.Cluster("east"), running.Cluster("west")
})

var _ = BeforeEach(func(ctx SpecContext) {
	ns = kit.Namespace(ctx, running)
	jobSets = kit.Record[*jobset.JobSet](&jobset.JobSetList{}, ns, east, west)
})

func submit(ctx context.Context, name string, options ...kit.Option) *trainerv1.TrainJob {
	GinkgoHelper()
	return kit.Create(ctx, hub, kit.Job(ns, name, options...))
}

// newRuntime returns the fleet's runtime under another name, in the spec's namespace.
func newRuntime(ctx context.Context, name string) *trainerv1.TrainingRuntime {
	GinkgoHelper()
	stock := kit.Get[trainerv1.ClusterTrainingRuntime](ctx, hub, kit.Job("", fleet.RuntimeName))
	return &trainerv1.TrainingRuntime{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: name}, Spec: stock.Spec}
}

func ranOnce(names ...string) {
	GinkgoHelper()
	for _, name := range names {
		Eventually(jobSets.UIDs).WithArguments(name).ShouldNot(BeEmpty())
		Expect(jobSets.UIDs(name)).To(HaveLen(1), "JobSets of %s", name)
	}
}
