package ui_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

const buttons = "#actions :is(a, button)"

func actingSpecs() {
	It("for an editor, on a job, and asks before work is lost", func(ctx SpecContext) {
		job := run(ctx, "work", kit.Nodes(1, 1), kit.Annotation(api.AnnotationClusterPreference, api.LabelClusterName+"=east"))
		t := as(ctx, "edit").visit(pageOf("work"))
		t.until(textOf(buttons), Equal("Logs|Suspend…|Move…|Rerun|Delete…"))
		t.press(id("do:suspend"))
		t.shows("#confirm", "since its last checkpoint")
		t.press("#cancel")
		Expect(kit.Get[trainerv1.TrainJob](ctx, hub, job).Generation).To(Equal(job.Generation))
		confirm := func(action, outcome string) {
			GinkgoHelper()
			t.press(id("do:" + action))
			if action == "move" {
				t.choose("#to", "west")
			}
			t.press("#yes")
			t.shows("#outcome", outcome)
		}
		confirm("suspend", "Job work is suspended.")
		t.shows("h1 + .badge", "Suspended")
		confirm("move", "It must be resumed first.")
		t.press(id("do:stay"))
		t.shows("#outcome", "no longer asked to move")
		t.press(id("do:resume"))
		t.shows("h1 + .badge", "Running")
		confirm("move", "Job work leaves east once west has room.")
		t.shows("#timeline", "Left east", "Attempt 2 has nodes on west")

		awaitArchived(ctx, "work")
		t.press(id("do:logs"))
		t.choose("#attempt", "1")
		t.shows("#log-note", "The log has ended.")
		t.shows("#log", "simulated")
		t.visit(pageOf("work")).press(id("do:rerun"))
		t.shows("#outcome", "a rerun of work")
		t.shows("#facts", "edit-user")
		confirm("delete", "is deleted.")
		t.visit("jobs?past=no").until(textOf(names), Equal("work"))

		By("leaving alone a new job of the same name")
		t.visit(pageOf("work")).press(id("do:delete"))
		t.focus("#yes")
		Expect(hub.Client.Delete(ctx, job)).To(Succeed())
		successor := s.Submit(ctx, "work", kit.Suspend(true))
		t.shows("main", "Another job has taken this name")
		t.until(post(pageOf("work")+"/delete?uid="+string(job.UID)), ContainSubstring("nothing was done"))
		Expect(kit.Get[trainerv1.TrainJob](ctx, hub, successor).DeletionTimestamp).To(BeNil())
		t.visit("fleet").until(textOf(".cluster h2, .cluster .actions"), Equal("east|west"))
	})

	It("for a viewer, on nothing", func(ctx SpecContext) {
		job := run(ctx, "work")
		t := as(ctx, "view").visit(pageOf("work"))
		t.until(textOf(buttons), Equal("Logs"))
		t.visit(pageOf("work")+"/confirm/delete?uid="+string(job.UID)).shows("main", "You cannot do that")
		for _, path := range []string{pageOf("work") + "/delete?uid=" + string(job.UID), "fleet/east/cordon"} {
			t.until(post(path), ContainSubstring("is forbidden"))
		}
	})

	It("for an administrator, on a cluster, and shows first what a drain would do", func(ctx SpecContext) {
		onWest := kit.Annotation(api.AnnotationClusterPreference, api.LabelClusterName+"=west")
		run(ctx, "rooted", onWest)
		mobile := run(ctx, "mobile", onWest, kit.Reschedule())
		kit.Configure(ctx, hub, "west", func(*yardv1.WorkerCluster) {})
		t := open().visit("fleet")
		t.press(id("cordon:west"))
		t.shows(id("cluster:west"), "Cordoned")
		t.press(id("uncordon:west"))
		t.shows("#outcome", "Cluster west takes new jobs.")
		t.press(id("drain:west"))
		t.until(textOf("tbody tr"), MatchRegexp(`mobile.*moves.*east can take it\|rooted.*stays`))
		Expect(kit.Get[yardv1.WorkerCluster](ctx, hub, kit.Registered("west")).Spec.Drain).To(BeFalse())
		t.press("#yes")
		t.shows(id("cluster:west"), "Draining")
		Expect(kit.AwaitAttempt(ctx, hub, mobile, 2).Status.Placement.Cluster).To(Equal(east.Name))
		t.shows(id("cluster:east"), "mobile")
		t.press(id("uncordon:west"))

		kit.Cut(hub, west)
		t.shows(id("cluster:west"), "last ones known", "doctor")
	})
}

// post is what a page would send if it had the button, and the page that comes back.
func post(path string) string {
	return fmt.Sprintf(`fetch(%q, {method: "POST"}).then(r => r.text())`, path)
}
