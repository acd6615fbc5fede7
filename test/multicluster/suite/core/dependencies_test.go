package core_test

import (
	"context"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func labelled(s *kit.Space, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.Name, Name: name, Labels: map[string]string{api.LabelPropagate: "true"}}
}

func secret(object metav1.ObjectMeta, value string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: object, Data: map[string][]byte{"key": []byte(value)}}
}

func usesSecret(name string) kit.Option {
	return func(job *trainerv1.TrainJob) {
		job.Spec.Trainer.Env = append(job.Spec.Trainer.Env, corev1.EnvVar{Name: "SECRET_" + name, ValueFrom: &corev1.EnvVarSource{
			SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: name}, Key: "key"},
		}})
	}
}

func dependencySpecs() {
	It("sends a job to another cluster if one is missing, and keeps each reason", func(ctx SpecContext) {
		job := s.Submit(ctx, "job", kit.PatchPods(upstream.PodSpecPatch{
			ServiceAccountName: new("trainer"),
			Volumes:            []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}},
		}))
		const missing = ": missing ServiceAccount trainer, PersistentVolumeClaim data"
		job = kit.Await(ctx, hub, job, api.ConditionPending, api.ReasonMissingDependency, "on east"+missing, "on west"+missing)
		Expect(job.Status.Placement.Attempt).To(BeEquivalentTo(2))

		// The other cluster is emptier, and so is tried first.
		kit.Create(ctx, kit.WorkerOf(running, job), secret(metav1.ObjectMeta{Namespace: s.Name, Name: "local"}, "x"))
		found := s.Submit(ctx, "found", usesSecret("local"))
		found = kit.AwaitAttempt(ctx, hub, found, 2)
		Expect(found.Status.Placement.Departures).To(ConsistOf(HaveField("Message", ContainSubstring("missing Secret local"))))
		s.ExpectOneRun("found")
		Expect(s.JobSets.UIDs("job")).To(BeEmpty())
	})
}

