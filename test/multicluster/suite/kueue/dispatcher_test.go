package kueue_test

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func dispatcherSpecs(queue string) {
	BeforeAll(func(ctx SpecContext) { Expect(hub.UseDispatcher(ctx, "multiKueue.widenAfter=20s")).To(Succeed()) })
	// offeredTo returns the workers that have ever had a Workload of the job.
	offeredTo := func(ctx context.Context) func(job string) []string {
		histories := map[string]*kit.History[*kueue.Workload]{}
		for _, worker := range running.Workers() {
			awaitActive(ctx, worker, queue)
			histories[worker.Name] = kit.Record[*kueue.Workload](&kueue.WorkloadList{}, space.Name, worker)
		}
		return func(job string) (workers []string) {
			for name, history := range histories {
				if slices.ContainsFunc(history.Changes(), func(c kit.Change[*kueue.Workload]) bool { return strings.HasPrefix(c.Object.Name, "trainjob-"+job+"-") }) {
					workers = append(workers, name)
				}
			}
			return workers
		}
	}

	It("offers a job only to the worker that fits it, and again after an eviction", func(ctx SpecContext) {
		offers := offeredTo(ctx)
		node := west.NewNode("west-large")
		node.Status.Allocatable[fleet.GPU], node.Status.Capacity[fleet.GPU] = resource.MustParse("6"), resource.MustParse("6")
		DeferCleanup(func(ctx SpecContext) error { return west.Client.Delete(ctx, node) })
		kit.Create(ctx, west, node)
		kit.Until(ctx, hub, kit.Registered("west"), func(g Gomega, cluster *yardv1.WorkerCluster) { g.Expect(cluster.Status.GPUs).To(BeEquivalentTo(14)) })
		large := awaitRunning(ctx, space.Submit(ctx, "large", inQueue(queue), kit.Nodes(1, 6)))

		// Either way MultiKueue may delete the copy before it has seen the pods stop.
		evictAndReadmit := func(evict, readmit func()) {
			GinkgoHelper()
			evict()
			kit.AwaitGone[trainerv1.TrainJob](ctx, west, large)
			awaitNoPods(ctx, west, large)
			kit.Await(ctx, hub, large, api.ConditionSuspended, "")
			readmit()
			awaitRunning(ctx, large)
			Expect(kit.Pods(ctx, west, large)).To(ConsistOf(HaveField("Status.Phase", corev1.PodRunning)))
		}
		stop := func(ctx context.Context, policy kueue.StopPolicy) {
			kit.Edit(ctx, west, &kueue.ClusterQueue{ObjectMeta: metav1.ObjectMeta{Name: "research"}}, func(q *kueue.ClusterQueue) { q.Spec.StopPolicy = &policy })
		}
		DeferCleanup(stop, kueue.None)
		evictAndReadmit(func() { stop(ctx, kueue.HoldAndDrain) }, func() { stop(ctx, kueue.None) })
		evictAndReadmit(func() { setActive(ctx, hub, large, false) }, func() { setActive(ctx, hub, large, true) })
		finish(ctx, west, large)
		Expect(offers("large")).To(ConsistOf("west"))
	})

	It("honours a preference, and widens to all that the selector allows", func(ctx SpecContext) {
		offers := offeredTo(ctx)
		choosy := kit.Job(space.Name, "choosy", inQueue(queue), kit.Nodes(1, 1), kit.Annotation(api.AnnotationClusterPreference, api.LabelClusterName+"=west"))
		Expect(kit.Warnings(ctx, hub, choosy)).To(BeEmpty())
		// No node is large enough for these, which Kueue does not know.
		space.Submit(ctx, "pinned", inQueue(queue), kit.Nodes(1, 5), kit.On("east"))
		unfit := space.Submit(ctx, "unfit", inQueue(queue), kit.Nodes(1, 9))
		awaitRunning(ctx, choosy)
		Eventually(func() (string, error) {
			return hub.Kubectl(ctx, "events", "-n", space.Name, "--for", "trainjob/"+unfit.Name)
		}).Should(ContainSubstring(api.ReasonWaitingForCluster))

		Eventually(offers).WithArguments("unfit").Should(ConsistOf("east", "west"))
		Eventually(offers).WithArguments("pinned").Should(ConsistOf("east"))
		Expect(offers("choosy")).To(ConsistOf("west"))
	})
}
