//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// upgradeFromLastRelease installs the last release, gives it jobs, and upgrades the hub and then
// the worker with Helm. The specs then run on the upgraded clusters.
func upgradeFromLastRelease(ctx context.Context) {
	GinkgoHelper()
	install := func(c *cluster, side string) {
		c.loadArchive(fileIn(lastRelease, "trainyard-"+side+"_*.image.tar"))
		c.helm("install", "trainyard-"+side, fileIn(lastRelease, "trainyard-"+side+"-*.tgz"), "-n", api.DefaultNamespace)
	}
	By("installing the last release")
	kit.Together(func() { install(hub, "hub") }, func() { east.installJobSet(ctx); install(east, "worker") })
	hub.ensureNamespace(ctx, team)
	east.join(ctx)
	hub.kubectl("apply", "-f", testdata("shell-runtime.yaml"))

	running, finished := shellJob("old-running", east, untilFinished), shellJob("old-finished", east, "echo done")
	waiting, suspended := shellJob("old-waiting", west, "true"), shellJob("old-suspended", east, "true")
	suspended.Spec.Suspend = new(true)
	states := map[*trainerv1.TrainJob][2]string{
		running: {api.ConditionRunning, api.ReasonPodsReady}, finished: {api.ConditionComplete, "AllJobsCompleted"},
		waiting: {api.ConditionPending, api.ReasonWaitingForCluster}, suspended: {api.ConditionSuspended, api.ReasonSuspended},
	}
	for job, state := range states {
		Expect(hub.Create(ctx, job)).To(Succeed())
		hub.expectState(ctx, job, state[0], state[1])
	}
	containers, err := east.containers(ctx, running)
	Expect(err).NotTo(HaveOccurred())
	Expect(containers).To(HaveLen(1))

	for i, upgrade := range []func(...string){installHub, east.installWorker} {
		By("upgrading a chart")
		upgrade("--reset-then-reuse-values")
		probe := shellJob(fmt.Sprint("mixed-", i), east, "true")
		Eventually(hub.Create).WithArguments(ctx, probe).Should(Succeed())
		hub.expectState(ctx, probe, api.ConditionComplete, "AllJobsCompleted")
		for job, state := range states {
			hub.expectState(ctx, job, state[0], state[1])
		}
		Expect(east.containers(ctx, running)).To(Equal(containers))
		Eventually(hub.tryKubectl).WithArguments("trainyard", "logs", "-n", team, finished.Name).Should(Equal("done\n"))
	}
	Eventually(hub.kubectl).WithArguments("get", "workercluster/east", "-o", "jsonpath={.status.version}").
		Should(Satisfy(func(version string) bool { return strings.Contains(releaseImage("worker"), "_"+version+"_") }))
	Expect(hub.kubectl("trainyard", "recovery")).To(ContainSubstring("not in recovery"))
	east.finish(ctx, running)
	hub.expectState(ctx, running, api.ConditionComplete, "AllJobsCompleted")
	hub.kubectl("delete", "trainjobs", "--all", "-n", team)
}
