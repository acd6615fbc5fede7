package joining_test

import (
	"context"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func besideHubSpecs() {
	kit.SideBySide(kit.Scenarios{
		"runs a job there once, and collects it": func(ctx context.Context) {
			job := runOn(ctx, local, "plain", kit.TTL(0))
			awaitLogs(ctx, job)
			Expect(kit.Get[jobset.JobSet](ctx, local, job).OwnerReferences).To(ConsistOf(HaveField("UID", job.UID)))
			kit.Finish(ctx, local, job)
			kit.AwaitGone[trainerv1.TrainJob](ctx, local, job)
			kit.AwaitGone[jobset.JobSet](ctx, local, job)
			s.ExpectOneRun(job.Name, kit.Succeeded(1))
			awaitLogs(ctx, job)
		},
		"moves a job away and back, and keeps each attempt's log": func(ctx context.Context) {
			job := runOn(ctx, local, "mover")
			for i, to := range []*fleet.Cluster{west, local} {
				Expect(trainyard(ctx, "move", job.Name, "--to", to.Name)).Error().NotTo(HaveOccurred())
				Expect(kit.AwaitAttempt(ctx, hub, job, int32(i+2)).Status.Placement.Cluster).To(Equal(to.Name))
				Expect(len(kit.Pods(ctx, local, job)) + len(kit.Pods(ctx, west, job))).To(Equal(1))
			}
			awaitLogs(ctx, job, "--attempt", "1")
		},
		"suspends a job, and stops it at its deadline": func(ctx context.Context) {
			job := runOn(ctx, local, "paused")
			kit.Edit(ctx, hub, job, kit.Suspend(true))
			Eventually(func() []corev1.Pod { return kit.Pods(ctx, local, job) }).Should(BeEmpty())
			kit.Edit(ctx, hub, job, kit.Suspend(false))
			s.ExpectOneRun(job.Name, Equal(kit.Runs{Copies: 1, JobSets: 1, Pods: 2, Running: 1}))

			late := s.Submit(ctx, "late", kit.On(local.Name), kit.Deadline(8))
			kit.Await(ctx, hub, late, api.ConditionFailed, api.ReasonDeadlineExceeded)
			kit.AwaitGone[jobset.JobSet](ctx, local, late)
		},
		"counts its room, and leaves a labelled Secret as it is": func(ctx context.Context) {
			secret := kit.Create(ctx, hub, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "pull", Labels: map[string]string{api.LabelPropagate: "true"}}})
			first := runOn(ctx, local, "first", kit.Nodes(2, 4), kit.PatchPods(upstream.PodSpecPatch{ImagePullSecrets: []corev1.LocalObjectReference{{Name: secret.Name}}}))
			second := kit.Await(ctx, hub, s.Submit(ctx, "second", kit.Nodes(1, 4), kit.On(local.Name)), api.ConditionPending, api.ReasonWaitingForCluster, "room")
			kit.Finish(ctx, local, first)
			kit.Await(ctx, hub, second, api.ConditionRunning, "")
			Expect(kit.Get[corev1.Secret](ctx, hub, secret).ResourceVersion).To(Equal(secret.ResourceVersion))
		},
	})

	It("gives a job's users no right to its copy", func(ctx SpecContext) {
		answer, _ := hub.Kubectl(ctx, "auth", "can-i", "patch", "trainjobcopies", "-n", s.Name, "--as", s.Member(ctx, "admin"))
		Expect(answer).To(HavePrefix("no"))
	})

	It("has Kueue admit a job once, even with a default queue, and gives the pods its flavor", func(ctx SpecContext) {
		Expect(hub.InstallKueue(ctx)).To(Succeed())
		kit.Edit(ctx, hub, &kueue.ResourceFlavor{ObjectMeta: metav1.ObjectMeta{Name: fleet.FlavorName}}, func(flavor *kueue.ResourceFlavor) {
			flavor.Spec.NodeLabels = map[string]string{corev1.LabelHostname: "local-1"}
		})
		queue := kit.Create(ctx, hub, &kueue.LocalQueue{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "default"}, Spec: kueue.LocalQueueSpec{ClusterQueue: fleet.QueueName}})
		kit.Until(ctx, hub, queue, func(g Gomega, queue *kueue.LocalQueue) { g.Expect(queue.Status.Conditions).NotTo(BeEmpty()) })
		job := runOn(ctx, local, "queued", kit.Nodes(1, 2))

		var workloads kueue.WorkloadList
		Expect(hub.Client.List(ctx, &workloads, client.InNamespace(s.Name))).To(Succeed())
		Expect(workloads.Items).To(ConsistOf(HaveField("OwnerReferences", ConsistOf(HaveField("UID", job.UID)))))
		Expect(kit.Pods(ctx, local, job)).To(ConsistOf(HaveField("Spec.NodeSelector", HaveKeyWithValue(corev1.LabelHostname, "local-1"))))
		// Kueue's webhook refuses a job whose runtime is missing.
		Expect(trainyard(ctx, "doctor")).To(MatchRegexp(`webhooks +ok`))
		Expect(trainyard(ctx, "suspend", job.Name)).Error().NotTo(HaveOccurred())
		Eventually(func() []corev1.Pod { return kit.Pods(ctx, local, job) }).Should(BeEmpty())
		Expect(trainyard(ctx, "resume", job.Name)).Error().NotTo(HaveOccurred())
		s.ExpectOneRun(job.Name, HaveField("Running", 1))
	})
}

func inheritanceSpecs() {
	It("takes its jobs over as they run", func(ctx SpecContext) {
		solo, err := running.AddWorker(ctx, "solo")
		Expect(err).NotTo(HaveOccurred())
		Expect(solo.InstallRuntime(ctx)).To(Succeed())
		submit := func(name string, options ...kit.Option) (*trainerv1.TrainJob, []corev1.Pod) {
			job := kit.Await(ctx, solo, kit.Create(ctx, solo, kit.Job(metav1.NamespaceDefault, name, options...)), api.ConditionRunning, "")
			return job, kit.Pods(ctx, solo, job)
		}
		long, pods := submit("long", kit.Nodes(2, 4), kit.On("elsewhere"))
		short, _ := submit("short")
		robbed, _ := submit("robbed")

		newHub, err := solo.AddHubBeside(ctx, "solo-hub")
		Expect(err).NotTo(HaveOccurred())
		kit.Await(ctx, newHub, long, api.ConditionRunning, api.ReasonWorkerUnreachable, "join NAME --beside-hub")
		kit.Finish(ctx, solo, short)
		Expect(solo.Client.Delete(ctx, kit.Get[jobset.JobSet](ctx, solo, robbed))).To(Succeed())
		Expect(newHub.Kubectl(ctx, "trainyard", "join", "solo", "--beside-hub", "--server", solo.Config.Host, "--server-ca", solo.CAFile())).To(ContainSubstring("solo is Ready"))

		Expect(kit.Await(ctx, newHub, long, api.ConditionRunning, api.ReasonPodsReady, "on solo").Status.StartTime).To(Equal(long.Status.StartTime))
		kit.Await(ctx, newHub, short, api.ConditionComplete, "")
		kit.Await(ctx, newHub, robbed, api.ConditionFailed, api.ReasonJobSetDeleted)
		Expect(kit.Pods(ctx, solo, long)).To(ConsistOf(HaveField("UID", pods[0].UID), HaveField("UID", pods[1].UID)))
		kit.Finish(ctx, solo, long)
		kit.Await(ctx, newHub, long, api.ConditionComplete, "")
	})
}
