package safety_test

import (
	"context"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

func lossSpecs() {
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

func newHubSpecs() {
	It("gives a new hub every run, once the old one is dead or forced out", func(ctx SpecContext) {
		s := kit.NewSpace(ctx, running)
		token := kit.Create(ctx, hub, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "token", Labels: map[string]string{api.LabelPropagate: "true"}}, StringData: map[string]string{"key": "one"},
		})
		runtime := s.NewRuntime(ctx, "own")
		runtime.Spec.RunPolicy = &trainerv1.RunPolicy{TTLSecondsAfterFinished: new(int32(3600))}
		runtime.Spec.Template.Spec.ReplicatedJobs[0].Template.Spec.Template.Spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: token.Name}}
		own := kit.Runtime(trainerv1.TrainingRuntimeKind, kit.Create(ctx, hub, runtime).Name)
		near := kit.Await(ctx, hub, s.Submit(ctx, "near", kit.On("east"), own, kit.Deadline(3600)), api.ConditionRunning, "")
		far := kit.Await(ctx, hub, s.Submit(ctx, "far", kit.On("west"), kit.Reschedule()), api.ConditionRunning, "")
		done := kit.Await(ctx, hub, s.Submit(ctx, "done", kit.On("east"), own, kit.RunFor(0.1)), api.ConditionComplete, "")
		later := kit.Await(ctx, hub, s.Submit(ctx, "later", kit.On("nowhere")), api.ConditionPending, api.ReasonWaitingForCluster)

		file := filepath.Join(GinkgoT().TempDir(), "hub backup.json")
		Expect(trainyard(ctx, hub, "backup", file)).To(ContainSubstring("no credentials"))
		Expect(os.ReadFile(file)).NotTo(Or(ContainSubstring(`"kubeconfig"`), ContainSubstring(`"secrets"`)))
		trainyard(ctx, hub, "backup", file, "--include-credentials")

		By("running a job after the backup that was waiting in it")
		kit.Edit(ctx, hub, later, kit.On("west"))
		kit.Await(ctx, hub, later, api.ConditionRunning, "")

		next, err := running.AddEmptyHub(ctx, "next")
		Expect(err).NotTo(HaveOccurred())
		Expect(trainyard(ctx, next, "restore", file, "--dry-run")).To(MatchRegexp(`(?s)create +WorkerCluster east.*keep +ClusterTrainingRuntime.*create +TrainJob \S+/near`))
		Expect(kit.Exists[yardv1.WorkerCluster](ctx, next, kit.Registered("east"))).To(BeFalse())
		Expect(refused(ctx, next, "trainyard", "restore", file)).To(And(ContainSubstring("is alive"), ContainSubstring("--force")))
		Expect(kit.Exists[trainerv1.TrainJob](ctx, next, near)).To(BeFalse())
		Expect(hub.AwaitReady(ctx, "east")).To(Succeed())

		By("forcing the takeover while west is cut off")
		link := hub.Link("west")
		link.Cut()
		DeferCleanup(link.Mend)
		kit.AwaitCluster(ctx, next, "west", api.ConditionReady, api.ReasonUnreachable)
		Expect(trainyard(ctx, next, "restore", file, "--force")).To(And(ContainSubstring("is in recovery"), ContainSubstring("west has not answered")))
		DeferCleanup(func(ctx SpecContext) {
			Expect(hub.Client.DeleteAllOf(ctx, &trainerv1.TrainJob{}, client.InNamespace(s.Name))).To(Succeed())
			kit.Clear(ctx, s.Name, next, east, west)
		})
		Expect(kit.Await(ctx, next, near, api.ConditionRunning, "").Status.StartTime).To(Equal(near.Status.StartTime))
		kit.Await(ctx, next, far, api.ConditionPending, api.ReasonRecovering, "west")
		kit.Await(ctx, next, later, api.ConditionPending, api.ReasonRecovering, "west")
		Expect(refused(ctx, next, "trainyard", "recovery", "finish")).To(ContainSubstring("--without west"))

		link.Mend()
		kit.Await(ctx, next, far, api.ConditionRunning, "", "on west")
		kit.Await(ctx, next, later, api.ConditionRunning, "", "on west")
		trainyard(ctx, next, "recovery", "finish")
		Expect(trainyard(ctx, next, "restore", file)).To(And(ContainSubstring("Created 0 objects"), ContainSubstring("not in recovery")))

		By("keeping the old hub off the runs")
		kit.AwaitCluster(ctx, hub, "east", api.ConditionReady, api.ReasonSuperseded)
		kit.Await(ctx, hub, far, api.ConditionPending, api.ReasonSuperseded)
		Expect(hub.Client.Delete(ctx, near)).To(Succeed())

		Expect(kit.Get[trainerv1.TrainJob](ctx, next, done).Status).To(And(HaveField("Conditions", done.Status.Conditions), HaveField("CompletionTime", done.Status.CompletionTime)))
		Expect(trainyard(ctx, next, "logs", "done", "-n", s.Name)).To(ContainSubstring(fleet.SimulatedLog))
		Expect(trainyard(ctx, next, "describe", "done", "-n", s.Name)).To(ContainSubstring("runPolicy"))
		kit.Edit(ctx, next, token, func(token *corev1.Secret) { token.Data["key"] = []byte("two") })
		kit.Until(ctx, east, token, func(g Gomega, token *corev1.Secret) { g.Expect(string(token.Data["key"])).To(Equal("two")) })
		for _, name := range []string{"near", "far", "later"} {
			s.ExpectOneRun(name, kit.Undisturbed())
		}
		s.ExpectOneRun("done", kit.Succeeded(1))
		kit.Finish(ctx, east, near)
		kit.Await(ctx, next, near, api.ConditionComplete, "")

		By("replacing that hub too, which has died, from a backup without credentials")
		trainyard(ctx, next, "backup", file)
		next.Controller().Stop()
		Expect(next.Client.DeleteAllOf(ctx, &trainerv1.TrainJob{}, client.InNamespace(s.Name))).To(Succeed())
		next, err = running.AddEmptyHub(ctx, "third")
		Expect(err).NotTo(HaveOccurred())
		Expect(trainyard(ctx, next, "restore", file)).To(ContainSubstring("kubectl trainyard join"))
		for _, worker := range running.Workers() {
			trainyard(ctx, next, "join", worker.Name, "--worker-kubeconfig", worker.Kubeconfig)
		}
		kit.Await(ctx, next, far, api.ConditionRunning, "", "on west")
		trainyard(ctx, next, "recovery", "finish")
		s.ExpectOneRun("far", kit.Undisturbed())
		s.ExpectOneRun("near", kit.Succeeded(1))
	})
}
