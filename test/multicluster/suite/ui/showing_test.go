package ui_test

import (
	"context"
	"fmt"

	"github.com/go-rod/rod/lib/input"
	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
	"github.com/trainyard-dev/trainyard/test/multicluster/reporter"
)

const (
	names  = "tbody th a"
	markup = `<img src=x onerror=alert(1)>"'`
)

func run(ctx context.Context, name string, options ...kit.Option) *trainerv1.TrainJob {
	GinkgoHelper()
	return kit.Await(ctx, hub, s.Submit(ctx, name, options...), api.ConditionRunning, api.ReasonPodsReady)
}

// report returns once the hub has the value.
func report(ctx context.Context, job *trainerv1.TrainJob, metric, value string) {
	GinkgoHelper()
	trainer, err := reporter.For(ctx, running, client.ObjectKeyFromObject(job))
	Expect(err).NotTo(HaveOccurred())
	Expect(trainer.Report(ctx, upstream.TrainerStatus{ProgressPercentage: new(int32(40)), Metrics: []upstream.Metric{{Name: metric, Value: value}}})).To(Succeed())
	kit.Until(ctx, hub, job, func(g Gomega, job *trainerv1.TrainJob) {
		g.Expect(job.Status.TrainerStatus).To(HaveValue(HaveField("Metrics", ConsistOf(HaveField("Value", value)))))
	})
}

// awaitArchived waits for a job's first attempt, which its worker uploads a few seconds behind.
func awaitArchived(ctx context.Context, job string) {
	GinkgoHelper()
	Eventually(func() (string, error) {
		return hub.Kubectl(ctx, "trainyard", "logs", job, "--attempt", "1", "-n", s.Name)
	}).Should(ContainSubstring(fleet.SimulatedLog))
}

