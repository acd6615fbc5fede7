package cli_test

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli"
)

func clusterNamed(name string) *yardv1.WorkerCluster {
	GinkgoHelper()
	var list yardv1.WorkerClusterList
	Expect(json.Unmarshal([]byte(admin.run("clusters", "-o", "json", "-l", api.LabelClusterName+"="+name)), &list)).To(Succeed())
	Expect(list.Items).To(HaveLen(1))
	return &list.Items[0]
}

var _ = Describe("clusters", func() {
	It("shows the GPUs in use on each", func(ctx SpecContext) {
		submit(ctx, "half", on("east"), gpus("2"))
		Eventually(admin.run).WithArguments("clusters").Should(MatchRegexp(`east +Ready +Open +█{8}░{8} 4/8 +1 .*\nwest +Ready +Open +░{16} 0/8 +0 `))
		Expect(admin.run("clusters", "-o", "wide")).To(ContainSubstring("VERSION"))
		Expect(admin.run("clusters", "-o", "name")).To(Equal("workercluster.trainyard.dev/east\nworkercluster.trainyard.dev/west\n"))
	})

	It("says so when the context is not a hub", func() {
		Expect(user(east.Kubeconfig).fail(cli.ExitError, "clusters")).To(ContainSubstring("not a Trainyard hub"))
	})
})

var _ = Describe("cordon, drain and uncordon", func() {
	It("steer jobs, and drain says truly what moves", func(ctx SpecContext) {
		Expect(admin.fail(cli.ExitError, "cordon", "north")).To(ContainSubstring("no cluster north"))
		Expect(admin.run("cordon", "west")).To(ContainSubstring("west is cordoned"))
		// The hub has seen the cordon once its status says so.
		Eventually(clusterNamed).WithArguments("west").Should(HaveField("Status.Scheduling", yardv1.SchedulingCordoned))
		fixed, movable := submit(ctx, "fixed"), submit(ctx, "movable", annotated(api.AnnotationReschedule, "true"))
		awaitState(ctx, api.ConditionRunning, fixed, movable)
		Expect(admin.run("uncordon", "west")).To(ContainSubstring("west takes new jobs"))

		plan := And(MatchRegexp(`default +fixed +Running +stays`), MatchRegexp(`default +movable +Running +moves`))
		Expect(admin.run("drain", "east", "--dry-run")).To(plan)
		Expect(clusterNamed("east").Spec.Drain).To(BeFalse())
		Expect(admin.run("drain", "east")).To(plan)
		Eventually(member.run).WithArguments("describe", movable.Name).Should(MatchRegexp(`(?s)west \(attempt 2\).*Earlier attempts:.*east .* Drain`))
		Expect(latest(ctx, fixed).Status.Placement.Cluster).To(Equal("east"))

		admin.run("uncordon", "east")
		Expect(clusterNamed("east").Scheduling()).To(Equal(yardv1.SchedulingOpen))
	})
})
