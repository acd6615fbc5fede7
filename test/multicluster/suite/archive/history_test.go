package archive_test

import (
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// gpuSeconds sums the pods' own times, by cluster.
func gpuSeconds() map[string]int64 {
	last, sums := map[types.UID]*corev1.Pod{}, map[string]int64{}
	for _, change := range s.Pods.Changes() {
		last[change.Object.UID] = change.Object
	}
	for _, pod := range last {
		var scheduled corev1.PodCondition
		Expect(pod.Status.Conditions).To(ContainElement(HaveField("Type", corev1.PodScheduled), &scheduled))
		cluster, _, _ := strings.Cut(pod.Spec.NodeName, "-")
		gpus := pod.Spec.Containers[0].Resources.Limits[fleet.GPU]
		sums[cluster] += gpus.Value() * (pod.Status.ContainerStatuses[0].State.Terminated.FinishedAt.Unix() - scheduled.LastTransitionTime.Unix())
	}
	return sums
}

func historySpecs() {
	It("whose usage is the sum of the pods' times", func(ctx SpecContext) {
		paused := s.Submit(ctx, "paused", kit.Nodes(2, 3), kit.On("west"))
		kit.Await(ctx, hub, paused, api.ConditionRunning, "")
		jobs := []*trainerv1.TrainJob{
			s.Submit(ctx, "wide", kit.Nodes(2, 4), kit.RunFor(3), kit.TTL(0)), s.Submit(ctx, "waits", kit.Nodes(1, 1), kit.RunFor(2), kit.TTL(0)),
			s.Submit(ctx, "fails", kit.Nodes(2, 2), kit.RunFor(2), kit.Env(fleet.EnvExitCode, "1"), kit.TTL(0)), paused,
		}
		kit.AwaitGone[trainerv1.TrainJob](ctx, hub, jobs[0])
		Expect(west.Controller().Restart(ctx)).To(Succeed())
		run(ctx, "suspend", paused.Name)
		kit.AwaitGone[trainerv1.TrainJob](ctx, hub, jobs[1])
		Eventually(kit.Pods).WithArguments(ctx, west, paused).Should(BeEmpty())
		run(ctx, "resume", paused.Name)
		kit.Await(ctx, hub, paused, api.ConditionRunning, "")
		kit.AwaitGone[trainerv1.TrainJob](ctx, hub, jobs[2])
		for _, pod := range kit.Pods(ctx, west, paused) {
			endTrainer(ctx, &pod, corev1.PodSucceeded, 0, "")
		}
		kit.Await(ctx, hub, paused, api.ConditionComplete, "")

		want := gpuSeconds()
		Expect(decoded[logsv1.Usage](ctx, "usage", "--by", "cluster")).To(HaveField("Rows", ConsistOf(
			logsv1.UsageRow{Name: "east", Jobs: 3, GPUSeconds: want["east"]}, logsv1.UsageRow{Name: "west", Jobs: 1, GPUSeconds: want["west"]})))
		Expect(run(ctx, "history", "--state", "failed")).To(MatchRegexp(`^JOB .*\nfails +\w{8} +Failed .* east +4 .*\n$`))
		Expect(run(ctx, "describe", "fails")).To(And(ContainSubstring("the job is gone"), ContainSubstring("| "+fleet.SimulatedError)))
		Expect(trainyard(ctx, "usage", "-A")).Error().To(MatchError(ContainSubstring("forbidden")))

		response, err := http.Get(hub.Controller().MetricsURL)
		Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		Expect(io.ReadAll(response.Body)).To(MatchRegexp(`trainyard_gpu_seconds_total{cluster="east",namespace="%s"} [1-9]`, s.Name))
	})

	It("that names the submitter, whatever they say, of a job deleted while the hub is down", func(ctx SpecContext) {
		job := kit.Job(s.Name, "mine", kit.Nodes(1, 1), kit.Annotation(api.AnnotationSubmittedBy, "someone-else"))
		config := *hub.Config
		config.Impersonate.UserName = researcher
		own, err := client.New(&config, client.Options{Scheme: hub.Client.Scheme()})
		Expect(err).NotTo(HaveOccurred())
		Expect(own.Create(ctx, job)).To(Succeed())
		for _, change := range []string{"=someone-else", "-"} {
			Expect(hub.Kubectl(ctx, "annotate", "trainjob", job.Name, "-n", s.Name, "--overwrite", api.AnnotationSubmittedBy+change)).Error().NotTo(HaveOccurred())
		}
		Expect(kit.Await(ctx, hub, job, api.ConditionRunning, "").Annotations).To(HaveKeyWithValue(api.AnnotationSubmittedBy, researcher))

		store, err := running.Archive.Store(fleet.ArchiveAdmin)
		Expect(err).NotTo(HaveOccurred())
		id := string(kit.Get[trainerv1.TrainJob](ctx, hub, job).Status.Placement.CopyUID)
		Eventually(store.List).WithArguments(ctx, "history/v1/running/", "").Should(ContainElement(ContainSubstring(id)))
		start := kit.StopFor(hub.Controller())
		Expect(own.Delete(ctx, job)).To(Succeed())
		start(ctx)
		Eventually(decoded[logsv1.History]).WithArguments(ctx, "history", "--submitted-by", researcher).Should(HaveField("Jobs", ConsistOf(HaveField("State", logsv1.StateDeleted))))
		Expect(run(ctx, "describe", job.Name, "--id", id[:8])).To(ContainSubstring("deleted before it had a result"))
	})
}
