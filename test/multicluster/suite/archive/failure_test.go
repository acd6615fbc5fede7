package archive_test

import (
	"context"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// rank returns a pod of a job, once that runs on a worker.
func rank(ctx context.Context, worker *fleet.Cluster, job *trainerv1.TrainJob, index string) *corev1.Pod {
	GinkgoHelper()
	kit.Await(ctx, hub, job, api.ConditionRunning, "", "on "+worker.Name)
	var pod corev1.Pod
	Expect(kit.Pods(ctx, worker, job)).To(ContainElement(HaveField("Name", HavePrefix(job.Name+"-node-0-"+index)), &pod))
	return &pod
}

// endTrainer does as a kubelet would.
func endTrainer(ctx context.Context, pod *corev1.Pod, phase corev1.PodPhase, code int32, message string) {
	GinkgoHelper()
	worker, _, _ := strings.Cut(pod.Spec.NodeName, "-")
	ended := pod.DeepCopy()
	ended.Status.Phase = phase
	for i := range ended.Status.ContainerStatuses {
		if status := &ended.Status.ContainerStatuses[i]; status.Name == "node" {
			status.Ready, status.State = false, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Message: message, StartedAt: *pod.Status.StartTime, FinishedAt: metav1.Now()}}
		}
	}
	Expect(running.Cluster(worker).Client.Status().Patch(ctx, ended, client.MergeFrom(pod))).To(Succeed())
}

func withRuntime(ctx context.Context, change func(*trainerv1.TrainingRuntime, *corev1.PodSpec)) kit.Option {
	runtime := s.NewRuntime(ctx, "own")
	change(runtime, &runtime.Spec.Template.Spec.ReplicatedJobs[0].Template.Spec.Template.Spec)
	return kit.Runtime(trainerv1.TrainingRuntimeKind, kit.Create(ctx, hub, runtime).Name)
}