func showingSpecs() {
	It("a live list, which keeps its filters in the address and leaves the reader be", func(ctx SpecContext) {
		t := as(ctx, "view").visit("jobs")
		t.shows("main", "No jobs yet", "kubectl trainyard submit")
		for i := range 20 {
			s.Submit(ctx, fmt.Sprintf("idle-%02d", i), kit.Suspend(true))
		}
		busy := run(ctx, "busy", kit.Nodes(1, 2), kit.On("west"))
		t.shows(id("job:"+s.Name+"/busy/"), "Running", "PodsReady", "west", "2")

		t.press(`thead a[href*="sort=name"]`)
		t.until(textOf(names), HavePrefix("busy|idle-00|idle-01"))
		Expect(t.Keyboard.Type(input.Slash)).To(Succeed())
		Expect(t.InsertText("IDLE")).To(Succeed())
		t.until(`location.search`, Equal("?sort=name&q=IDLE"))
		t.until(textOf(names), HavePrefix("idle-00"))
		s.Submit(ctx, "idle-z", kit.Suspend(true))
		t.shows(names, "idle-z")
		t.until(`[document.activeElement.id, document.activeElement.value, document.activeElement.selectionStart]`, Equal("search,IDLE,4"))

		row := all(id("job:"+s.Name+"/idle-10/")) + "[0]"
		t.until(`(scrollTo(0, 400), getSelection().selectAllChildren(`+row+`.querySelector("a")), window.was = `+row+`.getBoundingClientRect().top, scrollY)`, Equal("400"))
		s.Submit(ctx, "idle-0", kit.Suspend(true))
		t.until(textOf(names), HavePrefix("idle-0|"))
		t.until(`[getSelection(), Math.abs(`+row+`.getBoundingClientRect().top - was) < 2]`, Equal("idle-10,true"))

		t.visit("jobs?cluster=west&state=Running").until(textOf(names), Equal("busy"))
		t.choose("#cluster", "")
		t.until(`location.search`, Equal("?state=Running"))
		t.visit("jobs?q=nothing").shows("main", "No job matches")

		kit.Edit(ctx, hub, busy, kit.TTL(0))
		kit.Finish(ctx, west, busy)
		t.visit("jobs?q=busy").shows("tbody tr", "archived", "Complete")
		t.press(names)
		t.shows("main", "The job succeeded.", "its record in the archive")
		awaitArchived(ctx, "busy")
		t.press(id("do:logs"))
		t.shows("#log", fleet.SimulatedLog)
		t.visit("usage?period=1h&by=cluster").shows("#usage tbody", "west")
		t.until(all(".chart canvas")+".length", Equal("1"))
	})

	It("why a job waits, and for whom room is held", func(ctx SpecContext) {
		run(ctx, "first", kit.Nodes(1, 3), kit.On("west"))
		for _, cluster := range []*fleet.Cluster{hub, west} {
			kit.Create(ctx, cluster, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "urgent"}, Value: 9, PreemptionPolicy: new(corev1.PreemptNever)})
		}
		kit.Await(ctx, hub, s.Submit(ctx, "large", kit.Nodes(4, 4), kit.On("west"), kit.Annotation(api.AnnotationPriorityClass, "urgent")), api.ConditionPending, api.ReasonWaitingForCluster, "room")
		s.Submit(ctx, "small", kit.Nodes(1, 1), kit.On("west"))
		t := as(ctx, "view").visit(pageOf("large"))
		t.shows("#verdict", "starts by itself", "number 1 of 2", "not enough free room", "Room is being held for it on west")
		t.press("#verdict a")
		t.shows("tbody tr", "large", "Room is held for it on west", "held for job large")
		t.until(textOf(".refusals dt"), Equal("west|east|west|east"))
		t.visit("fleet").shows(id("cluster:west"), "Ready", "3 used · 13 held · 0 free", "first")
	})

	It("why a job failed, on its first screen, and its logs", func(ctx SpecContext) {
		s.Submit(ctx, "crash", kit.Nodes(2, 1), kit.RunFor(1), kit.Env(fleet.EnvExitCode, "1"), kit.Env(fleet.EnvLogRate, "50"))
		t := as(ctx, "view").visit(pageOf("crash"))
		t.shows("h1 + .badge", "Failed")
		t.shows("#verdict", "exit code 1")
		t.shows(".output", fleet.SimulatedError)
		t.until(`document.querySelector(".output").getBoundingClientRect().bottom < innerHeight`, Equal("true"))
		t.shows("main", "Submitted", "has nodes on", "A pod failed", "crash-node-0-", "kind: TrainJob")
		t.press("#failure a")
		t.shows("#log", fleet.SimulatedError)
		t.shows("#log-note", "The log has ended.")
	})

	It("a log as it grows, by rank, with search and download", func(ctx SpecContext) {
		run(ctx, "talker", kit.Nodes(2, 0), kit.Env(fleet.EnvLogRate, "40"))
		t := as(ctx, "view").visit(pageOf("talker") + "/logs")
		t.shows("#log", "step 90 of talker-node-0-0")
		t.choose("#rank", "1")
		t.until(textOf("#log"), And(ContainSubstring("step 1 of talker-node-0-1"), Not(ContainSubstring("talker-node-0-0"))))
		t.until(`(log.scrollTop = 100, window.had = log.textContent.length, log.scrollTop)`, Equal("100"))
		t.until(`log.textContent.length > had + 1000 && log.scrollTop`, Equal("100"))
		t.focus("#search")
		Expect(t.InsertText("STEP 7 ")).To(Succeed())
		t.until(textOf("#log mark")+` + " " + `+textOf("#log-count"), HavePrefix("step 7 1 of "))
		t.until(`fetch(download.href).then(async r => r.headers.get("Content-Disposition") + " " + await r.text())`,
			And(HavePrefix("attachment; filename=talker.log "+fleet.SimulatedLog), ContainSubstring("step 8 of talker-node-0-1")))
	})

	It("curves from before the page was opened, and a sweep by any metric, all as text", func(ctx SpecContext) {
		trial := func(name, rate string) *trainerv1.TrainJob {
			return run(ctx, name, kit.Labelled(api.LabelSweep, "search"), kit.Env("LR", rate))
		}
		fast, slow := trial("fast", markup), trial("slow", "1e-5")
		report(ctx, slow, markup, "10")
		report(ctx, fast, markup, "12")
		report(ctx, fast, markup, "9")
		t := as(ctx, "view").visit(pageOf("fast"))
		points := `JSON.parse(document.querySelector(".chart").dataset.chart).lines.map(line => line.y.join(" "))`
		t.until(points, Equal("12 9"))
		t.shows("figcaption, .u-legend", markup+" 9, from 12|")
		report(ctx, fast, markup, "8")
		t.until(points, Equal("12 9 8"))

		t.visit("sweeps").press(names)
		t.until(points, Equal("12 9 8,10"))
		t.until(textOf(names), Equal("fast|slow"))
		t.shows("tbody tr", markup)
		t.press("thead a")
		t.until(textOf(names), Equal("slow|fast"))
		t.until(all("main img")+".length", Equal("0"))
		Eventually(func() string {
			table, _ := hub.Kubectl(ctx, "trainyard", "watch", "--sweep", "search", "-n", s.Name, "--timeout", "1s")
			return table
		}).Should(ContainSubstring("█▃▁"))
	})

	It("what to do when it may not, or cannot, show anything", func(ctx SpecContext) {
		s.Submit(ctx, "kept", kit.Suspend(true))
		open("--as", "stranger", "-n", s.Name).visit("jobs").shows("main", "Not allowed", "role view")
		line := hub.APIProxy
		defer line.Mend()
		t := as(ctx, "view", "--server", line.URL)
		t.visit("jobs?ns=default").shows("main", "You may not see the jobs of default")
		t.visit(pageOf("missing")).shows("main", "has no TrainJob missing")

		line.Cut()
		t.visit("queue").shows("main", "Loading")
		line.Mend()
		t.shows("main", "No job waits for room")
		t.visit("jobs").shows(names, "kept")
		line.Cut()
		t.shows("#outage", "The hub does not answer")
		t.shows(names, "kept")
		line.Mend()
		t.until(`outage.hidden`, Equal("true"))

		t.ended.Store(true)
		t.quit()
		t.shows("#outage", "Run kubectl trainyard ui again")
	})
}
