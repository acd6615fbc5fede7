package core_test

import (
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func deletionSpecs() {
	force := func(ctx SpecContext) {
		GinkgoHelper()
		kit.Edit(ctx, hub, kit.Registered("east"), func(c *yardv1.WorkerCluster) { c.Annotations = map[string]string{api.AnnotationForceDelete: "true"} })
		Expect(client.IgnoreNotFound(hub.Client.Delete(ctx, kit.Registered("east")))).To(Succeed())
		kit.AwaitGone[yardv1.WorkerCluster](ctx, hub, kit.Registered("east"))
	}
	rejoin := func(ctx SpecContext) {
		GinkgoHelper()
		Expect(hub.Register(ctx, east)).To(Succeed())
		Expect(hub.AwaitReady(ctx, "east")).To(Succeed())
	}
	BeforeEach(func() { DeferCleanup(rejoin) })

	It("cordons it and waits for its copies, finished ones too", func(ctx SpecContext) {
		job := kit.Job(s.Name, "job")
		runOnEast(ctx, job)
		Expect(hub.Client.Delete(ctx, kit.Registered("east"))).To(Succeed())
		kit.AwaitCluster(ctx, hub, "east", api.ConditionDeleting, api.ReasonCopiesRemain, s.Name+"/job")
		kit.Await(ctx, hub, s.Submit(ctx, "next", kit.On("east")), api.ConditionPending, api.ReasonWaitingForCluster, "east: being deleted")
		kit.Finish(ctx, east, job)
		kit.Await(ctx, hub, job, api.ConditionComplete, "")
		Consistently(func() bool { return kit.Exists[yardv1.WorkerCluster](ctx, hub, kit.Registered("east")) }).Should(BeTrue())
		Expect(hub.Client.Delete(ctx, job)).To(Succeed())
		kit.AwaitGone[yardv1.WorkerCluster](ctx, hub, kit.Registered("east"))
	})

	DescribeTable("by force moves the jobs that may move and fails the others", func(ctx SpecContext, reachable bool) {
		if !reachable {
			kit.Edit(ctx, hub, kit.Registered("east"), func(c *yardv1.WorkerCluster) { c.Spec.LostAfter = &metav1.Duration{Duration: 6 * time.Second} })
		}
		ordinary, movable := kit.Job(s.Name, "ordinary"), kit.Job(s.Name, "movable", kit.Reschedule(), kit.Env(fleet.EnvStopSeconds, "2"))
		runOnEast(ctx, ordinary, movable)
		if !reachable {
			hub.Link("east").Cut()
			DeferCleanup(hub.Link("east").Mend)
		}
		force(ctx)
		kit.Await(ctx, hub, ordinary, api.ConditionFailed, api.ReasonWorkerLost, "east")
		kit.AwaitAttempt(ctx, hub, movable, 2)
		kit.ExpectNoOverlap(s.Pods, "movable")
		if !reachable {
			hub.Link("east").Mend()
			rejoin(ctx)
		}
		kit.AwaitGone[trainerv1.TrainJob](ctx, east, ordinary)
		kit.AwaitGone[trainerv1.TrainJob](ctx, east, movable)
	},
		Entry("removing the copies that it can reach", true),
		Entry("waiting out the fence of a worker that it cannot", false),
	)
}

func moreClustersSpecs() {
	It("includes a worker that becomes Ready once its chart and then JobSet are installed", func(ctx SpecContext) {
		north, err := running.AddBareWorker(ctx, "north")
		Expect(err).NotTo(HaveOccurred())
		Expect(hub.Register(ctx, north)).To(Succeed())
		DeferCleanup(func(ctx SpecContext) {
			kit.Edit(ctx, hub, kit.Registered("north"), func(c *yardv1.WorkerCluster) { c.Spec.Unschedulable = true })
		})
		kit.AwaitCluster(ctx, hub, "north", api.ConditionReady, api.ReasonWorkerNotInstalled, "install the worker chart")

		crd := filepath.Join(GinkgoT().TempDir(), "crd.json")
		definition, err := north.Kubectl(ctx, "get", "crd", "jobsets.jobset.x-k8s.io", "-o", "json")
		Expect(err).NotTo(HaveOccurred())
		Expect(os.WriteFile(crd, []byte(definition), 0o600)).To(Succeed())
		start := kit.StopFor(north.Process(fleet.JobSet))
		Expect(north.Kubectl(ctx, "delete", "crd", "jobsets.jobset.x-k8s.io")).To(ContainSubstring("deleted"))
		Expect(north.InstallTrainyard(ctx)).To(Succeed())
		Expect(north.CreateNamespace(ctx, s.Name)).To(Succeed())
		job := s.Submit(ctx, "job", kit.On("north"))
		kit.AwaitCluster(ctx, hub, "north", api.ConditionReady, api.ReasonJobSetMissing)
		kit.Await(ctx, hub, job, api.ConditionPending, api.ReasonWaitingForCluster, "north: not Ready (JobSetMissing)")

		Expect(north.Kubectl(ctx, "create", "-f", crd)).To(ContainSubstring("created"))
		start(ctx)
		kit.Await(ctx, hub, job, api.ConditionRunning, "", "on north")

		By("creating a missing namespace only on this worker, whose chart allows it")
		const only = "only-on-the-hub"
		Expect(hub.CreateNamespace(ctx, only)).To(Succeed())
		DeferCleanup(func(ctx SpecContext) { kit.Clear(ctx, only, hub, north) })
		kit.Await(ctx, hub, kit.Create(ctx, hub, kit.Job(only, "job")), api.ConditionRunning, "", "on north")
		Expect(kit.Get[corev1.Namespace](ctx, north, kit.Job("", only)).Labels).To(HaveKeyWithValue("made-by", "hub"))
		Expect(kit.Exists[corev1.Namespace](ctx, east, kit.Job("", only))).To(BeFalse())
	})

	It("includes a second hub, which harms nothing of the first's", func(ctx SpecContext) {
		job := kit.Job(s.Name, "job", kit.Reschedule())
		runOnEast(ctx, job)
		second, err := running.AddHub(ctx, "second")
		Expect(err).NotTo(HaveOccurred())
		Expect(second.CreateNamespace(ctx, s.Name)).To(Succeed())
		DeferCleanup(func(ctx SpecContext) { kit.Clear(ctx, s.Name, second) })

		namesake, other := kit.Create(ctx, second, kit.Job(s.Name, "job")), kit.Create(ctx, second, kit.Job(s.Name, "other", kit.On("east")))
		kit.Await(ctx, second, namesake, api.ConditionPending, api.ReasonNameInUse, "east holds a job of this name from another hub")
		kit.Await(ctx, second, other, api.ConditionRunning, "")
		Expect(hub.Controller().Restart(ctx)).To(Succeed())
		kit.Await(ctx, hub, s.Submit(ctx, "after-restart"), api.ConditionRunning, "")
		s.ExpectOneRun(job.Name, kit.Undisturbed())
		s.ExpectOneRun(other.Name, kit.Undisturbed())

		Expect(hub.Client.Delete(ctx, job)).To(Succeed())
		kit.Await(ctx, second, namesake, api.ConditionRunning, "")
	})
}
