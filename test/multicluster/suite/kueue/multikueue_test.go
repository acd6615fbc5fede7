package kueue_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/watch"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func multiKueue() {
	const queue = "multikueue"
	BeforeAll(func(ctx SpecContext) {
		installKueue(ctx, hub, east, west)
		for _, worker := range running.Workers() {
			Expect(worker.InstallRuntime(ctx)).To(Succeed())
			Expect(hub.Kubectl(ctx, "create", "secret", "generic", worker.Name, "--namespace=kueue-system",
				"--from-file=kubeconfig="+worker.Kubeconfig)).Error().NotTo(HaveOccurred())
		}
	})
	JustBeforeEach(func(ctx SpecContext) {
		for _, worker := range running.Workers() {
			apply(ctx, worker, "worker-queue.yaml", "multikueue-worker.yaml")
		}
		apply(ctx, hub, "multikueue-hub.yaml")
		awaitActive(ctx, hub, queue)
	})

	reapplySpec(queue, "east", fleet.HubName)

	It("leaves the example to MultiKueue, and runs a job of its own beside it", func(ctx SpecContext) {
		states := kit.Record[*trainerv1.TrainJob](&trainerv1.TrainJobList{}, space.Name, hub)
		apply(ctx, hub, "multikueue-job.yaml")
		ours := awaitRunning(ctx, space.Submit(ctx, "ours", kit.Nodes(1, 1)))
		example := kit.Await(ctx, hub, kit.Job(space.Name, "multikueued"), api.ConditionComplete, "")
		finish(ctx, kit.WorkerOf(running, ours), ours)

		Expect(example.Spec.ManagedBy).To(HaveValue(Equal(kueue.MultiKueueControllerName)))
		Expect(example.Spec.TTLSecondsAfterFinished).To(HaveValue(BeEquivalentTo(600)))
		Expect(example.Status.Placement).To(BeNil())
		Expect(space.Copies.UIDs(example.Name)).To(HaveLen(1))
		Expect(states.Changes()).To(ContainElement(Satisfy(func(change kit.Change[*trainerv1.TrainJob]) bool {
			return change.Object.Name == example.Name && lifecycle.Current(change.Object).Is(api.ConditionRunning, api.ReasonPodsReady)
		})), "the worker's conditions must reach the hub")
		Expect(jobWrites(hubUser, hub)).To(HaveEach(HaveField("ObjectRef.Name", ours.Name)))
	})

	It("gives one run and a result on the hub with a TTL of 0, and applies only an explicit TTL", func(ctx SpecContext) {
		states := kit.Record[*trainerv1.TrainJob](&trainerv1.TrainJobList{}, space.Name, hub)
		useRuntime := kit.Runtime(trainerv1.TrainingRuntimeKind, "fleeting")
		for _, cluster := range running.Clusters() {
			runtime := space.NewRuntime(ctx, "fleeting")
			runtime.Spec.RunPolicy = &trainerv1.RunPolicy{TTLSecondsAfterFinished: new(int32(0))}
			kit.Create(ctx, cluster, runtime)
			awaitKueueKnows(ctx, cluster, kit.Job(space.Name, "probe", useRuntime))
		}
		inherited := space.Submit(ctx, "inherited", inQueue(queue), useRuntime, kit.Nodes(1, 1), kit.RunFor(1))
		explicit := space.Submit(ctx, "explicit", inQueue(queue), useRuntime, kit.Nodes(1, 1), kit.RunFor(1), kit.TTL(0))

		kit.Await(ctx, hub, inherited, api.ConditionComplete, "")
		Eventually(states.Changes).Should(ContainElement(Satisfy(func(change kit.Change[*trainerv1.TrainJob]) bool {
			return change.Type == watch.Deleted && change.Object.UID == explicit.UID && lifecycle.Current(change.Object).Type == api.ConditionComplete
		})))
		// With no Workload left on a worker, MultiKueue can start no further run.
		Eventually(func() []kueue.Workload { return append(workloads(ctx, east), workloads(ctx, west)...) }).Should(BeEmpty())
		Eventually(reserved(ctx, hub, queue)).Should(BeZero())

		space.ExpectOneRun(inherited.Name, kit.Succeeded(1))
		space.ExpectOneRun(explicit.Name, kit.Succeeded(1))
		Expect(kit.Get[trainerv1.TrainJob](ctx, hub, inherited).DeletionTimestamp).To(BeNil())
		Expect(jobWrites(workerUser, east, west)).To(HaveEach(HaveField("ObjectRef.Subresource", "status")))
	})

	It("warns of placement annotations, enforces the deadline, and frees the quota of an evicted job", func(ctx SpecContext) {
		overrun := kit.Job(space.Name, "overrun", inQueue(queue), kit.Nodes(1, 1), kit.Deadline(2), kit.On("nowhere"), kit.Reschedule())
		Expect(kit.Warnings(ctx, hub, overrun)).To(ConsistOf(
			ContainSubstring(api.AnnotationClusterSelector+" has no effect: MultiKueue"),
			ContainSubstring(api.AnnotationReschedule+" has no effect: MultiKueue"),
		))
		evicted := awaitRunning(ctx, space.Submit(ctx, "evicted", inQueue(queue), kit.Nodes(1, 2), kit.TTL(60)))
		setActive(ctx, hub, evicted, false)

		kit.Await(ctx, hub, overrun, api.ConditionFailed, api.ReasonDeadlineExceeded)
		Eventually(reserved(ctx, hub, queue)).Should(BeZero())
		for _, worker := range running.Workers() {
			awaitNoPods(ctx, worker, overrun)
			awaitNoPods(ctx, worker, evicted)
		}
		Expect(kit.Get[trainerv1.TrainJob](ctx, hub, evicted).Spec.TTLSecondsAfterFinished).To(HaveValue(BeEquivalentTo(60)))
	})

	Context("and the hub as its dispatcher", func() { dispatcherSpecs(queue) })
}

// jobWrites returns one user's writes to the TrainJobs of the spec's namespace.
func jobWrites(user string, clusters ...*fleet.Cluster) []auditv1.Event {
	GinkgoHelper()
	return slices.DeleteFunc(writes(clusters...), func(event auditv1.Event) bool {
		return event.User.Username != user || event.ObjectRef.Resource != "trainjobs"
	})
}
