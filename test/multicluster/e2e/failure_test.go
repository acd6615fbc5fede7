//go:build e2e

package e2e

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/api"
)

var _ = Describe("A job that goes wrong", func() {
	It("fails once its restarts are used up, and leaves its logs on the worker", func(ctx SpecContext) {
		job := shellJob("crash", east, "echo the loss is NaN; exit 7")
		submit(ctx, job)

		failed := hub.expectState(ctx, job, api.ConditionFailed, "ReachedMaxRestarts")
		Expect(failed.Message).To(And(ContainSubstring("crash-node-0-0"), MatchRegexp(`code 7`)))
		Expect(east.kubectl("logs", "-n", team, "job/crash-node-0")).To(Equal("the loss is NaN\n"))
		Expect(hub.kubectl("trainyard", "logs", "-n", team, job.Name)).To(Equal("the loss is NaN\n"))
	})

	It("has the traceback of the rank that crashed in its status, with no archive", func(ctx SpecContext) {
		job := shellJob("traceback", east, "")
		job.Spec.RuntimeRef.Name, job.Spec.Trainer.Image, job.Spec.Trainer.NumNodes = "torch-distributed", nil, new(int32(2))
		job.Spec.Trainer.Command = []string{"torchrun", "--no-python", "python", "-c", `
import torch, torch.distributed as dist
dist.init_process_group("gloo")
dist.barrier()
if dist.get_rank() == 1:
    raise ValueError("no " + "labels")
dist.all_reduce(torch.ones(1))`}
		submit(ctx, job)

		failed := hub.expectState(ctx, job, api.ConditionFailed, "ReachedMaxRestarts")
		GinkgoWriter.Print(hub.kubectl("trainyard", "describe", "-n", team, job.Name))
		Expect(failed.Message).To(And(ContainSubstring("rank 1"), ContainSubstring("ValueError: no labels")))
		Expect(job.Status.LastFailure).To(And(HaveField("Rank", BeEquivalentTo(1)), HaveField("Restarts", BeEquivalentTo(3))))
		Expect(hub.kubectl("get", "trainjob", "-n", team, job.Name, "-o", "yaml")).To(ContainSubstring("]: ValueError: no labels\n"))
	})

	It("loses its pods at its deadline", func(ctx SpecContext) {
		job := shellJob("overdue", east, untilFinished)
		job.Spec.ActiveDeadlineSeconds = 60
		submit(ctx, job)
		Eventually(east.containers).WithArguments(ctx, job).Should(HaveLen(1))

		hub.expectState(ctx, job, api.ConditionFailed, api.ReasonDeadlineExceeded)
		Eventually(east.pods).WithArguments(ctx, job).Should(BeEmpty())
	})

	It("shows a bad image on the hub", func(ctx SpecContext) {
		job := shellJob("no-image", east, "true")
		job.Spec.Trainer.Image = new("localhost/no-such-image:v1")
		submit(ctx, job)

		pending := hub.expectState(ctx, job, api.ConditionPending, api.ReasonImagePullFailed)
		Expect(pending.Message).To(And(ContainSubstring("no-such-image"), ContainSubstring(east.name)))
		Expect(east.pods(ctx, job)).To(ConsistOf(HaveField("Status.ContainerStatuses",
			ConsistOf(HaveField("State.Waiting.Reason", "ErrImageNeverPull")))))
	})
})
