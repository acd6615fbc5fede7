package core_test

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func clusterNamed(name string) *yardv1.WorkerCluster {
	GinkgoHelper()
	var list yardv1.WorkerClusterList
	Expect(json.Unmarshal([]byte(admin.run("clusters", "-o", "json", "-l", api.LabelClusterName+"="+name)), &list)).To(Succeed())
	Expect(list.Items).To(HaveLen(1))
	return &list.Items[0]
}

func clustersSpecs() {
	It("shows the GPUs in use on each", func(ctx SpecContext) {
		team.Submit(ctx, "half", kit.On("east"), kit.Nodes(2, 2))
		DeferCleanup(kit.Clear, team.Name, hub, east)
		Eventually(admin.run).WithArguments("clusters").Should(MatchRegexp(`east +Ready +Open +█{8}░{8} 4/8 +1 .*\nwest +Ready +Open +░{16} 0/8 +0 `))
		Expect(admin.run("clusters", "-o", "wide")).To(ContainSubstring("VERSION"))
		Expect(admin.run("clusters", "-o", "name")).To(Equal("workercluster.trainyard.dev/east\nworkercluster.trainyard.dev/west\n"))
	})

	It("says so when the context is not a hub", func() {
		Expect(user(east.Kubeconfig).fail(cli.ExitError, "clusters")).To(ContainSubstring("not a Trainyard hub"))
	})

	It("steers jobs, and drain says truly what moves", func(ctx SpecContext) {
		Expect(admin.fail(cli.ExitError, "cordon", "north")).To(ContainSubstring("no cluster north"))
		Expect(admin.run("cordon", "west")).To(ContainSubstring("west is cordoned"))
		// The hub has seen the cordon once its status says so.
		Eventually(clusterNamed).WithArguments("west").Should(HaveField("Status.Scheduling", yardv1.SchedulingCordoned))
		fixed, movable := team.Submit(ctx, "fixed"), team.Submit(ctx, "movable", kit.Reschedule())
		kit.Await(ctx, hub, fixed, api.ConditionRunning, "")
		kit.Await(ctx, hub, movable, api.ConditionRunning, "")
		Expect(admin.run("uncordon", "west")).To(ContainSubstring("west takes new jobs"))

		plan := And(MatchRegexp(`default +fixed +Running +stays`), MatchRegexp(`default +movable +Running +moves`))
		Expect(admin.run("drain", "east", "--dry-run")).To(plan)
		Expect(clusterNamed("east").Spec.Drain).To(BeFalse())
		Expect(admin.run("drain", "east")).To(plan)
		Eventually(member.run).WithArguments("describe", movable.Name).Should(MatchRegexp(`(?s)west \(attempt 2\).*Earlier attempts:.*east .* Drain`))
		Expect(kit.Get[trainerv1.TrainJob](ctx, hub, fixed).Status.Placement.Cluster).To(Equal("east"))

		admin.run("uncordon", "east")
		Expect(clusterNamed("east").Scheduling()).To(Equal(yardv1.SchedulingOpen))
	})
}
