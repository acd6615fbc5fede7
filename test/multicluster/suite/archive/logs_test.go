package archive_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/objectstore"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// expectWhole works out each pod's log from its last version. A simulated log goes on until that
// version is stored, so it may be longer.
func expectWhole(g Gomega, printed, job string, rate int) {
	GinkgoHelper()
	var order []string
	lines := map[string]int{}
	for _, change := range s.Pods.Changes() {
		pod := change.Object
		if !strings.HasPrefix(pod.Name, job+"-node-0-0") || len(pod.Status.ContainerStatuses) == 0 || pod.Status.ContainerStatuses[0].State.Terminated == nil {
			continue
		}
		if lines[pod.Name] == 0 {
			order = append(order, pod.Name)
		}
		lines[pod.Name] = rate * int(pod.Status.ContainerStatuses[0].State.Terminated.FinishedAt.Unix()+1-pod.Status.StartTime.Unix())
	}
	var logs strings.Builder
	for _, pod := range order {
		logs.WriteString(fleet.SimulatedLog + "\n")
		for n := 1; n <= max(lines[pod], strings.Count(printed, " of "+pod+":")); n++ {
			logs.WriteString(fleet.SimulatedLine(pod, n) + "\n")
		}
	}
	g.Expect(order).NotTo(BeEmpty())
	g.Expect(printed).To(Equal(logs.String()))
}

func awaitWhole(ctx context.Context, job string, rate int, flags ...string) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		printed, err := trainyard(ctx, append([]string{"logs", job}, flags...)...)
		g.Expect(err).NotTo(HaveOccurred())
		expectWhole(g, printed, job, rate)
	}).WithPolling(time.Second).Should(Succeed())
}

func logSpecs() {
	It("of a job that is suspended, resumed, moved and collected, through a restart of its worker", func(ctx SpecContext) {
		job := s.Submit(ctx, "long", kit.Env(fleet.EnvLogRate, "500"), kit.TTL(0), kit.Annotation(api.AnnotationClusterSelector, api.LabelClusterName),
			kit.Annotation(api.AnnotationClusterPreference, api.LabelClusterName+"=east"))
		created := rank(ctx, east, job, "0").CreationTimestamp
		Eventually(time.Now).Should(BeTemporally(">", created.Add(time.Second)), "pods of one second have no order")
		run(ctx, "suspend", job.Name)
		awaitWhole(ctx, job.Name, 500)
		run(ctx, "resume", job.Name)
		kit.Await(ctx, hub, job, api.ConditionRunning, "", "on east")
		Expect(east.Controller().Restart(ctx)).To(Succeed())
		run(ctx, "move", job.Name, "--to", "west")
		endTrainer(ctx, rank(ctx, west, job, "0"), corev1.PodSucceeded, 0, "")
		kit.AwaitGone[trainerv1.TrainJob](ctx, hub, job)

		awaitWhole(ctx, job.Name, 500, "--attempt", "all")
		Expect(strings.Count(run(ctx, "logs", job.Name, "--attempt", "1"), fleet.SimulatedLog)).To(Equal(2))
		last := run(ctx, "logs", job.Name, "--tail", "2")
		Expect(strings.Count(last, "\n")).To(Equal(2))
		Expect(run(ctx, "logs", job.Name)).To(HaveSuffix(last))
		Expect(trainyard(ctx, "logs", job.Name, "--attempt", "3")).Error().To(MatchError(ContainSubstring("those that did are [1 2]")))
		for _, path := range []string{"trainjobs/long/pods?attempt=1", "trainjobs/long/log?attempt=1&pod=x", "history", "history/long", "usage"} {
			_, err := hub.Kubectl(ctx, "get", "--as", "stranger", "--raw", logsv1.FleetPath(s.Name)+"/"+path)
			Expect(err).To(MatchError(ContainSubstring("forbidden")))
		}
	})

	It("that a follower gets whole, although the node ends each stream early and the hub restarts", func(ctx SpecContext) {
		job := s.Submit(ctx, "choppy", kit.Env(fleet.EnvLogRate, "2"), kit.Env(fleet.EnvLogBreakAfter, "7"))
		pod := rank(ctx, east, job, "0")
		command, printed := exec.Command(filepath.Join(running.Dir(), "bin", "kubectl-trainyard"), "--kubeconfig", hub.Kubeconfig, "-n", s.Name, "logs", "-f", job.Name), gbytes.NewBuffer()
		session, err := gexec.Start(command, printed, GinkgoWriter)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(func() { session.Kill() })
		Eventually(printed).Should(gbytes.Say("step 8 "))
		Expect(hub.Controller().Restart(ctx)).To(Succeed())
		endTrainer(ctx, pod, corev1.PodSucceeded, 0, "")
		Eventually(session).Should(gexec.Exit(0))
		expectWhole(Default, string(printed.Contents()), job.Name, 2)
	})

	It("through an outage of the bucket, which delays no job and shows on the cluster", func(ctx SpecContext) {
		running.Archive.Stop()
		DeferCleanup(func(ctx SpecContext) error { return running.Archive.Start(ctx) })
		first, next := s.Submit(ctx, "first", kit.Nodes(2, 4), kit.RunFor(1), kit.TTL(0)), s.Submit(ctx, "next", kit.Nodes(2, 4), kit.RunFor(1))
		kit.Await(ctx, hub, next, api.ConditionComplete, "")
		// The node still has it.
		awaitWhole(ctx, next.Name, 20)
		kit.AwaitCluster(ctx, hub, "east", api.ConditionArchiveFailing, api.ReasonUploadFailed, "connection refused")
		kit.AwaitGone[trainerv1.TrainJob](ctx, hub, first)
		Expect(trainyard(ctx, "history")).Error().To(MatchError(ContainSubstring("the archive cannot be read: its server does not answer")))

		Expect(running.Archive.Start(ctx)).To(Succeed())
		awaitWhole(ctx, first.Name, 20)
		kit.Until(ctx, hub, kit.Registered("east"), func(g Gomega, c *yardv1.WorkerCluster) {
			g.Expect(meta.FindStatusCondition(c.Status.Conditions, api.ConditionArchiveFailing)).To(BeNil())
		})
	})

	It("that another worker can neither read nor overwrite", func(ctx SpecContext) {
		if !running.Archive.Real() {
			Skip("only SeaweedFS checks policies, and it needs micromamba on the PATH")
		}
		own, err := running.Archive.Store("east")
		Expect(err).NotTo(HaveOccurred())
		other, err := running.Archive.Store("west")
		Expect(err).NotTo(HaveOccurred())
		folder, object := "logs/v1/"+string(kit.Get[yardv1.WorkerCluster](ctx, hub, kit.Registered("east")).Status.Identity)+"/", objectstore.Compress([]byte("mine"), "")
		Expect(own.Put(ctx, folder+"probe", object)).To(Succeed())
		Expect(own.List(ctx, folder, "")).To(ContainElement(folder + "probe"))

		denied := MatchError(ContainSubstring("Access Denied"))
		Expect(other.Get(ctx, folder+"probe", 100)).Error().To(denied)
		Expect(other.List(ctx, folder, "")).Error().To(denied)
		Expect(other.Put(ctx, folder+"probe", object)).To(denied)
		Expect(other.Delete(ctx, folder+"probe")).To(denied)
		Expect(own.Put(ctx, "history/v1/probe", object)).To(denied)
	})
}
