package safety_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/snapshot"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// lose deletes jobs while the hub is down, and starts it again in recovery.
func lose(ctx context.Context, jobs ...*trainerv1.TrainJob) {
	GinkgoHelper()
	trainyard(ctx, hub, "recovery", "start")
	start := kit.StopFor(hub.Controller())
	for _, job := range jobs {
		Expect(hub.Client.Delete(ctx, job)).To(Succeed())
		kit.AwaitGone[corev1.ConfigMap](ctx, hub, kit.Job(job.Namespace, snapshot.Name(job)))
	}
	start(ctx)
}

// copyEtcd replaces one directory with another while the hub's control plane is down.
func copyEtcd(ctx context.Context, from, to string) {
	GinkgoHelper()
	components := []fleet.Component{fleet.Etcd, fleet.APIServer, fleet.ControllerManager, fleet.Controller}
	for _, component := range slices.Backward(components) {
		hub.Process(component).Stop()
	}
	Expect(errors.Join(os.RemoveAll(to), os.CopyFS(to, os.DirFS(from)))).To(Succeed())
	for _, component := range components {
		Expect(hub.Process(component).Start(ctx)).To(Succeed())
	}
}

func lossSpecs() {
	It("catches up with what happened after an etcd snapshot", func(ctx SpecContext) {
		s, saved := kit.NewSpace(ctx, running), filepath.Join(GinkgoT().TempDir(), "etcd")
		moved := kit.Await(ctx, hub, s.Submit(ctx, "moved", kit.On("east"), kit.Reschedule()), api.ConditionRunning, "")
		started := kit.Await(ctx, hub, s.Submit(ctx, "started", kit.On("nowhere")), api.ConditionPending, "")
		copyEtcd(ctx, hub.EtcdDir(), saved)

		kit.Edit(ctx, hub, moved, kit.On("west"))
		kit.Edit(ctx, hub, started, kit.On("west"))
		kit.Edit(ctx, hub, kit.Registered("east"), func(c *yardv1.WorkerCluster) { c.Spec.Drain = true })
		newer := kit.Await(ctx, hub, s.Submit(ctx, "newer"), api.ConditionRunning, "")
		kit.AwaitAttempt(ctx, hub, moved, 2)
		kit.Await(ctx, hub, started, api.ConditionRunning, "")

		mendEast, mendWest := kit.Cut(hub, east), kit.Cut(hub, west)
		copyEtcd(ctx, saved, hub.EtcdDir())
		Expect(kit.Exists[trainerv1.TrainJob](ctx, hub, newer)).To(BeFalse())
		trainyard(ctx, hub, "recovery", "start")
		mendEast(ctx)
		mendWest(ctx)
		kit.AwaitAttempt(ctx, hub, moved, 2)
		kit.Await(ctx, hub, started, api.ConditionRunning, "", "on west")
		Eventually(func() string { return trainyard(ctx, hub, "recovery") }).Should(ContainSubstring("1 run without a job"))
		trainyard(ctx, hub, "recovery", "bring-back", s.Name+"/newer")
		trainyard(ctx, hub, "recovery", "finish")
		kit.Await(ctx, hub, newer, api.ConditionRunning, "")
		s.ExpectOneRun("started", kit.Undisturbed())
		s.ExpectOneRun("newer", kit.Undisturbed())
		Expect(s.JobSets.UIDs("moved")).To(HaveLen(2))
	})

	It("lists the runs that have no job, and brings back or deletes each as it is told", func(ctx SpecContext) {
		s := kit.NewSpace(ctx, running)
		kept, dropped := s.Submit(ctx, "kept", kit.On("east"), kit.Reschedule()), s.Submit(ctx, "dropped", kit.On("west"))
		kit.Await(ctx, hub, kept, api.ConditionRunning, "")
		kit.Await(ctx, hub, dropped, api.ConditionRunning, "")
		lose(ctx, kept, dropped)

		fresh := kit.Await(ctx, hub, s.Submit(ctx, "fresh"), api.ConditionPending, api.ReasonRecovering)
		Eventually(func() string { return trainyard(ctx, hub, "recovery") }).Should(MatchRegexp(`(?s)/kept +east +Running.*/dropped +west +Running`))
		Expect(refused(ctx, hub, "trainyard", "recovery", "finish")).To(ContainSubstring("2 runs without a job"))
		Expect(refused(ctx, hub, "trainyard", "recovery", "delete", "kept")).To(ContainSubstring("NAMESPACE/NAME"))
		trainyard(ctx, hub, "recovery", "bring-back", s.Name+"/kept")
		trainyard(ctx, hub, "recovery", "delete", "--all")
		Expect(trainyard(ctx, hub, "recovery", "finish")).To(ContainSubstring("not in recovery"))

		kit.AwaitGone[trainerv1.TrainJob](ctx, west, dropped)
		kit.Await(ctx, hub, fresh, api.ConditionRunning, "")
		Expect(kit.Await(ctx, hub, kept, api.ConditionRunning, "").Annotations).To(HaveKey(api.AnnotationReschedule))
		s.ExpectOneRun("kept", kit.Undisturbed())
		kit.Finish(ctx, east, kept)
		kit.Await(ctx, hub, kept, api.ConditionComplete, "")
	})

	It("waits for a silent worker until it is told to go on, and then keeps the run that turns up", func(ctx SpecContext) {
		s := kit.NewSpace(ctx, running)
		job := kit.Await(ctx, hub, s.Submit(ctx, "job", kit.On("west")), api.ConditionRunning, "")
		mend := kit.Cut(hub, west)
		lose(ctx, job)
		s.Submit(ctx, "job", kit.Labelled(api.LabelRestore, "monday"))
		kit.Await(ctx, hub, job, api.ConditionPending, api.ReasonRecovering, "may be running on west")
		trainyard(ctx, hub, "recovery", "finish", "--without", "west")
		kit.Await(ctx, hub, job, api.ConditionRunning, "", "on east")

		mend(ctx)
		Eventually(func() string { return trainyard(ctx, hub, "recovery") }).Should(MatchRegexp(`/job +west +Running`))
		Expect(refused(ctx, hub, "trainyard", "recovery", "bring-back", "--all")).To(ContainSubstring("another job of this name"))
		Expect(kit.Get[trainerv1.TrainJob](ctx, west, job).DeletionTimestamp).To(BeNil())
		trainyard(ctx, hub, "recovery", "delete", s.Name+"/job")
		kit.AwaitGone[trainerv1.TrainJob](ctx, west, job)
		Eventually(func() []string {
			return kit.Get[yardv1.Recovery](ctx, hub, kit.Registered(yardv1.RecoveryName)).Spec.Unanswered
		}).Should(BeEmpty())
	})

	It("takes jobs from a backup tool, with or without their status, and runs one again that is created anew", func(ctx SpecContext) {
		s := kit.NewSpace(ctx, running, kit.On("east"))
		late, bare, done := s.Submit(ctx, "late"), s.Submit(ctx, "bare"), s.Submit(ctx, "done", kit.RunFor(0.1))
		late, bare = kit.Await(ctx, hub, late, api.ConditionRunning, ""), kit.Await(ctx, hub, bare, api.ConditionRunning, "")
		done = kit.Await(ctx, hub, done, api.ConditionComplete, "")
		frozen := kit.Get[corev1.ConfigMap](ctx, hub, kit.Job(s.Name, snapshot.Name(late)))
		lose(ctx, late, bare, done)

		frozen.OwnerReferences, frozen.UID, frozen.ResourceVersion = nil, "", ""
		kit.Create(ctx, hub, frozen)
		restore := func(job *trainerv1.TrainJob) *trainerv1.TrainJob {
			return s.Submit(ctx, job.Name, func(again *trainerv1.TrainJob) { again.Spec = job.Spec }, kit.Labelled(api.LabelRestoreName, "monday"))
		}
		created := restore(late)
		written := created.DeepCopy()
		written.Status = late.Status
		Expect(hub.Client.Status().Patch(ctx, written, client.MergeFrom(created))).To(Succeed())
		restore(bare)
		restore(done)
		kit.Await(ctx, hub, done, api.ConditionComplete, "")
		trainyard(ctx, hub, "recovery", "finish")

		Expect(kit.Await(ctx, hub, late, api.ConditionRunning, "").Status.StartTime).To(Equal(late.Status.StartTime))
		kit.Await(ctx, hub, bare, api.ConditionRunning, "")
		Expect(kit.Get[corev1.ConfigMap](ctx, hub, frozen)).To(And(HaveField("UID", frozen.UID), HaveField("OwnerReferences", HaveLen(1))))
		s.ExpectOneRun("late", kit.Undisturbed())
		s.ExpectOneRun("bare", kit.Undisturbed())
		s.ExpectOneRun("done", kit.Succeeded(1))

		Expect(hub.Client.Delete(ctx, done)).To(Succeed())
		kit.Await(ctx, hub, s.Submit(ctx, "done", kit.RunFor(0.1)), api.ConditionComplete, "")
		Eventually(func() []types.UID { return s.JobSets.UIDs("done") }).Should(HaveLen(2))
	})
}