func failureSpecs() {
	It("with the end of the output of the rank that failed", func(ctx SpecContext) {
		silent, writer := s.Submit(ctx, "silent", kit.Nodes(2, 1)), s.Submit(ctx, "writer")
		pod := rank(ctx, east, silent, "1")
		endTrainer(ctx, pod, corev1.PodFailed, 3, "")
		endTrainer(ctx, rank(ctx, east, writer, "0"), corev1.PodFailed, 1, strings.Repeat("  File layer.py, line 1, in forward\n", 30)+"ValueError: no labels")

		failure := kit.Await(ctx, hub, silent, api.ConditionFailed, "", "rank 1", "exit code 3", fleet.SimulatedError).Status.LastFailure
		Expect(failure).To(And(HaveField("Rank", BeEquivalentTo(1)), HaveField("Node", pod.Spec.NodeName), HaveField("ExitCode", BeEquivalentTo(3))))
		Expect(run(ctx, "describe", silent.Name)).To(MatchRegexp(`\n  \| step \d+ of ` + pod.Name + `.*\n  \| ` + fleet.SimulatedError + `\n`))
		Expect(kit.Pods(ctx, east, silent)).To(ContainElement(HaveField("Name", pod.Name)))
		kit.Await(ctx, hub, writer, api.ConditionFailed, "", "ValueError: no labels")
	})

	It("while its worker's controller is down, with the output that each worker's chart allows", func(ctx SpecContext) {
		west.Controller().Stop()
		Expect(west.Controller().Start(ctx, "--hide-output")).To(Succeed())
		kit.Until(ctx, west, &yardv1.WorkerReport{ObjectMeta: metav1.ObjectMeta{Name: yardv1.WorkerReportName}}, func(g Gomega, report *yardv1.WorkerReport) {
			g.Expect(report.Status.LastOutput).To(BeFalse())
		})
		var crashes []*corev1.Pod
		jobs := map[*fleet.Cluster]*trainerv1.TrainJob{}
		for _, worker := range []*fleet.Cluster{east, west} {
			kit.Configure(ctx, hub, worker.Name, func(c *yardv1.WorkerCluster) { c.Spec.LostAfter = &metav1.Duration{Duration: 10 * time.Second} })
			jobs[worker] = s.Submit(ctx, worker.Name, kit.On(worker.Name), kit.Nodes(2, 1), kit.Reschedule())
			crashes = append(crashes, rank(ctx, worker, jobs[worker], "1"))
		}
		kit.StopFor(east.Controller())
		kit.StopFor(west.Controller())
		for _, pod := range crashes {
			endTrainer(ctx, pod, corev1.PodFailed, 3, "the secret")
		}

		shown := kit.Await(ctx, hub, jobs[east], api.ConditionFailed, "", "rank 1", "exit code 3", "the secret").Status.LastFailure
		Expect(shown).To(And(HaveField("Pod", crashes[0].Name), HaveField("Output", ContainSubstring(fleet.SimulatedError))))
		hidden := kit.Await(ctx, hub, jobs[west], api.ConditionFailed, "", "rank 1", "exit code 3").Status
		Expect(hidden.LastFailure).To(And(HaveField("Pod", crashes[1].Name), HaveField("Output", BeEmpty())))
		Expect(hidden.Conditions).NotTo(ContainElement(HaveField("Message", ContainSubstring("the secret"))))
	})

	It("without any output if the hub's chart says so", func(ctx SpecContext) {
		hub.Controller().Stop()
		Expect(hub.Controller().Start(ctx, "--hide-output")).To(Succeed())
		DeferCleanup(func(ctx SpecContext) error { return hub.Controller().Restart(ctx) })
		job := s.Submit(ctx, "private")
		endTrainer(ctx, rank(ctx, east, job, "0"), corev1.PodFailed, 1, "the secret")
		kit.Await(ctx, hub, job, api.ConditionFailed, "", "exit code 1")
		Expect(hub.Kubectl(ctx, "get", "trainjobs,events", "-n", s.Name, "-o", "yaml")).NotTo(Or(ContainSubstring("the secret"), ContainSubstring("simulated")))
	})

	It("unless it only lost a pod, and restarts as a whole", func(ctx SpecContext) {
		job := s.Submit(ctx, "survivor", kit.Nodes(2, 1))
		Expect(east.Client.SubResource("eviction").Create(ctx, rank(ctx, east, job, "1"), &policyv1.Eviction{})).To(Succeed())
		s.ExpectOneRun(job.Name, Equal(kit.Runs{Copies: 1, JobSets: 1, Pods: 4, Running: 2}))
		kit.Await(ctx, hub, job, api.ConditionRunning, "")
	})

	It("but takes no suspension for a failure", func(ctx SpecContext) {
		job := s.Submit(ctx, "paused")
		// A stopped pod that lingers is sure to be seen by the Job controller.
		pod := rank(ctx, east, job, "0")
		kit.Edit(ctx, east, pod, func(pod *corev1.Pod) { controllerutil.AddFinalizer(pod, "example.com/linger") })
		defer kit.Edit(ctx, east, pod, func(pod *corev1.Pod) { pod.Finalizers = nil })
		kit.Edit(ctx, hub, job, kit.Suspend(true))
		kit.Until(ctx, east, pod, func(g Gomega, pod *corev1.Pod) { g.Expect(pod.Status.Phase).To(Equal(corev1.PodFailed)) })
		kit.Edit(ctx, hub, job, kit.Suspend(false))
		Eventually(func() []corev1.Pod { return kit.Pods(ctx, east, job) }).Should(ContainElement(HaveField("Status.Phase", corev1.PodRunning)))
		Expect(kit.Get[jobset.JobSet](ctx, east, job).Status.Restarts).To(BeZero())
	})

	It("when a pod was deleted and may not restart", func(ctx SpecContext) {
		job := s.Submit(ctx, "robbed", kit.Nodes(2, 0), withRuntime(ctx, func(r *trainerv1.TrainingRuntime, _ *corev1.PodSpec) { r.Spec.Template.Spec.FailurePolicy = nil }))
		pod := rank(ctx, east, job, "1")
		Expect(east.Client.Delete(ctx, pod)).To(Succeed())
		kit.Await(ctx, hub, job, api.ConditionFailed, "", "pod "+pod.Name, "was deleted")
	})

	It("or that a sidecar outlives its trainer", func(ctx SpecContext) {
		job := s.Submit(ctx, "outlived", withRuntime(ctx, func(_ *trainerv1.TrainingRuntime, pod *corev1.PodSpec) {
			pod.Containers = append(pod.Containers, corev1.Container{Name: "log-shipper", Image: "shipper"})
		}))
		endTrainer(ctx, rank(ctx, east, job, "0"), corev1.PodRunning, 0, "")
		kit.Await(ctx, hub, job, api.ConditionRunning, api.ReasonSidecarRunning, "exit code 0, but log-shipper outlives it")
	})

	It("when its namespace is deleted on its worker, and moves it if it may", func(ctx SpecContext) {
		fixed := s.Submit(ctx, "fixed", withRuntime(ctx, func(r *trainerv1.TrainingRuntime, _ *corev1.PodSpec) { r.Spec.Template.Spec.FailurePolicy = nil }))
		free := s.Submit(ctx, "free", kit.Reschedule(), kit.Runtime(trainerv1.TrainingRuntimeKind, "own"),
			kit.Annotation(api.AnnotationClusterSelector, api.LabelClusterName), kit.Annotation(api.AnnotationClusterPreference, api.LabelClusterName+"=east"))
		kit.Await(ctx, hub, fixed, api.ConditionRunning, "")
		kit.Await(ctx, hub, free, api.ConditionRunning, "", "on east")
		Expect(east.Client.Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Name}})).To(Succeed())
		kit.Await(ctx, hub, fixed, api.ConditionFailed, "", "namespace")
		kit.Await(ctx, hub, free, api.ConditionRunning, "", "on west")
	})

	It("and warns of a runtime that would lose its logs", func(ctx SpecContext) {
		runtime := s.NewRuntime(ctx, "forgetful")
		runtime.Spec.Template.Spec.ReplicatedJobs[0].Template.Spec.Template.Spec.RestartPolicy = ""
		Expect(kit.Warnings(ctx, hub, runtime)).To(ConsistOf(ContainSubstring("restartPolicy: Never")))
	})
}
