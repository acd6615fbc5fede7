package safety_test

import (
	"os"
	"path/filepath"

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

		By("replacing the third hub with no backup at all")
		third := kit.Get[corev1.Namespace](ctx, next, kit.Registered(metav1.NamespaceSystem)).UID
		next, err = running.AddHub(ctx, "fourth")
		Expect(err).NotTo(HaveOccurred())
		Expect(trainyard(ctx, next, "recovery", "start")).To(ContainSubstring(string(third)))
		trainyard(ctx, next, "recovery", "take-over", string(third), "--force")
		Expect(refused(ctx, next, "trainyard", "recovery", "bring-back", "--all")).To(ContainSubstring(`namespaces "` + s.Name + `" not found`))
		Expect(next.CreateNamespace(ctx, s.Name)).To(Succeed())
		trainyard(ctx, next, "recovery", "bring-back", "--all")
		trainyard(ctx, next, "recovery", "finish")
		kit.Await(ctx, next, near, api.ConditionComplete, "")
		kit.Await(ctx, next, far, api.ConditionRunning, "", "on west")
		s.ExpectOneRun("far", kit.Undisturbed())
	})
}
