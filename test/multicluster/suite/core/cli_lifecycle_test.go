package core_test

import (
	"context"

	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

var lifecycleScenarios = kit.Scenarios{
	"suspend and resume stop a job and start it again, and can be repeated": func(ctx context.Context) {
		job := team.Submit(ctx, "paused")
		kit.Await(ctx, hub, job, api.ConditionRunning, "")
		Expect(member.run("suspend", job.Name)).To(Equal("Job paused is suspended.\n"))
		Expect(member.run("suspend", job.Name)).To(ContainSubstring("already suspended"))
		kit.Await(ctx, hub, job, api.ConditionSuspended, "")
		Expect(member.run("resume", job.Name, "-o", "yaml")).To(And(ContainSubstring("kind: TrainJob"), ContainSubstring("suspend: false")))
		kit.Await(ctx, hub, job, api.ConditionRunning, "")
	},

	"ttl sets and removes a TTL, and collects a finished job": func(ctx context.Context) {
		job := team.Submit(ctx, "kept", kit.RunFor(0))
		kit.Await(ctx, hub, job, api.ConditionComplete, "")
		Expect(member.fail(cli.ExitError, "suspend", job.Name)).To(ContainSubstring("a result is final"))
		Expect(member.run("ttl", job.Name, "7d")).To(ContainSubstring("7d, set by the job; the job and its logs are deleted in"))
		Expect(kit.Get[trainerv1.TrainJob](ctx, hub, job).Spec.TTLSecondsAfterFinished).To(HaveValue(BeEquivalentTo(604800)))
		Expect(member.run("ttl", job.Name, "never")).To(ContainSubstring("kept until it is deleted"))
		Expect(kit.Get[trainerv1.TrainJob](ctx, hub, job).Spec.TTLSecondsAfterFinished).To(BeNil())
		member.run("ttl", job.Name, "0")
		kit.AwaitGone[trainerv1.TrainJob](ctx, hub, job)
	},

	"ttl does not promise never where the runtime's default would apply": func(ctx context.Context) {
		job := team.Submit(ctx, "defaulted", kit.Suspend(true), withDefaults(ctx, "defaulted"))
		member.run("ttl", job.Name, "1d")
		Expect(member.fail(cli.ExitError, "ttl", job.Name, "never")).To(ContainSubstring("the default of 1h from runtime defaulted would still apply"))
		Expect(kit.Get[trainerv1.TrainJob](ctx, hub, job).Spec.TTLSecondsAfterFinished).To(HaveValue(BeEquivalentTo(86400)))
		Expect(member.run("ttl", job.Name, "default")).To(ContainSubstring("1h, set by the runtime's runPolicy"))
	},
}
