package kueue_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func kueueEverywhere() {
	BeforeAll(func(ctx SpecContext) { installKueue(ctx, hub, east, west) })

	reapplySpec(fleet.QueueName, "east", fleet.HubName, "east")

	It("holds the example until a worker has its LocalQueue, with a reason for each cluster", func(ctx SpecContext) {
		apply(ctx, hub, "hub-queue.yaml", "job.yaml")
		example, missing := kit.Job(space.Name, "queued"), ": has no LocalQueue "+exampleQueue+" in namespace "+space.Name
		kit.Await(ctx, hub, example, api.ConditionPending, api.ReasonWaitingForCluster, "east"+missing, "west"+missing)

		apply(ctx, west, "worker-queue.yaml")
		kit.Await(ctx, hub, example, api.ConditionComplete, "", "on west")
		for _, cluster := range []*fleet.Cluster{hub, west} {
			Expect(workloadOf(ctx, cluster, example).Status.Admission.ClusterQueue).To(BeEquivalentTo(exampleQueue))
			Eventually(reserved(ctx, cluster, exampleQueue)).Should(BeZero())
		}
	})

	It("makes a job wait for both quotas, writes nothing meanwhile, and frees both on eviction", func(ctx SpecContext) {
		onEast := kit.On(east.Name)
		first := awaitRunning(ctx, space.Submit(ctx, "first", onEast, kit.Nodes(2, 4), newerPatch))
		second := space.Submit(ctx, "second", onEast, kit.Nodes(2, 4))
		kit.Await(ctx, hub, second, api.ConditionPending, api.ReasonWaitingForQuota, "on east", noQuota)
		third := space.Submit(ctx, "third", onEast, kit.Nodes(1, 1))
		kit.Await(ctx, hub, third, api.ConditionSuspended, api.ReasonWaitingForQuota, noQuota)
		awaitQuiet(hub, east)
		Expect(hub.Client.Delete(ctx, third)).To(Succeed())

		setActive(ctx, hub, first, false)
		finish(ctx, east, second)
		Eventually(reserved(ctx, hub, fleet.QueueName)).Should(BeZero())
		Eventually(reserved(ctx, east, fleet.QueueName)).Should(BeZero())

		setActive(ctx, hub, first, true)
		Expect(finish(ctx, east, first).Status.Placement.Attempt).To(BeEquivalentTo(1))
	})

	It("prefers the cluster with free quota to the one with more free GPUs", func(ctx SpecContext) {
		addQueue(ctx, hub, "uneven", 16, fleet.FlavorName)
		addQueue(ctx, east, "uneven", 1, fleet.FlavorName)
		addQueue(ctx, west, "uneven", 2, fleet.FlavorName)
		awaitRunning(ctx, kit.Create(ctx, hub, kit.Job(space.Name, "unqueued", kit.On(west.Name), kit.Nodes(1, 4))))

		placed := awaitRunning(ctx, space.Submit(ctx, "queued", inQueue("uneven"), kit.Nodes(1, 2))).Status.Placement
		Expect(placed.Cluster).To(Equal(west.Name))
		Expect(placed.Attempt).To(BeEquivalentTo(1))
	})

	It("sends no job to a queue that can never admit it", func(ctx SpecContext) {
		addQueue(ctx, hub, "narrow", 16, fleet.FlavorName)
		addQueue(ctx, east, "narrow", 4, fleet.FlavorName)
		addQueue(ctx, west, "narrow", 8, fleet.FlavorName)
		kit.Await(ctx, hub, space.Submit(ctx, "large", inQueue("narrow"), kit.On(east.Name), kit.Nodes(2, 4)),
			api.ConditionPending, api.ReasonWaitingForCluster, "east: the quota of its queue narrow is too small")

		kit.Edit(ctx, east, &kueue.ClusterQueue{ObjectMeta: metav1.ObjectMeta{Name: "narrow"}}, func(queue *kueue.ClusterQueue) {
			group := &queue.Spec.ResourceGroups[0]
			group.CoveredResources[0], group.Flavors[0].Resources[0].Name = corev1.ResourceCPU, corev1.ResourceCPU
		})
		kit.Await(ctx, hub, kit.Job(space.Name, "large"), api.ConditionPending, api.ReasonWaitingForQuota, "unavailable in ClusterQueue")
		Expect(awaitRunning(ctx, space.Submit(ctx, "small", inQueue("narrow"), kit.Nodes(1, 1))).Status.Placement).To(
			And(HaveField("Cluster", west.Name), HaveField("Departures", BeEmpty())))
	})

	It("moves a job that waits for quota as soon as another cluster has room", func(ctx SpecContext) {
		// These jobs name no queue, so that the hub's quota plays no part.
		for _, worker := range running.Workers() {
			kit.Configure(ctx, hub, worker.Name, func(c *yardv1.WorkerCluster) { c.Spec.DefaultQueue = fleet.QueueName })
		}
		onEast := kit.Create(ctx, hub, kit.Job(space.Name, "on-east", kit.On(east.Name), kit.Nodes(2, 3)))
		onWest := kit.Create(ctx, hub, kit.Job(space.Name, "on-west", kit.On(west.Name), kit.Nodes(2, 4)))
		awaitRunning(ctx, onEast)
		awaitRunning(ctx, onWest)
		// A preference would not do: Kueue publishes its usage late, so either queue may be the first to look full.
		kit.Configure(ctx, hub, west.Name, func(c *yardv1.WorkerCluster) { c.Spec.Unschedulable = true })
		job := kit.Create(ctx, hub, kit.Job(space.Name, "moved", kit.Nodes(1, 4)))
		kit.Await(ctx, hub, job, api.ConditionPending, api.ReasonWaitingForQuota, "on east")
		kit.Configure(ctx, hub, west.Name, func(c *yardv1.WorkerCluster) { c.Spec.Unschedulable = false })
		Consistently(func() []types.UID { return space.Copies.UIDs(job.Name) }).Should(HaveLen(1), "a wait in another queue is no gain")

		finish(ctx, west, onWest)
		placed := finish(ctx, west, job).Status.Placement
		Expect(placed.Departures).To(ConsistOf(And(HaveField("Cluster", east.Name), HaveField("Reason", api.MoveWaitingForQuota))))
		Eventually(func() []kueue.Workload { return workloads(ctx, east) }).Should(HaveLen(1), "the job must leave east's queue")
	})
}
