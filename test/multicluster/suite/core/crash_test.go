package core_test

import (
	"bytes"
	"context"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// killAfter kills the hub when the first matching write has landed, before the hub hears so.
func killAfter(verb, resource, content string) (killed <-chan struct{}) {
	done := make(chan struct{})
	kill := sync.OnceFunc(func() {
		hub.Controller().Stop()
		close(done)
	})
	for _, proxy := range []*fleet.Proxy{hub.APIProxy, hub.Link("east"), hub.Link("west")} {
		DeferCleanup(proxy.Intercept(fleet.Hook{After: func(_ context.Context, request fleet.Request, status int) fleet.Verdict {
			if status < 300 && request.Namespace == s.Name && request.Verb == verb && request.Resource == resource && bytes.Contains(request.Body, []byte(content)) {
				kill()
			}
			return fleet.Pass
		}}))
	}
	DeferCleanup(func(ctx SpecContext) { Expect(hub.Controller().Start(ctx)).To(Succeed()) })
	return done
}

func crashSpecs() {
	// hub/dispatch fails every other write in process.
	It("runs the job exactly once", func(ctx SpecContext) {
		killed := killAfter("update", "trainjobs", "copyUID")
		job := s.Submit(ctx, "job")
		Eventually(killed).Should(BeClosed())
		Consistently(s.JobSets.Changes, "500ms").Should(BeEmpty())

		Expect(hub.Controller().Start(ctx)).To(Succeed())
		job = kit.Await(ctx, hub, job, api.ConditionRunning, "")
		kit.Finish(ctx, kit.WorkerOf(running, job), job)
		kit.Await(ctx, hub, job, api.ConditionComplete, "")
		s.ExpectOneRun("job")
	})

	It("never runs a held copy that it comes to leave unrecorded", func(ctx SpecContext) {
		kit.Configure(ctx, hub, "west", func(c *yardv1.WorkerCluster) { c.Spec.Unschedulable = true })
		killed := killAfter("create", "trainjobs", "")
		job := s.Submit(ctx, "job")
		Eventually(killed).Should(BeClosed())
		kit.Await(ctx, east, job, api.ConditionSuspended, api.ReasonSuspended, "held")
		Expect(kit.Exists[jobset.JobSet](ctx, east, job)).To(BeFalse())

		By("restarting the hub with only the other worker in reach")
		mend := kit.Cut(hub, east)
		kit.Edit(ctx, hub, kit.Registered("west"), func(c *yardv1.WorkerCluster) { c.Spec.Unschedulable = false })
		Expect(hub.Controller().Start(ctx)).To(Succeed())
		Expect(kit.Await(ctx, hub, job, api.ConditionRunning, "").Status.Placement.Cluster).To(Equal("west"))
		mend(ctx)
		kit.AwaitGone[trainerv1.TrainJob](ctx, east, job)
		s.ExpectOneRun("job")
	})
}