var dependencyScenarios = kit.Scenarios{
	"A Secret travels if it is labelled and used, follows updates, and goes with the last job that uses it": func(ctx context.Context) {
		s := kit.NewSpace(ctx, running)
		token, pull := kit.Create(ctx, hub, secret(labelled(s, "token"), "one")), kit.Create(ctx, hub, secret(labelled(s, "pull"), "x"))
		unused := kit.Create(ctx, hub, secret(labelled(s, "unused"), "x"))
		config := kit.Create(ctx, hub, &corev1.ConfigMap{ObjectMeta: labelled(s, "config"), Data: map[string]string{"rate": "0.1"}})
		runtime := s.NewRuntime(ctx, "configured")
		pod := &runtime.Spec.Template.Spec.ReplicatedJobs[0].Template.Spec.Template.Spec
		pod.ImagePullSecrets = []corev1.LocalObjectReference{{Name: "pull"}}
		pod.Volumes = []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{
			ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "config"}},
		}}}
		kit.Create(ctx, hub, runtime)
		first := s.Submit(ctx, "first", kit.On("east"), usesSecret("token"), kit.Runtime(trainerv1.TrainingRuntimeKind, "configured"))
		second := s.Submit(ctx, "second", kit.On("east"), usesSecret("token"))
		kit.Await(ctx, hub, first, api.ConditionRunning, "")
		kit.Await(ctx, hub, second, api.ConditionRunning, "")
		Expect(kit.Get[corev1.ConfigMap](ctx, east, config).Data).To(Equal(config.Data))
		Expect(kit.Exists[corev1.Secret](ctx, east, pull)).To(BeTrue())
		Expect(kit.Exists[corev1.Secret](ctx, east, unused)).To(BeFalse())
		Expect(kit.Exists[corev1.Secret](ctx, west, token)).To(BeFalse())

		kit.Edit(ctx, hub, token, func(s *corev1.Secret) { s.Data["key"] = []byte("two") })
		kit.Until(ctx, east, token, func(g Gomega, s *corev1.Secret) { g.Expect(string(s.Data["key"])).To(Equal("two")) })

		Expect(hub.Client.Delete(ctx, first)).To(Succeed())
		kit.AwaitGone[corev1.ConfigMap](ctx, east, config)
		Expect(kit.Exists[corev1.Secret](ctx, east, token)).To(BeTrue())
		Expect(hub.Client.Delete(ctx, second)).To(Succeed())
		kit.AwaitGone[corev1.Secret](ctx, east, token)
	},

	"A Secret is warned about when it stays on the hub, and sent once it is labelled": func(ctx context.Context) {
		s := kit.NewSpace(ctx, running)
		token := kit.Create(ctx, hub, secret(metav1.ObjectMeta{Namespace: s.Name, Name: "token"}, "x"))
		job := kit.Job(s.Name, "job", kit.On("east"), usesSecret("token"))
		Expect(kit.Warnings(ctx, hub, job)).To(ConsistOf(And(ContainSubstring("Secret token stays on the hub"), ContainSubstring(api.LabelPropagate))))
		kit.Await(ctx, hub, job, api.ConditionPending, api.ReasonMissingDependency, "on east: missing Secret token")
		Expect(kit.Exists[corev1.Secret](ctx, east, token)).To(BeFalse())
		kit.Edit(ctx, hub, token, func(token *corev1.Secret) { token.Labels = labelled(s, "").Labels })
		kit.Await(ctx, hub, job, api.ConditionRunning, "")
	},

	"The hub never replaces a worker's own job, JobSet or Secret of the same name": func(ctx context.Context) {
		s := kit.NewSpace(ctx, running)
		foreignJob := kit.Await(ctx, east, kit.Create(ctx, east, kit.Job(s.Name, "job", kit.Suspend(true))), api.ConditionSuspended, "")
		foreignSecret := kit.Create(ctx, west, secret(metav1.ObjectMeta{Namespace: s.Name, Name: "token"}, "the worker's"))
		kit.Create(ctx, hub, secret(labelled(s, "token"), "the hub's"))

		job := s.Submit(ctx, "job", kit.On("east"), usesSecret("token"))
		kit.Await(ctx, hub, job, api.ConditionPending, api.ReasonNameInUse, "east: a TrainJob of this name")
		kit.Edit(ctx, hub, job, kit.Annotation(api.AnnotationClusterSelector, ""))
		kit.Await(ctx, hub, job, api.ConditionRunning, "", "on west")

		foreignSet := kit.Get[jobset.JobSet](ctx, west, job)
		foreignSet.ObjectMeta, foreignSet.Spec.Suspend, foreignSet.Spec.Network = metav1.ObjectMeta{Namespace: s.Name, Name: "set"}, new(true), nil
		kit.Create(ctx, east, foreignSet)
		other := s.Submit(ctx, "set", kit.On("east"))
		kit.Await(ctx, hub, other, api.ConditionPending, api.ReasonNameInUse, "JobSet set already exists")
		kit.Edit(ctx, hub, other, kit.Annotation(api.AnnotationClusterSelector, ""))
		kit.Await(ctx, hub, other, api.ConditionRunning, "", "on west")

		Expect(hub.Client.Delete(ctx, job)).To(Succeed())
		kit.AwaitGone[trainerv1.TrainJob](ctx, west, job)
		Expect(kit.Get[trainerv1.TrainJob](ctx, east, job).ResourceVersion).To(Equal(foreignJob.ResourceVersion))
		Expect(kit.Get[corev1.Secret](ctx, west, foreignSecret).ResourceVersion).To(Equal(foreignSecret.ResourceVersion))
		Expect(kit.Get[jobset.JobSet](ctx, east, other)).To(And(HaveField("UID", foreignSet.UID), HaveField("Generation", foreignSet.Generation)))
	},
}
