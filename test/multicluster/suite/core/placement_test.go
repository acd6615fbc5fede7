package core_test

import (
	"context"
	"fmt"
	"strings"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func byReason(ctx context.Context) map[string][]*trainerv1.TrainJob {
	GinkgoHelper()
	var jobs trainerv1.TrainJobList
	Expect(hub.Client.List(ctx, &jobs, client.InNamespace(s.Name))).To(Succeed())
	sorted := map[string][]*trainerv1.TrainJob{}
	for i := range jobs.Items {
		reason := lifecycle.Current(&jobs.Items[i]).Reason
		sorted[reason] = append(sorted[reason], &jobs.Items[i])
	}
	return sorted
}

func awaitCounts(ctx context.Context, runs, waits int) map[string][]*trainerv1.TrainJob {
	GinkgoHelper()
	var sorted map[string][]*trainerv1.TrainJob
	Eventually(func() []int {
		sorted = byReason(ctx)
		return []int{len(sorted[api.ReasonPodsReady]), len(sorted[api.ReasonWaitingForCluster])}
	}).Should(Equal([]int{runs, waits}))
	return sorted
}

func expectAllSchedulable(pods *kit.History[*corev1.Pod]) {
	GinkgoHelper()
	Expect(pods.Changes()).NotTo(BeEmpty())
	for _, change := range pods.Changes() {
		Expect(change.Object.Status.Conditions).NotTo(ContainElement(HaveField("Reason", corev1.PodReasonUnschedulable)), change.Object.Name)
	}
}

// addToWest adds a node until the spec ends. Its pods go first, or they would wait for Kubernetes to find them orphaned.
func addToWest(ctx context.Context, node *corev1.Node) {
	GinkgoHelper()
	kit.Create(ctx, west, node)
	DeferCleanup(func(ctx SpecContext) error {
		kit.Clear(ctx, s.Name, hub, west)
		return west.Client.Delete(ctx, node)
	})
}

func placementSpecs() {
	It("starts as many of a burst as fit, and the rest as room appears", func(ctx SpecContext) {
		for i := range 15 {
			s.Submit(ctx, fmt.Sprintf("job-%02d", i), kit.Nodes(1, 1))
		}
		awaitCounts(ctx, 15, 0)
		for i := 15; i < 20; i++ {
			s.Submit(ctx, fmt.Sprintf("job-%02d", i), kit.Nodes(1, 1))
		}
		sorted := awaitCounts(ctx, 16, 4)
		Expect(lifecycle.Current(sorted[api.ReasonWaitingForCluster][0]).Message).To(Equal("no cluster can take the job: " +
			"east: not enough free room for 1 pod of nvidia.com/gpu=1; west: not enough free room for 1 pod of nvidia.com/gpu=1"))
		Eventually(func() string {
			table, _ := hub.Kubectl(ctx, "get", "workerclusters", "east")
			return strings.Join(strings.Fields(table), " ")
		}).Should(HavePrefix("NAME READY REASON SCHEDULING FREE-GPUS GPUS JOBS AGE east True Connected Open 0 8 8 "))

		By("freeing one GPU, which goes to the oldest and rewrites no other job")
		waiting, finishing := sorted[api.ReasonWaitingForCluster], sorted[api.ReasonPodsReady]
		kit.Finish(ctx, kit.WorkerOf(running, finishing[0]), finishing[0])
		Expect(awaitCounts(ctx, 16, 3)[api.ReasonWaitingForCluster]).To(Equal(waiting[1:]))
		for _, job := range finishing[1:4] {
			kit.Finish(ctx, kit.WorkerOf(running, job), job)
		}
		awaitCounts(ctx, 16, 0)
		expectAllSchedulable(s.Pods)
	})

	It("counts the jobs in flight when the hub restarts in a burst", func(ctx SpecContext) {
		var jobs []*trainerv1.TrainJob
		for i := range 15 {
			jobs = append(jobs, s.Submit(ctx, fmt.Sprintf("job-%02d", i), kit.Nodes(1, 1), kit.Suspend(true)))
		}
		// With the schedulers stopped, no placed job can show in a report before the hub is back.
		startEast, startWest := kit.StopFor(east.Process(fleet.Scheduler)), kit.StopFor(west.Process(fleet.Scheduler))
		killed := killAfter("patch", "trainjobs", api.AnnotationHold)
		for _, job := range jobs {
			kit.Edit(ctx, hub, job, kit.Suspend(false))
		}
		Eventually(killed).Should(BeClosed())
		Expect(hub.Controller().Start(ctx)).To(Succeed())
		startEast(ctx)
		startWest(ctx)
		awaitCounts(ctx, 15, 0)
		expectAllSchedulable(s.Pods)
		Expect(s.JobSets.UIDs("")).To(HaveLen(15))
	})

	It("lets small jobs pass one that fits nowhere, and gives room by priority before age", func(ctx SpecContext) {
		large := s.Submit(ctx, "large", kit.Nodes(3, 4))
		kit.Await(ctx, hub, large, api.ConditionPending, api.ReasonWaitingForCluster,
			"east: too small, even when empty, for 3 pods of nvidia.com/gpu=4", "west: too small")
		filler := kit.Await(ctx, hub, s.Submit(ctx, "filler", kit.Nodes(2, 4), kit.On("east")), api.ConditionRunning, "")

		for _, cluster := range []*fleet.Cluster{hub, east} {
			class := kit.Create(ctx, cluster, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "urgent"}, Value: 100, PreemptionPolicy: new(corev1.PreemptNever)})
			DeferCleanup(func(ctx SpecContext) error { return cluster.Client.Delete(ctx, class) })
		}
		runtime := s.NewRuntime(ctx, "urgent")
		runtime.Spec.Template.Spec.ReplicatedJobs[0].Template.Spec.Template.Spec.PriorityClassName = "urgent"
		kit.Create(ctx, hub, runtime)
		older := kit.Await(ctx, hub, s.Submit(ctx, "a-older", kit.Nodes(2, 4), kit.On("east")), api.ConditionPending, api.ReasonWaitingForCluster)
		urgent := s.Submit(ctx, "urgent", kit.Nodes(2, 4), kit.On("east"), kit.Runtime(trainerv1.TrainingRuntimeKind, "urgent"))
		kit.Await(ctx, hub, urgent, api.ConditionPending, api.ReasonWaitingForCluster)
		kit.Finish(ctx, east, filler)
		kit.Await(ctx, hub, urgent, api.ConditionRunning, "")
		Expect(kit.Get[trainerv1.TrainJob](ctx, hub, older).Status.Placement).To(BeNil())
		Expect(kit.Get[trainerv1.TrainJob](ctx, hub, large).Status.Placement).To(BeNil())
	})

	It("says what stands in the way on each cluster, and proceeds once that is put right", func(ctx SpecContext) {
		waits := func(job *trainerv1.TrainJob, fragments ...string) {
			GinkgoHelper()
			kit.Await(ctx, hub, job, api.ConditionPending, api.ReasonWaitingForCluster, fragments...)
		}
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Name}}
		kit.Configure(ctx, hub, "east", func(c *yardv1.WorkerCluster) { c.Spec.Unschedulable = true })
		job := s.Submit(ctx, "job", kit.Annotation(api.AnnotationClusterSelector, " region in (eu) "),
			kit.PatchPods(upstream.PodSpecPatch{NodeSelector: map[string]string{"disk": "fast"}}))
		waits(job, "east: does not match the cluster selector region in (eu)", "west: does not match")

		kit.Configure(ctx, hub, "west", func(c *yardv1.WorkerCluster) {
			c.Labels, c.Spec.NamespaceSelector = map[string]string{"region": "eu"}, &metav1.LabelSelector{MatchLabels: map[string]string{"team": "a"}}
		})
		waits(job, "west: its namespaceSelector excludes namespace "+s.Name)
		waits(s.Submit(ctx, "anywhere"), "east: cordoned")

		kit.Edit(ctx, west, namespace, func(n *corev1.Namespace) { delete(n.Labels, api.LabelHubAccess) })
		kit.Edit(ctx, hub, namespace, func(n *corev1.Namespace) { n.Labels["team"] = "a" })
		waits(job, "west: namespace "+s.Name+" is missing there or lacks the label")

		kit.Edit(ctx, west, namespace, func(n *corev1.Namespace) { n.Labels[api.LabelHubAccess] = "true" })
		waits(job, "west: no node matches")

		node := west.NewNode("fast")
		node.Labels["disk"] = "fast"
		addToWest(ctx, node)
		kit.Await(ctx, hub, job, api.ConditionRunning, "", "on west")
	})

	It("places against autoscaleTo, and moves a job that has not started after startTimeout", func(ctx SpecContext) {
		kit.Configure(ctx, hub, "east", func(c *yardv1.WorkerCluster) {
			c.Spec.AutoscaleTo = corev1.ResourceList{fleet.GPU: resource.MustParse("32")}
			c.Spec.StartTimeout = &metav1.Duration{Duration: 2 * time.Second}
		})
		kit.Await(ctx, hub, s.Submit(ctx, "vast", kit.Nodes(5, 8)), api.ConditionPending, api.ReasonWaitingForCluster, "east: its autoscaleTo is too small")
		job := s.Submit(ctx, "job", kit.Nodes(1, 8))
		kit.Await(ctx, hub, job, api.ConditionPending, api.ReasonUnschedulable, "on east")
		Consistently(func() int32 { return kit.Get[trainerv1.TrainJob](ctx, hub, job).Status.Placement.Attempt }, "3s").Should(BeEquivalentTo(1))

		node := west.NewNode("large")
		node.Status.Capacity[fleet.GPU], node.Status.Allocatable[fleet.GPU] = resource.MustParse("8"), resource.MustParse("8")
		addToWest(ctx, node)
		job = kit.AwaitAttempt(ctx, hub, job, 2)
		Expect(job.Status.Placement.Cluster).To(Equal("west"))
		Expect(job.Status.Placement.Departures).To(ConsistOf(And(HaveField("Cluster", "east"), HaveField("Reason", api.MoveStartTimeout))))
		Expect(kit.Exists[trainerv1.TrainJob](ctx, east, job)).To(BeFalse())
	})

	It("drains the jobs that may move, and never one that has run without reschedule", func(ctx SpecContext) {
		kit.Configure(ctx, hub, "west", func(c *yardv1.WorkerCluster) { c.Spec.Unschedulable = true })
		stays, resumed := s.Submit(ctx, "stays"), s.Submit(ctx, "resumed", kit.Nodes(2, 4))
		moves := s.Submit(ctx, "moves", kit.Reschedule(), kit.Env(fleet.EnvStopSeconds, "2"))
		gated := s.Submit(ctx, "gated", kit.PatchPods(upstream.PodSpecPatch{SchedulingGates: []corev1.PodSchedulingGate{{Name: "example.com/never"}}}))
		for _, job := range []*trainerv1.TrainJob{stays, resumed, moves} {
			kit.Await(ctx, hub, job, api.ConditionRunning, "")
		}
		kit.Await(ctx, hub, gated, api.ConditionPending, api.ReasonStarting, "scheduling gates")

		By("letting another job take the GPUs of one that is suspended, and resuming that")
		kit.Edit(ctx, hub, resumed, kit.Suspend(true))
		kit.Await(ctx, hub, s.Submit(ctx, "usurper", kit.Nodes(2, 4)), api.ConditionRunning, "")
		kit.Edit(ctx, hub, resumed, kit.Suspend(false))
		kit.Await(ctx, hub, resumed, api.ConditionPending, api.ReasonWaitingForCluster)

		kit.Configure(ctx, hub, "west", func(c *yardv1.WorkerCluster) { c.Spec.Unschedulable = false })
		kit.Configure(ctx, hub, "east", func(c *yardv1.WorkerCluster) {
			c.Spec.Drain, c.Spec.StartTimeout = true, &metav1.Duration{Duration: time.Second}
		})
		Expect(kit.AwaitAttempt(ctx, hub, moves, 2).Status.Placement.Cluster).To(Equal("west"))
		kit.ExpectNoOverlap(s.Pods, "moves")
		kit.Await(ctx, hub, gated, api.ConditionPending, api.ReasonStarting, "on west")
		for _, job := range []*trainerv1.TrainJob{stays, resumed} {
			Expect(kit.Get[trainerv1.TrainJob](ctx, hub, job).Status.Placement).To(And(HaveField("Cluster", "east"), HaveField("Move", BeNil())))
		}
		kit.Finish(ctx, east, kit.Job(s.Name, "usurper"))
		kit.Await(ctx, hub, resumed, api.ConditionRunning, "", "on east")
		s.ExpectOneRun("stays")
		s.ExpectOneRun("resumed")
	})
}
