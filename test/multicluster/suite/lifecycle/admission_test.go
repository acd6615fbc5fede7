package lifecycle

import (
	"context"
	"fmt"
	"strings"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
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

var _ = It("refuses bad jobs and runtimes when they are applied, and warns of risky ones", func(ctx SpecContext) {
	sideBySide(ctx, map[string]scenario{
		"refused jobs":                       refusedJobs,
		"the longest name really runs":       longestName,
		"refused runtimes":                   refusedRuntimes,
		"a missing runtime is a warning":     lateRuntime,
		"an update is checked for its delta": updateWithoutRuntime,
		"volumes and GitOps":                 lifecycleWarnings,
	})
})

func refusedJobs(ctx context.Context, s *site) {
	for why, option := range map[string]kit.Option{
		"must not have reserved envs": kit.Env("PET_NNODES", "2"),
		"must have dataset-initializer job": func(job *trainerv1.TrainJob) {
			job.Spec.Initializer = &upstream.Initializer{Dataset: &upstream.DatasetInitializer{}}
		},
		"unsupported runtime":                   kit.Runtime("Other", "x"),
		"is not one of Trainyard's annotations": kit.Annotation("trainyard.dev/reshedule", "true"),
		`must be "true" or "false"`:             kit.Annotation(api.AnnotationReschedule, "maybe"),
		"must be a label selector":              kit.Annotation(api.AnnotationClusterSelector, "region in east"),
		"must be a duration":                    kit.Annotation(api.AnnotationStallTimeout, "soon"),
		"move it to metadata.annotations":       kit.Labelled(api.AnnotationReschedule, "true"),
		"must be from 1 to 10000":               kit.Nodes(10001, 0),
		"the limit is 512 KiB":                  kit.Env("DATA", strings.Repeat("x", 512<<10)),
		"greater than or equal to 0":            kit.TTL(-1),
	} {
		Expect(s.Home.Client.Create(ctx, kit.Job(s.Name, "job", option))).To(MatchError(ContainSubstring(why)))
	}
	job := s.Submit(ctx, "job", kit.Annotation(api.AnnotationReschedule, "True"), kit.Annotation(api.AnnotationClusterSelector, "  trainyard.dev/name = east "),
		kit.PatchPods(upstream.PodSpecPatch{Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}}))
	Expect(job.Spec.RuntimePatches[0].Time).NotTo(BeNil(), "Trainer's defaulting dates a patch")
	if job = s.running(ctx, job); s.isHub() {
		Expect(job.Status.Placement.FenceAfter).NotTo(BeNil(), "True was not read as true")
	}
	Expect(kit.TryEdit(ctx, s.Home, job, kit.Annotation(api.AnnotationStallTimeout, "soon"))).To(MatchError(ContainSubstring("must be a duration")))
	Expect(kit.TryEdit(ctx, s.Home, job, kit.PatchPods(upstream.PodSpecPatch{}))).To(MatchError(ContainSubstring("suspended")))
}

func longestName(ctx context.Context, s *site) {
	for longest, runtime := range map[int]kit.Option{48: kit.RunFor(hour), 33: s.runtime(ctx, "staged", withInitializer)} {
		Expect(s.Home.Client.Create(ctx, kit.Job(s.Name, strings.Repeat("n", longest+1), runtime))).To(
			MatchError(ContainSubstring(fmt.Sprintf("must be at most %d characters", longest))))
		runningPod(ctx, s.Submit(ctx, strings.Repeat("n", longest), runtime))
	}
}

func refusedRuntimes(ctx context.Context, s *site) {
	type spec = trainerv1.TrainingRuntimeSpec
	good := s.NewRuntime(ctx, "good")
	namespaced := kit.Create(ctx, s.Home, good.DeepCopy())
	cluster := kit.Create(ctx, s.Home, &trainerv1.ClusterTrainingRuntime{ObjectMeta: metav1.ObjectMeta{Name: s.Name}, Spec: *good.Spec.DeepCopy()})
	for why, change := range map[string]func(*spec){
		"JobSet's ttlSecondsAfterFinished .* spec.runPolicy.ttl": func(r *spec) { r.Template.Spec.TTLSecondsAfterFinished = new(int32(0)) },
		"Job's ttlSecondsAfterFinished .* spec.runPolicy.ttl":    func(r *spec) { nodeJob(r).TTLSecondsAfterFinished = new(int32(1)) },
		"Job's activeDeadlineSeconds .* spec.runPolicy.active":   func(r *spec) { nodeJob(r).ActiveDeadlineSeconds = new(int64(1)) },
		"Pod's activeDeadlineSeconds .* spec.runPolicy.active":   func(r *spec) { nodeJob(r).Template.Spec.ActiveDeadlineSeconds = new(int64(1)) },
		`replicatedJobs\[0\].replicas`:                           func(r *spec) { r.Template.Spec.ReplicatedJobs[0].Replicas = 2 },
	} {
		bad := good.Spec.DeepCopy()
		change(bad)
		Expect([]error{
			s.Home.Client.Create(ctx, &trainerv1.TrainingRuntime{ObjectMeta: s.meta("bad"), Spec: *bad}),
			s.Home.Client.Create(ctx, &trainerv1.ClusterTrainingRuntime{ObjectMeta: metav1.ObjectMeta{Name: "bad"}, Spec: *bad}),
			kit.TryEdit(ctx, s.Home, namespaced, func(r *trainerv1.TrainingRuntime) { change(&r.Spec) }),
			kit.TryEdit(ctx, s.Home, cluster, func(r *trainerv1.ClusterTrainingRuntime) { change(&r.Spec) }),
		}).To(HaveEach(MatchError(MatchRegexp(why))))
	}
}

