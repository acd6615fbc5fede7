package kueue_test

import (
	"context"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func kueueOnAWorker() {
	onEast := kit.On("east")
	BeforeAll(func(ctx SpecContext) { installKueue(ctx, east) })

	reapplySpec(fleet.QueueName, "east", "east")

	It("keeps the patch of a worker's webhook, which has Kueue's called twice", func(ctx SpecContext) {
		reinvokeKueue(ctx, east)
		job := awaitRunning(ctx, space.Submit(ctx, "patched", onEast))
		kit.Pause(ctx, running, job)
		linux := map[string]string{corev1.LabelOSStable: "linux"}
		kit.Edit(ctx, hub, job, kit.PatchPods(upstream.PodSpecPatch{NodeSelector: linux}))
		kit.Edit(ctx, hub, job, kit.Suspend(false))
		finish(ctx, east, job)
		Expect(kit.Pods(ctx, east, job)).To(ConsistOf(And(
			HaveField("Annotations", HaveKeyWithValue("example.com/network", "fast")), HaveField("Spec.NodeSelector", linux))))
	})

	It("counts an MPI job's nodes, at the priority that the job names", func(ctx SpecContext) {
		kit.Create(ctx, east, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "pods-first"}, Value: 700})
		runtime := space.NewRuntime(ctx, "mpi")
		runtime.Spec.MLPolicy.MLPolicySource = upstream.MLPolicySource{MPI: &upstream.MPIMLPolicySource{}}
		steps := &runtime.Spec.Template.Spec.ReplicatedJobs
		*steps = append(*steps, *(*steps)[0].DeepCopy())
		(*steps)[0].Name, (*steps)[1].Template.Labels = "launcher", nil
		kit.Create(ctx, hub, runtime)
		job := awaitRunning(ctx, space.Submit(ctx, "mpi", onEast, kit.Runtime(trainerv1.TrainingRuntimeKind, "mpi"), kit.Nodes(2, 2),
			kit.Annotation(api.AnnotationPriorityClass, "pods-first"), func(job *trainerv1.TrainJob) { job.Spec.Trainer.Image = new("example.com/mine:2") }))
		Eventually(reserved(ctx, east, fleet.QueueName)).Should(Equal(4))
		Expect(workloadOf(ctx, east, job).Spec.Priority).To(HaveValue(BeEquivalentTo(700)))
		Expect(kit.Pods(ctx, east, job)).To(And(HaveLen(3), HaveEach(And(
			HaveField("Spec.PriorityClassName", "pods-first"), HaveField("Spec.Containers", ConsistOf(HaveField("Image", "example.com/mine:2")))))))
	})

	It("puts the example in the queue that it names, and another job in the cluster's defaultQueue", func(ctx SpecContext) {
		kit.Configure(ctx, hub, west.Name, func(c *yardv1.WorkerCluster) { c.Spec.Unschedulable = true })
		kit.Configure(ctx, hub, east.Name, func(c *yardv1.WorkerCluster) { c.Spec.DefaultQueue = fleet.QueueName })
		apply(ctx, east, "worker-queue.yaml")
		apply(ctx, hub, "job.yaml")
		unlabelled := kit.Create(ctx, hub, kit.Job(space.Name, "unlabelled", kit.Nodes(1, 1)))

		finish(ctx, east, unlabelled)
		example := kit.Await(ctx, hub, kit.Job(space.Name, "queued"), api.ConditionComplete, "")
		Expect(workloadOf(ctx, east, example).Spec.QueueName).To(BeEquivalentTo(exampleQueue))
		Expect(workloadOf(ctx, east, unlabelled).Spec.QueueName).To(BeEquivalentTo(fleet.QueueName))
		Expect(workloads(ctx, east)).To(HaveLen(2), "JobSets and Jobs must not be queued again")
	})

	It("shows why a job waits, frees the quota of a suspended job, and queues it again on resumption", func(ctx SpecContext) {
		first := awaitRunning(ctx, space.Submit(ctx, "first", onEast, kit.Nodes(1, 4)))
		second := awaitRunning(ctx, space.Submit(ctx, "second", onEast, kit.Nodes(1, 4)))
		third := space.Submit(ctx, "third", onEast, kit.Nodes(1, 4))
		kit.Await(ctx, hub, third, api.ConditionPending, api.ReasonWaitingForQuota, "on east", noQuota)
		Expect(kit.Pods(ctx, east, third)).To(BeEmpty())

		kit.Pause(ctx, running, first)
		awaitRunning(ctx, third)

		linux := map[string]string{corev1.LabelOSStable: "linux"}
		kit.Edit(ctx, hub, first, kit.PatchPods(upstream.PodSpecPatch{NodeSelector: linux}))
		kit.Edit(ctx, hub, first, kit.Suspend(false))
		kit.Await(ctx, hub, first, api.ConditionPending, api.ReasonWaitingForQuota, noQuota)
		finish(ctx, east, second)
		Expect(finish(ctx, east, first).Status.Placement.Attempt).To(BeEquivalentTo(1))
		Expect(kit.Pods(ctx, east, first)).To(ConsistOf(HaveField("Spec.NodeSelector", linux)))
		Eventually(reserved(ctx, east, fleet.QueueName)).Should(Equal(4))
	})

	It("shows a preemption, and ends in one successful run on another flavor", func(ctx SpecContext) {
		// The flavors select by different keys, so a selector left over from the first would match no node.
		spot := corev1.Taint{Key: "example.com/spot", Effect: corev1.TaintEffectNoSchedule}
		tolerateSpot := corev1.Toleration{Key: spot.Key, Operator: corev1.TolerationOpExists, Effect: spot.Effect}
		addFlavor(ctx, "steady", "east-0", nil, nil)
		addFlavor(ctx, "spot", "east-1", []corev1.Taint{spot}, []corev1.Toleration{tolerateSpot})
		addQueue(ctx, east, "flavors", 4, "steady", "spot")
		start := func(name string, options ...kit.Option) *trainerv1.TrainJob {
			return awaitRunning(ctx, space.Submit(ctx, name, append(options, onEast, inQueue("flavors"), kit.Nodes(1, 4))...))
		}

		victim := start("victim")
		Expect(kit.Pods(ctx, east, victim)).To(ConsistOf(HaveField("Spec.NodeSelector", map[string]string{"example.com/steady": "true"})))
		neighbour := start("neighbour", priority(urgentClass))
		start("preemptor", priority(urgentClass))
		kit.Await(ctx, hub, victim, api.ConditionPending, api.ReasonWaitingForQuota, "on east", "Preempted")
		awaitNoPods(ctx, east, victim)

		finish(ctx, east, neighbour)
		done := finish(ctx, east, victim)
		Expect(kit.Pods(ctx, east, victim)).To(ConsistOf(And(
			HaveField("Spec.NodeName", "east-1"),
			HaveField("Spec.NodeSelector", map[string]string{"example.com/spot": "true"}),
			HaveField("Spec.Tolerations", ContainElement(tolerateSpot)),
		)))
		Expect(done.Status.StartTime).To(Equal(victim.Status.StartTime))
		space.ExpectOneRun(victim.Name, kit.Succeeded(2))
	})

	It("leaves a Workload that the worker's administrator deactivated as it is", func(ctx SpecContext) {
		job := awaitRunning(ctx, space.Submit(ctx, "stopped", onEast, kit.Nodes(1, 2)))
		setActive(ctx, east, job, false)
		kit.Await(ctx, hub, job, api.ConditionPending, "", "on east", "is deactivated")
		Eventually(reserved(ctx, east, fleet.QueueName)).Should(BeZero())

		kit.Edit(ctx, hub, job, kit.Suspend(true))
		kit.Await(ctx, east, job, api.ConditionSuspended, api.ReasonSuspended, "held by the hub")
		kit.Edit(ctx, hub, job, kit.Suspend(false))
		kit.Await(ctx, hub, job, api.ConditionPending, "", "is deactivated")

		setActive(ctx, east, job, true)
		finish(ctx, east, job)
	})

	It("names the priority class that the worker lacks, and starts once it is there", func(ctx SpecContext) {
		job := space.Submit(ctx, "classless", onEast, priority("later"))
		kit.Await(ctx, hub, job, api.ConditionPending, api.ReasonWaitingForQuota, "on east", "WorkloadPriorityClass later")
		kit.Create(ctx, east, &kueue.WorkloadPriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "later"}, Value: 1})
		awaitRunning(ctx, job)
	})

	It("writes nothing for idle jobs, nor disturbs one whose runtime is edited on the hub", func(ctx SpecContext) {
		runtime := kit.Create(ctx, hub, space.NewRuntime(ctx, "edited"))
		job := awaitRunning(ctx, space.Submit(ctx, "running", onEast, kit.Nodes(1, 4), newerPatch, kit.Runtime(trainerv1.TrainingRuntimeKind, runtime.Name)))
		held := awaitRunning(ctx, space.Submit(ctx, "held", onEast, kit.Nodes(1, 4)))
		waiting := space.Submit(ctx, "waiting", onEast, kit.Nodes(2, 4))
		kit.Edit(ctx, hub, held, kit.Suspend(true))
		awaitNoPods(ctx, east, held)
		kit.Await(ctx, hub, waiting, api.ConditionPending, api.ReasonWaitingForQuota, noQuota)
		admitted := workloadOf(ctx, east, job)

		kit.Edit(ctx, hub, runtime, func(runtime *trainerv1.TrainingRuntime) {
			runtime.Spec.Template.Spec.ReplicatedJobs[0].Template.Spec.Template.Spec.Containers[0].Image = "example.com/other"
		})
		awaitQuiet(hub, east)

		Expect(workloadOf(ctx, east, job).ResourceVersion).To(Equal(admitted.ResourceVersion))
		finish(ctx, east, job)
		space.ExpectOneRun(job.Name, kit.Succeeded(1))
	})

	It("counts the runtime's GPUs for a job that overrides only memory", func(ctx SpecContext) {
		runtime := space.NewRuntime(ctx, "with-gpus")
		runtime.Spec.Template.Spec.ReplicatedJobs[0].Template.Spec.Template.Spec.Containers[0].Resources.Limits = corev1.ResourceList{fleet.GPU: resource.MustParse("3")}
		kit.Create(ctx, hub, runtime)
		job := awaitRunning(ctx, space.Submit(ctx, "memory", onEast, kit.Runtime(trainerv1.TrainingRuntimeKind, runtime.Name), func(job *trainerv1.TrainJob) {
			job.Spec.Trainer.ResourcesPerNode = &corev1.ResourceRequirements{Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")}}
		}))
		Expect(workloadOf(ctx, east, job).Status.Admission.PodSetAssignments).To(ConsistOf(
			HaveField("ResourceUsage", Equal(kit.Pods(ctx, east, job)[0].Spec.Containers[0].Resources.Limits))))
	})

	It("keeps the TTL of a standalone job", func(ctx SpecContext) {
		Expect(east.InstallRuntime(ctx)).To(Succeed())
		awaitKueueKnows(ctx, east, kit.Job(space.Name, "probe"))
		expectTTLSurvivesKueue(ctx, east)
	})
}

// addFlavor creates a flavor of one of east's nodes, which has the taints until the spec ends.
func addFlavor(ctx context.Context, name, nodeName string, taints []corev1.Taint, tolerations []corev1.Toleration) {
	GinkgoHelper()
	label, node := "example.com/"+name, east.NewNode(nodeName)
	kit.Edit(ctx, east, node, func(node *corev1.Node) { node.Labels[label], node.Spec.Taints = "true", taints })
	DeferCleanup(func(ctx SpecContext) { kit.Edit(ctx, east, node, func(node *corev1.Node) { node.Spec.Taints = nil }) })
	kit.Create(ctx, east, &kueue.ResourceFlavor{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       kueue.ResourceFlavorSpec{NodeLabels: map[string]string{label: "true"}, NodeTaints: taints, Tolerations: tolerations},
	})
}
