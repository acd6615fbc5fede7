package core_test

import (
	"context"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
	"github.com/trainyard-dev/trainyard/test/multicluster/reporter"
)

func watchCollected(name, podExit, result string, code int) func(context.Context) {
	return func(ctx context.Context) {
		job := team.Submit(ctx, name, kit.Suspend(true), kit.TTL(0), kit.RunFor(0), kit.Env(fleet.EnvExitCode, podExit))
		watching := member.start("watch", job.Name)
		Eventually(watching).Should(gbytes.Say(name + " Suspended"))
		member.run("resume", job.Name)
		Expect(exits(watching, code)).To(gbytes.Say(name + " " + result))

		// Once the job is gone, the result is in its events.
		kit.AwaitGone[trainerv1.TrainJob](ctx, hub, job)
		Eventually(func() int { return member.start("watch", job.Name).Wait().ExitCode() }).Should(Equal(code))
	}
}

var watchScenarios = kit.Scenarios{
	"watch exits by the success of a job that a TTL of 0 removes": watchCollected("brief", "0", api.ConditionComplete, cli.ExitOK),
	"watch exits by the failure of a job that a TTL of 0 removes": watchCollected("doomed", "1", api.ConditionFailed, cli.ExitJobFailed),

	"watch exits by the failure of a collected job whose copy was deleted": func(ctx context.Context) {
		job := kit.Await(ctx, hub, team.Submit(ctx, "robbed", kit.On("east"), kit.TTL(0)), api.ConditionRunning, "")
		Expect(east.Client.Delete(ctx, kit.Get[trainerv1.TrainJob](ctx, east, job))).To(Succeed())
		kit.AwaitGone[trainerv1.TrainJob](ctx, hub, job)
		Eventually(func() int { return member.start("watch", job.Name).Wait().ExitCode() }).Should(Equal(cli.ExitJobFailed))
	},

	"watch prints progress as plain lines, and tells a deletion from a failure": func(ctx context.Context) {
		job := team.Submit(ctx, "reporting")
		one, all := member.start("watch", job.Name), admin.start("watch", "-A")
		kit.Await(ctx, hub, job, api.ConditionRunning, "")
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
	},

	"watch gives up at its timeout, and on a job that never was": func(ctx context.Context) {
		job := team.Submit(ctx, "idle", kit.Suspend(true))
		Expect(member.fail(cli.ExitTimeout, "watch", job.Name, "--timeout", "1s")).To(ContainSubstring("timed out"))
		Expect(member.fail(cli.ExitError, "watch", "nothing")).To(ContainSubstring("has no TrainJob nothing"))
		Eventually(member.start("watch", job.Name, "-o", "json")).Should(gbytes.Say(`"kind": "TrainJob"`))
	},
}
