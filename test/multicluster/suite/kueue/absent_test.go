package kueue_test

import (
	. "github.com/onsi/ginkgo/v2"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func withoutKueue() {
	reapplySpec(fleet.QueueName, "east")

	It("says that nothing will resume a suspended job that names a queue, and runs it once resumed", func(ctx SpecContext) {
		job := space.Submit(ctx, "unqueued", kit.Suspend(true))
		kit.Await(ctx, hub, job, api.ConditionSuspended, api.ReasonSuspended, "Kueue is not installed", "nothing will resume it")
		kit.Edit(ctx, hub, job, kit.Suspend(false))
		finish(ctx, kit.WorkerOf(running, awaitRunning(ctx, job)), job)
	})
}
