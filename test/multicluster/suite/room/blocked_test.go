package room_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func blockedSpecs() {
	It("gives a blocked job's room to another, and has it ask again", func(ctx SpecContext) {
		needsSecret := withPods(ctx, "secretive", func(pod *corev1.PodSpec) {
			pod.Containers[0].EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "absent"}}}}
		})
		blocked := kit.Await(ctx, hub, s.Submit(ctx, "blocked", kit.Nodes(2, 4), kit.On("east"), needsSecret), api.ConditionPending, api.ReasonMissingDependency)
		sound := runs(ctx, s.Submit(ctx, "sound", kit.Nodes(1, 1), kit.On("east")), east)

		kit.Create(ctx, hub, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "absent", Labels: map[string]string{api.LabelPropagate: "true"}}})
		waits(ctx, blocked, "east: not enough free room")
		Expect(s.JobSets.UIDs("blocked")).To(BeEmpty())
		kit.Finish(ctx, east, sound)
		runs(ctx, blocked, east)
	})

	It("does not overfill a cluster whose JobSet webhook comes back", func(ctx SpecContext) {
		start := kit.StopFor(east.Process(fleet.JobSet))
		var jobs []*trainerv1.TrainJob
		for _, name := range []string{"a", "b"} {
			job := kit.Await(ctx, hub, s.Submit(ctx, name, kit.Nodes(2, 3), kit.On("east"), kit.RunFor(1)), api.ConditionPending, api.ReasonResourcesCreationFailed)
			jobs = append(jobs, kit.Until(ctx, east, job, func(g Gomega, held *trainerv1.TrainJob) { g.Expect(held.Status.Execution).To(HaveField("Held", true)) }))
		}
		start(ctx)
		for _, job := range jobs {
			kit.Await(ctx, hub, job, api.ConditionComplete, "")
		}
		Expect(s.Pods.Changes()).NotTo(ContainElement(HaveField("Object.Status.Conditions", ContainElement(HaveField("Reason", corev1.PodReasonUnschedulable)))))
	})

	It("takes the nodes of a job without an image once another wants them", func(ctx SpecContext) {
		impatientEast(ctx)
		stuck := s.Submit(ctx, "stuck", kit.Nodes(2, 4), kit.On("east"), kit.Env(fleet.EnvWaitingReason, "ImagePullBackOff"))
		kit.Await(ctx, hub, stuck, api.ConditionPending, api.ReasonImagePullFailed)
		runs(ctx, s.Submit(ctx, "sound", kit.Nodes(1, 1), kit.On("east")), east)
		Expect(kit.Get[trainerv1.TrainJob](ctx, hub, stuck)).To(leftFor(api.MoveImagePullFailed))
	})

	It("has a resumed job wait without GPUs, or move if it may", func(ctx SpecContext) {
		impatientEast(ctx)
		stays := runs(ctx, s.Submit(ctx, "stays", kit.Nodes(2, 4)), east)
		kit.Edit(ctx, hub, stays, kit.Suspend(true))
		moves := runs(ctx, s.Submit(ctx, "moves", kit.Nodes(2, 4), kit.On("east"), kit.Reschedule()), east)
		kit.Edit(ctx, hub, moves, func(job *trainerv1.TrainJob) {
			job.Spec.Suspend, job.Annotations[api.AnnotationClusterSelector] = new(true), ""
		})
		newcomer := runs(ctx, s.Submit(ctx, "newcomer", kit.Nodes(1, 4), kit.On("east")), east)

		kit.Edit(ctx, hub, stays, kit.Suspend(false))
		kit.Edit(ctx, hub, moves, kit.Suspend(false))
		Expect(runs(ctx, moves, west)).To(leftFor(api.MoveNoRoom))
		waits(ctx, stays, "east: not enough free room")
		Expect(kit.Pods(ctx, east, stays)).To(BeEmpty())
		kit.Finish(ctx, east, newcomer)
		runs(ctx, stays, east)
		s.ExpectOneRun("stays")
	})

	It("says what a half-started job holds, and frees that by move or by reschedule", func(ctx SpecContext) {
		impatientEast(ctx)
		editNode(ctx, east, "east-1", corev1.NodeSpec{Unschedulable: true})
		apart := func(name string) kit.Option {
			return withPods(ctx, name, func(pod *corev1.PodSpec) {
				pod.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{
					{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{jobset.JobSetNameKey: name}}},
				}}}
			})
		}
		half := s.Submit(ctx, "half", kit.Nodes(2, 2), apart("half"), prefers("east"))
		kit.Await(ctx, hub, half, api.ConditionPending, api.ReasonUnschedulable, "it holds 2 GPUs", "kubectl trainyard move half -n "+s.Name)
		Expect(hub.Kubectl(ctx, "trainyard", "move", "half", "-n", s.Name)).To(ContainSubstring("leaves east"))
		runs(ctx, half, west)

		yielding := s.Submit(ctx, "yielding", kit.Nodes(2, 2), apart("yielding"), kit.On("east"), kit.Reschedule())
		Expect(waits(ctx, yielding, "east: did not start within 2s")).To(leftFor(api.MoveStartTimeout))
		Expect(kit.Pods(ctx, east, yielding)).To(BeEmpty())
	})
}

func rejectionSpecs() {
	It("runs every job elsewhere, once, and shows that the cluster is avoided", func(ctx SpecContext) {
		var jobs []*trainerv1.TrainJob
		for i := range 12 {
			jobs = append(jobs, s.Submit(ctx, fmt.Sprint("job-", i), kit.Nodes(int32(1+i%2), 1), kit.RunFor(0), kit.Env(fleet.EnvRejectedOn, "east")))
		}
		for _, job := range jobs {
			kit.Await(ctx, hub, job, api.ConditionComplete, "", "on west")
		}
		Expect(kit.Get[trainerv1.TrainJob](ctx, hub, jobs[0])).To(leftFor(api.MovePodRejected))
		kit.AwaitCluster(ctx, hub, "east", api.ConditionAvoided, api.ReasonPodRejected, "UnexpectedAdmissionError")
		Expect(hub.Kubectl(ctx, "trainyard", "clusters")).To(MatchRegexp(`east +Ready +Avoided`))
		waits(ctx, s.Submit(ctx, "later", kit.On("east")), "east: is avoided for now")
	})
}
