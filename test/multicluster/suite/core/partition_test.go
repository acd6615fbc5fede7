package core_test

import (
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func partitionSpecs() {
	It("keeps ordinary jobs, stops the others before they restart, and is tidied when it returns", func(ctx SpecContext) {
		loseEastAfter(ctx, 6*time.Second)
		keeps, finishes := kit.Job(s.Name, "keeps"), kit.Job(s.Name, "finishes", kit.TTL(600))
		deleted, overdue := kit.Job(s.Name, "deleted"), kit.Job(s.Name, "overdue")
		movable := kit.Job(s.Name, "movable", kit.Reschedule(), kit.Env(fleet.EnvStopSeconds, "2"))
		runOnEast(ctx, keeps, finishes, deleted, overdue, movable)

		mend := kit.Cut(hub, east)
		kit.Finish(ctx, east, finishes)
		Expect(hub.Client.Delete(ctx, deleted)).To(Succeed())
		kit.Edit(ctx, hub, overdue, kit.Deadline(1))
		By("placing new jobs on the other worker, even those first sent to this one")
		var newcomers []*trainerv1.TrainJob
		for i := range 8 {
			newcomers = append(newcomers, s.Submit(ctx, fmt.Sprint("new-", i)))
		}
		for _, job := range newcomers {
			kit.Await(ctx, hub, job, api.ConditionRunning, api.ReasonPodsReady, "on west")
		}

		unknown := kit.Await(ctx, hub, keeps, api.ConditionRunning, api.ReasonWorkerUnreachable, "no word from east")
		Expect(meta.FindStatusCondition(unknown.Status.Conditions, api.ConditionRunning).Status).To(Equal(metav1.ConditionUnknown))
		kit.AwaitCluster(ctx, hub, "east", api.ConditionReady, api.ReasonUnreachable)
		failed := kit.Await(ctx, hub, overdue, api.ConditionFailed, api.ReasonDeadlineExceeded)
		Expect(kit.AwaitAttempt(ctx, hub, movable, 2).Status.Placement.Cluster).To(Equal("west"))
		kit.ExpectNoOverlap(s.Pods, "movable")
		Expect(kit.Get[trainerv1.TrainJob](ctx, east, movable).Status.Execution.Fenced).To(BeTrue())

		By("restarting the hub while the worker accepts connections and never answers")
		Expect(hub.Controller().Restart(ctx)).To(Succeed())
		kit.Await(ctx, hub, s.Submit(ctx, "after-restart"), api.ConditionRunning, api.ReasonPodsReady, "on west")

		mend(ctx)
		kit.Await(ctx, hub, finishes, api.ConditionComplete, "")
		kit.AwaitAttempt(ctx, hub, keeps, 1)
		s.ExpectOneRun(keeps.Name, kit.Undisturbed())
		for _, job := range []*trainerv1.TrainJob{deleted, overdue, movable} {
			kit.AwaitGone[trainerv1.TrainJob](ctx, east, job)
			Expect(kit.Pods(ctx, east, job)).To(BeEmpty())
		}
		Expect(lifecycle.Result(kit.Get[trainerv1.TrainJob](ctx, hub, overdue))).To(Equal(lifecycle.Result(failed)))
		kit.AwaitAttempt(ctx, hub, movable, 2)
	})

	It("still stops a job before it restarts when the hub and the worker's controller restart in the cut", func(ctx SpecContext) {
		loseEastAfter(ctx, 8*time.Second)
		movable := kit.Job(s.Name, "movable", kit.Reschedule(), kit.Env(fleet.EnvStopSeconds, "2"))
		runOnEast(ctx, movable)
		mend := kit.Cut(hub, east)
		Expect(hub.Controller().Restart(ctx)).To(Succeed())
		Expect(east.Controller().Restart(ctx)).To(Succeed())
		Expect(kit.AwaitAttempt(ctx, hub, movable, 2).Status.Placement.Departures).To(ConsistOf(HaveField("Reason", api.MoveWorkerLost)))
		kit.ExpectNoOverlap(s.Pods, "movable")

		By("ignoring what the old copy says")
		old := kit.Get[trainerv1.TrainJob](ctx, east, movable)
		lifecycle.Enter(old, lifecycle.Failed("Stale", "from the old attempt"), time.Now())
		Expect(east.Client.Status().Update(ctx, old)).To(Succeed())
		mend(ctx)
		kit.AwaitGone[trainerv1.TrainJob](ctx, east, movable)
		kit.AwaitAttempt(ctx, hub, movable, 2)
	})
}

func silentControllerSpecs() {
	It("has its JobSets read for a result, and its copies deleted, before a job restarts elsewhere", func(ctx SpecContext) {
		loseEastAfter(ctx, 6*time.Second)
		keeps, movable, finishes := kit.Job(s.Name, "keeps"), kit.Job(s.Name, "movable", kit.Reschedule()), kit.Job(s.Name, "finishes", kit.Reschedule())
		runOnEast(ctx, keeps, movable, finishes)
		start := kit.StopFor(east.Controller())
		kit.Finish(ctx, east, finishes)

		kit.AwaitCluster(ctx, hub, "east", api.ConditionReady, api.ReasonNoHeartbeat)
		kit.Await(ctx, hub, keeps, api.ConditionRunning, api.ReasonWorkerUnreachable)
		Expect(kit.Await(ctx, hub, finishes, api.ConditionComplete, "").Status.Placement.Attempt).To(BeEquivalentTo(1))
		kit.AwaitAttempt(ctx, hub, movable, 2)
		kit.ExpectNoOverlap(s.Pods, "movable")

		start(ctx)
		kit.AwaitAttempt(ctx, hub, keeps, 1)
		s.ExpectOneRun(keeps.Name, kit.Undisturbed())
	})
}
