package core_test

import (
	"context"
	"slices"
	"strings"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// statesOf returns the states that a job went through, and "Deleted" if it has gone.
func statesOf(history *kit.History[*trainerv1.TrainJob], name string) (states []string) {
	for _, change := range history.Changes() {
		state := lifecycle.Current(change.Object).Type
		if change.Type == watch.Deleted {
			state = "Deleted"
		}
		if change.Object.Name == name && state != "" {
			states = append(states, state)
		}
	}
	return slices.Compact(states)
}

func jobSpecs() {
	It("with a TTL of 0 keeps its result while the hub is down, and shows it before it goes", func(ctx SpecContext) {
		history := kit.Record[*trainerv1.TrainJob](&trainerv1.TrainJobList{}, s.Name, hub)
		job := kit.Await(ctx, hub, s.Submit(ctx, "job", kit.TTL(0)), api.ConditionRunning, "")
		worker := kit.WorkerOf(running, job)
		start := kit.StopFor(hub.Controller())
		kit.Finish(ctx, worker, job)
		kit.Await(ctx, worker, job, api.ConditionComplete, "")
		Consistently(func() []corev1.Pod { return kit.Pods(ctx, worker, job) }).Should(HaveLen(1))

		start(ctx)
		Eventually(statesOf).WithArguments(history, "job").Should(Equal([]string{"Pending", "Running", "Complete", "Deleted"}))
		kit.AwaitGone[trainerv1.TrainJob](ctx, worker, job)
		s.ExpectOneRun("job")
	})

	It("does not wait for someone else's JobSet and pods to go before it leaves a worker", func(ctx SpecContext) {
		kit.Create(ctx, east, s.NewRuntime(ctx, "theirs"))
		theirs := kit.Create(ctx, east, kit.Job(s.Name, "job", kit.Runtime(trainerv1.TrainingRuntimeKind, "theirs")))
		kit.Await(ctx, east, theirs, api.ConditionRunning, "")
		Expect(east.Client.Delete(ctx, theirs, client.PropagationPolicy(metav1.DeletePropagationOrphan))).To(Succeed())
		kit.AwaitGone[trainerv1.TrainJob](ctx, east, theirs)

		job := s.Submit(ctx, "job", kit.On("east"), kit.Reschedule())
		kit.Await(ctx, hub, job, api.ConditionPending, api.ReasonNameInUse, "on east")
		kit.Configure(ctx, hub, "east", func(c *yardv1.WorkerCluster) { c.Spec.Drain = true })
		kit.Await(ctx, hub, job, api.ConditionPending, api.ReasonWaitingForCluster, "no cluster can take the job")
		kit.Edit(ctx, hub, job, kit.Annotation(api.AnnotationClusterSelector, ""))
		kit.Await(ctx, hub, job, api.ConditionRunning, "", "on west")

		Expect(kit.Pods(ctx, east, theirs)).To(ConsistOf(HaveField("Status.Phase", corev1.PodRunning)))
		Expect(east.Client.Delete(ctx, kit.Get[jobset.JobSet](ctx, east, theirs))).To(Succeed())
	})
}

var jobScenarios = kit.Scenarios{
	"A job completes and is collected, fails and is kept, or is stopped by its deadline": func(ctx context.Context) {
		s := kit.NewSpace(ctx, running)
		history := kit.Record[*trainerv1.TrainJob](&trainerv1.TrainJobList{}, s.Name, hub)
		completes := s.Submit(ctx, "completes", kit.Nodes(2, 1), kit.TTL(1))
		fails := s.Submit(ctx, "fails", kit.RunFor(0.5), kit.Env(fleet.EnvExitCode, "3"))
		overruns := s.Submit(ctx, "overruns", kit.Deadline(4))

		completes = kit.Await(ctx, hub, completes, api.ConditionRunning, api.ReasonPodsReady, "2 pods ready")
		table, err := hub.Kubectl(ctx, "get", "trainjob", "completes", "-n", s.Name)
		Expect(err).NotTo(HaveOccurred())
		Expect(strings.Join(strings.Fields(table), " ")).To(HavePrefix(
			"NAME STATE REASON CLUSTER PROGRESS AGE completes Running PodsReady " + completes.Status.Placement.Cluster))
		kit.Finish(ctx, kit.WorkerOf(running, completes), completes)
		Eventually(statesOf).WithArguments(history, "completes").Should(Equal([]string{"Pending", "Running", "Complete", "Deleted"}))
		kit.AwaitGone[trainerv1.TrainJob](ctx, kit.WorkerOf(running, completes), completes)
		Expect(kit.Pods(ctx, kit.WorkerOf(running, completes), completes)).To(BeEmpty())

		kit.Await(ctx, hub, overruns, api.ConditionFailed, api.ReasonDeadlineExceeded)
		for _, worker := range running.Workers() {
			kit.AwaitGone[trainerv1.TrainJob](ctx, worker, overruns)
			Expect(kit.Pods(ctx, worker, overruns)).To(BeEmpty())
		}

		fails = kit.Await(ctx, hub, fails, api.ConditionFailed, "FailJobSetFailurePolicyAction", "exit code 3")
		Expect(fails.Status.JobsStatus).To(ConsistOf(upstream.JobStatus{
			Name: "node", Ready: new(int32(0)), Succeeded: new(int32(0)), Failed: new(int32(1)), Active: new(int32(0)), Suspended: new(int32(0)),
		}))
		Expect(kit.Pods(ctx, kit.WorkerOf(running, fails), fails)).To(HaveLen(1))
		s.ExpectOneRun("completes")
		s.ExpectOneRun("fails")
	},

	"A job has a copy without TTL or deadline, on a runtime that goes once it is unused": func(ctx context.Context) {
		s := kit.NewSpace(ctx, running)
		runtime := s.NewRuntime(ctx, "limited")
		runtime.Spec.RunPolicy = &trainerv1.RunPolicy{TTLSecondsAfterFinished: new(int32(500)), ActiveDeadlineSeconds: new(int64(600))}
		kit.Create(ctx, hub, runtime)
		job := s.Submit(ctx, "job", kit.On("west"), kit.TTL(700), kit.Deadline(800), kit.Runtime(trainerv1.TrainingRuntimeKind, "limited"), kit.Labelled("team", "vision"))
		kit.Await(ctx, hub, job, api.ConditionRunning, "")

		jobCopy := kit.Get[trainerv1.TrainJob](ctx, west, job)
		Expect(jobCopy.Spec.TTLSecondsAfterFinished).To(BeNil())
		Expect(jobCopy.Spec.ActiveDeadlineSeconds).To(BeZero())
		Expect(jobCopy.Labels).To(HaveKeyWithValue("team", "vision"))
		Expect(jobCopy.ManagedFields).To(BeEmpty())
		Expect(jobCopy.Spec.RuntimeRef.Name).To(MatchRegexp(`^[0-9a-f]+\.limited$`))
		shared := kit.Get[trainerv1.TrainingRuntime](ctx, west, kit.Job(s.Name, jobCopy.Spec.RuntimeRef.Name))
		Expect(shared.Spec.RunPolicy).To(BeNil())
		Expect(kit.Get[jobset.JobSet](ctx, west, job).Spec.TTLSecondsAfterFinished).To(BeNil())

		kit.Finish(ctx, west, job)
		kit.Await(ctx, hub, job, api.ConditionComplete, "")
		Consistently(func() bool { return kit.Exists[trainerv1.TrainingRuntime](ctx, west, shared) }, "3s").Should(BeTrue())
		Expect(hub.Client.Delete(ctx, job)).To(Succeed())
		kit.AwaitGone[trainerv1.TrainingRuntime](ctx, west, shared)

		By("writing that runtime again for the next job")
		again := s.Submit(ctx, "again", kit.On("west"), kit.Runtime(trainerv1.TrainingRuntimeKind, "limited"))
		kit.Await(ctx, hub, again, api.ConditionRunning, "")
	},

	"A job stops when suspended, and resumes in the same JobSet with its new patches": func(ctx context.Context) {
		s := kit.NewSpace(ctx, running)
		var nodes corev1.NodeList
		Expect(east.Client.List(ctx, &nodes)).To(Succeed())
		onNode := func(i int) upstream.PodSpecPatch {
			return upstream.PodSpecPatch{NodeSelector: map[string]string{corev1.LabelHostname: nodes.Items[i].Labels[corev1.LabelHostname]}}
		}
		first := onNode(0)
		first.NodeSelector[corev1.LabelOSStable] = "linux"
		job := s.Submit(ctx, "job", kit.On("east"), kit.Suspend(true), kit.PatchPods(first))
		Expect(kit.Await(ctx, hub, job, api.ConditionSuspended, api.ReasonSuspended).Status.Placement).To(BeNil())
		kit.Edit(ctx, hub, job, kit.Suspend(false))
		kit.Await(ctx, hub, job, api.ConditionRunning, "")
		Expect(kit.Pods(ctx, east, job)).To(ConsistOf(HaveField("Spec.NodeName", nodes.Items[0].Name)))

		Expect(kit.Pause(ctx, running, job).Status.Placement.Cluster).To(Equal("east"))

		kit.Edit(ctx, hub, job, kit.PatchPods(onNode(1)))
		kit.Edit(ctx, hub, job, kit.Suspend(false))
		job = kit.Await(ctx, hub, job, api.ConditionRunning, "")
		Expect(meta.FindStatusCondition(job.Status.Conditions, api.ConditionSuspended)).To(HaveField("Reason", api.ReasonResumed))
		Expect(kit.Pods(ctx, east, job)).To(ConsistOf(HaveField("Spec.NodeSelector", onNode(1).NodeSelector)))
		s.ExpectOneRun("job")
	},

	"A job leaves its worker when deleted, and does not pass its copy to a new job of its name": func(ctx context.Context) {
		s := kit.NewSpace(ctx, running)
		old := kit.Await(ctx, hub, s.Submit(ctx, "job", kit.On("east"), kit.Env(fleet.EnvStopSeconds, "2")), api.ConditionRunning, "")
		Expect(old.Finalizers).To(BeEmpty())
		Expect(hub.Client.Delete(ctx, old)).To(Succeed())
		job := kit.Await(ctx, hub, s.Submit(ctx, "job", kit.On("east")), api.ConditionRunning, "")
		Expect(job.Status.Placement.CopyUID).NotTo(Equal(old.Status.Placement.CopyUID))
		Expect(kit.Get[trainerv1.TrainJob](ctx, east, job).Annotations).To(HaveKeyWithValue(api.AnnotationJobUID, string(job.UID)))
		Expect(kit.Pods(ctx, east, job)).To(HaveLen(1))
		Eventually(s.JobSets.UIDs).WithArguments("job").Should(HaveLen(2))

		Expect(hub.Client.Delete(ctx, job)).To(Succeed())
		kit.AwaitGone[trainerv1.TrainJob](ctx, east, job)
		Expect(kit.Pods(ctx, east, job)).To(BeEmpty())
	},

	"A job fails if someone deletes its copy or JobSet, unless it may be rescheduled": func(ctx context.Context) {
		s := kit.NewSpace(ctx, running)
		slow := kit.Env(fleet.EnvStopSeconds, "2")
		jobs := map[string]*trainerv1.TrainJob{
			"copy": s.Submit(ctx, "copy", kit.On("east")), "jobset": s.Submit(ctx, "jobset", kit.On("east")),
			"copy-again": s.Submit(ctx, "copy-again", kit.On("east"), kit.Reschedule(), slow), "jobset-again": s.Submit(ctx, "jobset-again", kit.On("east"), kit.Reschedule(), slow),
		}
		for name, job := range jobs {
			kit.Await(ctx, hub, job, api.ConditionRunning, "")
			victim := client.Object(kit.Get[trainerv1.TrainJob](ctx, east, job))
			if strings.HasPrefix(name, "jobset") {
				victim = kit.Get[jobset.JobSet](ctx, east, job)
			}
			Expect(east.Client.Delete(ctx, victim)).To(Succeed())
		}
		kit.Await(ctx, hub, jobs["copy"], api.ConditionFailed, api.ReasonWorkerCopyDeleted, "east")
		kit.Await(ctx, hub, jobs["jobset"], api.ConditionFailed, api.ReasonJobSetDeleted, "east")
		s.ExpectOneRun("copy")
		s.ExpectOneRun("jobset")
		for _, name := range []string{"copy-again", "jobset-again"} {
			kit.AwaitAttempt(ctx, hub, jobs[name], 2)
			kit.ExpectNoOverlap(s.Pods, name)
		}
	},

	"A job restarts only once a JobSet that lost its copy is gone": func(ctx context.Context) {
		s := kit.NewSpace(ctx, running)
		job := kit.Await(ctx, hub, s.Submit(ctx, "job", kit.On("east"), kit.Reschedule()), api.ConditionRunning, "")
		Expect(east.Client.Delete(ctx, kit.Get[trainerv1.TrainJob](ctx, east, job), client.PropagationPolicy(metav1.DeletePropagationOrphan))).To(Succeed())
		kit.Await(ctx, hub, job, api.ConditionPending, api.ReasonRestarting, "waiting for the JobSet and pods of attempt 1")
		// The copy's other orphans keep the name on east.
		kit.Edit(ctx, hub, job, kit.On("west"))
		Expect(east.Client.Delete(ctx, kit.Get[jobset.JobSet](ctx, east, job))).To(Succeed())
		kit.AwaitAttempt(ctx, hub, job, 2)
	},
}