func lateRuntime(ctx context.Context, s *site) {
	job := kit.Job(s.Name, "job", uses("late"))
	Expect(kit.Warnings(ctx, s.Home, job)).To(ConsistOf(MatchRegexp(`TrainingRuntime "late" does not exist.*these exist: .*` + fleet.RuntimeName)))
	s.pending(ctx, job, api.ReasonMissingDependency)
	kit.Create(ctx, s.Home, s.NewRuntime(ctx, "late"))
	s.running(ctx, job)
}

func updateWithoutRuntime(ctx context.Context, s *site) {
	job := s.running(ctx, s.Submit(ctx, "job", s.runtime(ctx, "doomed", runPolicy(nil, nil)), func(job *trainerv1.TrainJob) {
		job.Finalizers = []string{"example.com/keep"}
	}))
	Expect(s.Home.Client.Delete(ctx, &trainerv1.TrainingRuntime{ObjectMeta: s.meta("doomed")})).To(Succeed())
	kit.Edit(ctx, s.Home, job, kit.Labelled("team", "vision"))
	kit.Edit(ctx, s.Home, job, kit.Suspend(true))
	Eventually(func() error {
		return kit.TryEdit(ctx, s.Home, job, kit.PatchPods(upstream.PodSpecPatch{NodeSelector: map[string]string{"pool": "b"}}))
	}).Should(Succeed())
	Expect(s.Home.Client.Delete(ctx, job)).To(Succeed())
	kit.Edit(ctx, s.Home, job, func(job *trainerv1.TrainJob) { job.Finalizers = nil })
	s.collected(ctx, job)
}

func lifecycleWarnings(ctx context.Context, s *site) {
	runtime := s.NewRuntime(ctx, "scratch")
	runtime.Spec.Template.Spec.VolumeClaimPolicies = []jobset.VolumeClaimPolicy{{Templates: []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "output"}}}}}
	runPolicy(new(int32(60)), nil)(&runtime.Spec)
	Expect(kit.Warnings(ctx, s.Home, runtime)).To(ConsistOf(ContainSubstring("will delete each job's volumes (output)")))

	held, argo := kit.Suspend(true), kit.Annotation("argocd.argoproj.io/tracking-id", "app:x")
	Expect(kit.Warnings(ctx, s.Home, kit.Job(s.Name, "plain", held, kit.TTL(60), kit.Deadline(60)))).To(BeEmpty())
	Expect(kit.Warnings(ctx, s.Home, kit.Job(s.Name, "volumes", held, uses("scratch"), kit.Deadline(30)))).To(ConsistOf(
		ContainSubstring("TTL of 1m0s will delete the job's volumes (output)"), ContainSubstring("deadline of 30s will delete the job's volumes (output)")))
	Expect(kit.Warnings(ctx, s.Home, kit.Job(s.Name, "explicit", held, argo, kit.TTL(60)))).To(ConsistOf(ContainSubstring("Argo CD tracks this job")))

	tracked := kit.Job(s.Name, "tracked", held, argo, uses("scratch"))
	Expect(kit.Warnings(ctx, s.Home, tracked)).To(BeEmpty(), "the default TTL does not apply")
	Expect(s.Home.Kubectl(ctx, "patch", "trainjob", "tracked", "-n", s.Name, "--type=merge", "-p", `{"spec":{"ttlSecondsAfterFinished":60}}`)).To(
		ContainSubstring("Warning: Argo CD tracks this job"))
	Expect(s.Home.Kubectl(ctx, "label", "trainjob", "plain", "-n", s.Name, "kustomize.toolkit.fluxcd.io/name=apps")).To(
		ContainSubstring("Warning: Flux tracks this job"))
}
