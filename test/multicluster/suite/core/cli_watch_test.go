package cli_test

import (
	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/cli"
	"github.com/trainyard-dev/trainyard/test/multicluster/reporter"
)

var _ = Describe("watch", func() {
	DescribeTable("exits by the result of a job that a TTL of 0 removes at once",
		func(ctx SpecContext, name string, podExit int, result string, code int) {
			job := submit(ctx, name, suspended, collectedAtOnce, ends(0, podExit))
			watching := member.start("watch", job.Name)
			Eventually(watching).Should(gbytes.Say(name + " Suspended"))
			member.run("resume", job.Name)
			Expect(exits(watching, code)).To(gbytes.Say(name + " " + result))

			By("finding the result in the job's events once it is gone")
			awaitGone(ctx, job)
			Eventually(func() int { return member.start("watch", job.Name).Wait().ExitCode() }).Should(Equal(code))
		},
		Entry("Complete", "brief", 0, api.ConditionComplete, cli.ExitOK),
		Entry("Failed", "doomed", 1, api.ConditionFailed, cli.ExitJobFailed),
	)

	It("prints progress as plain lines, and tells a deletion from a failure", func(ctx SpecContext) {
		job := submit(ctx, "reporting")
		one, all := member.start("watch", job.Name), admin.start("watch", "-A")
		awaitState(ctx, api.ConditionRunning, job)
		pod, err := reporter.For(ctx, running, client.ObjectKeyFromObject(job))
		Expect(err).NotTo(HaveOccurred())
		Expect(pod.Report(ctx, upstream.TrainerStatus{
			ProgressPercentage: new(int32(40)), EstimatedRemainingSeconds: new(int32(600)),
			Metrics: []upstream.Metric{{Name: "loss", Value: "0.25"}},
		})).To(Succeed())
		Eventually(one).Should(gbytes.Say(`reporting Running 40% 10m left loss=0.25 \(Training`))
		Eventually(all).Should(gbytes.Say(`default/reporting Running 40%`))

		Expect(hub.Client.Delete(ctx, job)).To(Succeed())
		Expect(exits(one, cli.ExitJobDeleted).Out.Contents()).NotTo(ContainSubstring("\x1b"))
		Eventually(all).Should(gbytes.Say("default/reporting Deleted"))
		exits(all.Interrupt(), cli.ExitInterrupted)
	})

	It("gives up at its timeout, and on a job that never was", func(ctx SpecContext) {
		job := submit(ctx, "idle", suspended)
		Expect(member.fail(cli.ExitTimeout, "watch", job.Name, "--timeout", "1s")).To(ContainSubstring("timed out"))
		Expect(member.fail(cli.ExitError, "watch", "nothing")).To(ContainSubstring("has no TrainJob nothing"))
		Eventually(member.start("watch", job.Name, "-o", "json")).Should(gbytes.Say(`"kind": "TrainJob"`))
	})
})
