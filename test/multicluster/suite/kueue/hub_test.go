package kueue_test

import (
	"path/filepath"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func kueueOnTheHub() {
	onWest := kit.On("west")
	BeforeAll(func(ctx SpecContext) { installKueue(ctx, hub) })

	reapplySpec(fleet.QueueName, "west", fleet.HubName)

	It("does not dispatch a job that someone resumes before Kueue admits it", func(ctx SpecContext) {
		addQueue(ctx, hub, "empty", 0, "default")
		job := kit.Await(ctx, hub, space.Submit(ctx, "eager", onWest, inQueue("empty"), kit.Nodes(1, 1)), api.ConditionSuspended, api.ReasonWaitingForQuota, "quota")
		for range 5 {
			kit.Edit(ctx, hub, job, kit.Suspend(false))
			kit.Until(ctx, hub, job, func(g Gomega, job *trainerv1.TrainJob) { g.Expect(job.Spec.Suspend).To(HaveValue(BeTrue())) })
		}
		awaitQuiet(hub)
		Expect(kit.Get[trainerv1.TrainJob](ctx, hub, job).Status.Placement).To(BeNil())
	})

	It("takes a job although Kueue's webhook is called twice", func(ctx SpecContext) {
		reinvokeKueue(ctx, hub)
		awaitRunning(ctx, space.Submit(ctx, "twice", onWest, kit.PatchPods(upstream.PodSpecPatch{})))
	})

	It("keeps the deadline of a job that Kueue evicts for starting slowly", func(ctx SpecContext) {
		job := kit.Await(ctx, hub, space.Submit(ctx, "slow", kit.On("nowhere"), kit.Deadline(8)), api.ConditionPending, api.ReasonWaitingForCluster)
		// As Kueue's waitForPodsReady does, which would hold for every job of this suite.
		workload := workloadOf(ctx, hub, job)
		meta.SetStatusCondition(&workload.Status.Conditions, metav1.Condition{
			Type: kueue.WorkloadEvicted, Status: metav1.ConditionTrue, Reason: kueue.WorkloadEvictedByPodsReadyTimeout, Message: "Exceeded the PodsReady timeout",
		})
		workload.Status.RequeueState = &kueue.RequeueState{Count: new(int32(1)), RequeueAt: new(metav1.NewTime(time.Now().Add(time.Hour)))}
		Expect(hub.Client.Status().Update(ctx, workload)).To(Succeed())
		kit.Await(ctx, hub, job, api.ConditionSuspended, api.ReasonWaitingForQuota, "waitForPodsReady.timeout")
		Expect(kit.Await(ctx, hub, job, api.ConditionFailed, api.ReasonDeadlineExceeded).Status.StartTime).To(Equal(job.Status.StartTime))
	})

	It("runs the example, and frees its quota when it finishes", func(ctx SpecContext) {
		kit.Configure(ctx, hub, east.Name, func(c *yardv1.WorkerCluster) { c.Spec.Unschedulable = true })
		apply(ctx, hub, "hub-queue.yaml", "job.yaml")
		Eventually(reserved(ctx, hub, exampleQueue)).Should(Equal(4))
		example := kit.Await(ctx, hub, kit.Job(space.Name, "queued"), api.ConditionComplete, "", "on west")
		Expect(example.Spec.TTLSecondsAfterFinished).To(HaveValue(BeEquivalentTo(600)))
		Eventually(reserved(ctx, hub, exampleQueue)).Should(BeZero())
	})

	It("dispatches a job only once admitted, and takes the quota back from one that is preempted", func(ctx SpecContext) {
		// No worker has such nodes: the hub's flavor is only a name for quota.
		kit.Create(ctx, hub, &kueue.ResourceFlavor{
			ObjectMeta: metav1.ObjectMeta{Name: "hub-only"},
			Spec:       kueue.ResourceFlavorSpec{NodeLabels: map[string]string{"example.com/hub-only": "true"}},
		})
		addQueue(ctx, hub, "small", 4, "hub-only")
		first := awaitRunning(ctx, space.Submit(ctx, "first", onWest, inQueue("small"), kit.Nodes(1, 4)))
		waiting := space.Submit(ctx, "waiting", onWest, inQueue("small"), kit.Nodes(1, 4))
		Expect(kit.Await(ctx, hub, waiting, api.ConditionSuspended, api.ReasonWaitingForQuota, "queue small", noQuota).Status.Placement).To(BeNil())
		Expect(hub.Client.Delete(ctx, waiting)).To(Succeed())

		preemptor := awaitRunning(ctx, space.Submit(ctx, "preemptor", onWest, inQueue("small"), kit.Nodes(1, 4), priority(urgentClass)))
		kit.Await(ctx, hub, first, api.ConditionSuspended, api.ReasonWaitingForQuota, "Preempted")
		awaitNoPods(ctx, west, first)

		finish(ctx, west, preemptor)
		finish(ctx, west, first)
		space.ExpectOneRun(first.Name, kit.Succeeded(2))
		Expect(space.Copies.UIDs(waiting.Name)).To(BeEmpty())
		Eventually(reserved(ctx, hub, "small")).Should(BeZero())
	})

	It("lets a user who may only edit jobs suspend and resume one, which gives up its quota", func(ctx SpecContext) {
		job := awaitRunning(ctx, space.Submit(ctx, "queued", onWest, kit.Nodes(1, 1)))
		Expect(hub.Kubectl(ctx, "create", "rolebinding", "editor", "-n", space.Name, "--clusterrole", "trainyard-edit", "--user", "editor")).Error().NotTo(HaveOccurred())
		trainyard := func(verb string) (string, error) {
			return hub.Kubectl(ctx, "trainyard", verb, job.Name, "-n", space.Name, "--as", "editor")
		}
		Eventually(trainyard).WithArguments("suspend").Should(ContainSubstring("is suspended"))
		kit.Await(ctx, hub, job, api.ConditionSuspended, api.ReasonSuspended, "kubectl trainyard resume")
		awaitNoPods(ctx, west, job)
		Eventually(reserved(ctx, hub, fleet.QueueName)).Should(BeZero())
		Expect(trainyard("resume")).To(ContainSubstring("back in its queue"))
		awaitRunning(ctx, job)

		By("leaving alone a Workload that an administrator has deactivated")
		setActive(ctx, hub, job, false)
		kit.Await(ctx, hub, job, api.ConditionSuspended, api.ReasonSuspended, "deactivated")
		Expect(trainyard("suspend")).Error().NotTo(HaveOccurred())
		kit.Await(ctx, hub, job, api.ConditionSuspended, api.ReasonSuspended, "kubectl trainyard resume")
		Expect(trainyard("resume")).Error().NotTo(HaveOccurred())
		kit.Await(ctx, hub, job, api.ConditionSuspended, api.ReasonSuspended, "deactivated")
	})

	It("admits a restored job again, which keeps its pods", func(ctx SpecContext) {
		job, file := awaitRunning(ctx, space.Submit(ctx, "queued", onWest)), filepath.Join(GinkgoT().TempDir(), "backup")
		trainyard := func(args ...string) {
			GinkgoHelper()
			Expect(hub.Kubectl(ctx, append([]string{"trainyard"}, args...)...)).Error().NotTo(HaveOccurred())
		}
		trainyard("backup", file)
		trainyard("recovery", "start")
		Expect(hub.Client.Delete(ctx, job, client.PropagationPolicy(metav1.DeletePropagationForeground))).To(Succeed())
		kit.AwaitGone[trainerv1.TrainJob](ctx, hub, job)
		trainyard("restore", file)
		awaitRunning(ctx, job)
		trainyard("recovery", "finish")
		space.ExpectOneRun(job.Name, kit.Undisturbed())
		finish(ctx, west, job)
	})

	It("keeps the TTL of a hub's job", func(ctx SpecContext) { expectTTLSurvivesKueue(ctx, hub, onWest) })

	It("frees the quota of a preempted job with reschedule only once it is given up on its lost worker", func(ctx SpecContext) {
		kit.Configure(ctx, hub, west.Name, func(c *yardv1.WorkerCluster) { c.Spec.LostAfter = &metav1.Duration{Duration: 8 * time.Second} })
		job := space.Submit(ctx, "lost", onWest, kit.Nodes(1, 4), kit.Reschedule())
		kit.Until(ctx, hub, job, func(g Gomega, job *trainerv1.TrainJob) {
			g.Expect(job.Status.JobsStatus).To(ConsistOf(HaveField("Active", HaveValue(BeEquivalentTo(1)))))
		})
		kit.Cut(hub, west)

		// Deactivation would prove nothing: Kueue then frees the quota without waiting for the pods.
		preemptor := space.Submit(ctx, "all-of-the-quota", onWest, kit.Nodes(4, 4), priority(urgentClass))
		kit.Await(ctx, hub, preemptor, api.ConditionPending, api.ReasonWaitingForCluster)
		Expect(kit.Pods(ctx, west, job)).To(BeEmpty())
		Expect(kit.Get[trainerv1.TrainJob](ctx, hub, job).Status.Placement.Departures).To(ConsistOf(HaveField("Reason", api.MoveWorkerLost)))
	})

	It("does not disturb a running job when its worker gains Kueue", func(ctx SpecContext) {
		job := awaitRunning(ctx, space.Submit(ctx, "earlier", onWest, kit.Nodes(1, 2)))
		installKueue(ctx, west)
		Expect(west.CreateNamespace(ctx, space.Name)).To(Succeed())
		awaitRunning(ctx, space.Submit(ctx, "later", onWest, kit.Nodes(1, 1)))

		finish(ctx, west, job)
		space.ExpectOneRun(job.Name, kit.Succeeded(1))
	})
}
