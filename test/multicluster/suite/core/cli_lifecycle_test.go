package cli_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

var _ = Describe("suspend and resume", func() {
	It("stop a job and start it again, and can be repeated", func(ctx SpecContext) {
		job := submit(ctx, "paused")
		awaitState(ctx, api.ConditionRunning, job)
		Expect(member.run("suspend", job.Name)).To(Equal("Job paused is suspended.\n"))
		Expect(member.run("suspend", job.Name)).To(ContainSubstring("already suspended"))
		awaitState(ctx, api.ConditionSuspended, job)
		Expect(member.run("resume", job.Name, "-o", "yaml")).To(And(ContainSubstring("kind: TrainJob"), ContainSubstring("suspend: false")))
		awaitState(ctx, api.ConditionRunning, job)
	})

	It("leave a queued job to Kueue, and give commands that work", func(ctx SpecContext) {
		job := submit(ctx, "queued", func(job *trainerv1.TrainJob) {
			job.Labels = map[string]string{kueueconstants.QueueLabel: fleet.QueueName}
		})
		followAdvice := func(verb string) {
			said := admin.fail(cli.ExitError, verb, job.Name)
			Expect(said).To(ContainSubstring("Kueue owns its spec.suspend"))
			_, advice, _ := strings.Cut(said, "  kubectl ")
			Expect(hub.Kubectl(ctx, strings.Fields(strings.ReplaceAll(advice, "'", ""))...)).To(ContainSubstring("patched"))
		}
		awaitState(ctx, api.ConditionRunning, job)
		followAdvice("suspend")
		awaitState(ctx, api.ConditionSuspended, job)
		followAdvice("resume")
		awaitState(ctx, api.ConditionRunning, job)
	})
})

var _ = Describe("ttl", func() {
	It("sets and removes a TTL, and collects a finished job", func(ctx SpecContext) {
		job := submit(ctx, "kept", ends(0, 0))
		awaitState(ctx, api.ConditionComplete, job)
		Expect(member.fail(cli.ExitError, "suspend", job.Name)).To(ContainSubstring("a result is final"))
		Expect(member.run("ttl", job.Name, "7d")).To(ContainSubstring("7d, set by the job; the job and its logs are deleted in"))
		Expect(latest(ctx, job).Spec.TTLSecondsAfterFinished).To(HaveValue(BeEquivalentTo(604800)))
		Expect(member.run("ttl", job.Name, "never")).To(ContainSubstring("kept until it is deleted"))
		Expect(latest(ctx, job).Spec.TTLSecondsAfterFinished).To(BeNil())
		member.run("ttl", job.Name, "0")
		awaitGone(ctx, job)
	})

	It("does not promise never where the runtime's default would apply", func(ctx SpecContext) {
		job := submit(ctx, "defaulted", suspended, withDefaults(ctx))
		member.run("ttl", job.Name, "1d")
		Expect(member.fail(cli.ExitError, "ttl", job.Name, "never")).To(ContainSubstring("the default of 1h from runtime defaulted would still apply"))
		Expect(latest(ctx, job).Spec.TTLSecondsAfterFinished).To(HaveValue(BeEquivalentTo(86400)))
		Expect(member.run("ttl", job.Name, "default")).To(ContainSubstring("1h, set by the runtime's runPolicy"))
	})
})
