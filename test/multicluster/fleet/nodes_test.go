package fleet_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

const anHour = "3600"

type env = map[string]string

func podSpec(variables env) corev1.PodSpec {
	container := corev1.Container{Name: "node", Image: "example"}
	for name, value := range variables {
		container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: value})
	}
	return corev1.PodSpec{RestartPolicy: corev1.RestartPolicyOnFailure, Containers: []corev1.Container{container}}
}

func createPod(ctx context.Context, variables env) *corev1.Pod {
	GinkgoHelper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "pod-"}, Spec: podSpec(variables)}
	Expect(east.Client.Create(ctx, pod)).To(Succeed())
	return pod
}

// latest polls an object on east, refreshing it in place.
func latest[T client.Object](ctx context.Context, object T) func() (T, error) {
	return func() (T, error) { return object, east.Client.Get(ctx, client.ObjectKeyFromObject(object), object) }
}

func awaitGone(ctx context.Context, object client.Object) {
	GinkgoHelper()
	Eventually(func() error {
		return east.Client.Get(ctx, client.ObjectKeyFromObject(object), object)
	}).Should(MatchError(apierrors.IsNotFound, "IsNotFound"))
}

func inPhase(phase corev1.PodPhase) OmegaMatcher { return HaveField("Status.Phase", phase) }

func ready(status corev1.ConditionStatus) OmegaMatcher {
	return HaveField("Status.Conditions", ContainElement(And(HaveField("Type", corev1.PodReady), HaveField("Status", status))))
}

var _ = Describe("A simulated pod", func() {
	DescribeTable("exits as its environment says",
		func(ctx SpecContext, variables env, phase corev1.PodPhase, code int32, reason string) {
			pod := createPod(ctx, variables)
			Eventually(latest(ctx, pod)).Should(inPhase(phase))
			Expect(pod.Status.ContainerStatuses[0].State.Terminated).To(And(HaveField("ExitCode", code), HaveField("Reason", reason)))
		},
		Entry("by default", env{}, corev1.PodSucceeded, int32(0), "Completed"),
		Entry("with a code", env{fleet.EnvRunSeconds: "0.2", fleet.EnvExitCode: "3"}, corev1.PodFailed, int32(3), "Error"),
		Entry("with a reason", env{fleet.EnvRunSeconds: "0", fleet.EnvExitCode: "137.0", fleet.EnvExitReason: "OOMKilled"},
			corev1.PodFailed, int32(137), "OOMKilled"),
	)

	It("runs for as long as it is told, has a log, and goes when deleted", func(ctx SpecContext) {
		pod := createPod(ctx, env{fleet.EnvRunSeconds: anHour})
		Eventually(latest(ctx, pod)).Should(ready(corev1.ConditionTrue))
		Eventually(latest(ctx, createPod(ctx, env{}))).Should(inPhase(corev1.PodSucceeded))
		Expect(latest(ctx, pod)()).To(inPhase(corev1.PodRunning))
		Expect(east.Kubectl(ctx, "logs", pod.Name)).To(Equal(fleet.SimulatedLog + "\n"))

		Expect(east.Client.Delete(ctx, pod)).To(Succeed())
		awaitGone(ctx, pod)
	})

	It("can stay waiting, and still be deleted", func(ctx SpecContext) {
		pod := createPod(ctx, env{fleet.EnvWaitingReason: "ErrImagePull"})
		Eventually(latest(ctx, pod)).Should(HaveField("Status.ContainerStatuses", ConsistOf(HaveField("State.Waiting.Reason", "ErrImagePull"))))
		Expect(pod).To(inPhase(corev1.PodPending))
		Expect(east.Client.Delete(ctx, pod)).To(Succeed())
		awaitGone(ctx, pod)
	})

	It("can run without being ready, and be slow to stop", func(ctx SpecContext) {
		pod := createPod(ctx, env{fleet.EnvNeverReady: "true", fleet.EnvRunSeconds: anHour, fleet.EnvStopSeconds: anHour})
		Eventually(latest(ctx, pod)).Should(And(inPhase(corev1.PodRunning), ready(corev1.ConditionFalse)))
		Expect(east.Client.Delete(ctx, pod)).To(Succeed())
		Consistently(latest(ctx, pod), "1s").Should(inPhase(corev1.PodRunning))
	})

	It("goes even if the API server died halfway through its deletion", func(ctx SpecContext) {
		pod := createPod(ctx, env{fleet.EnvRunSeconds: "0"})
		Eventually(latest(ctx, pod)).Should(inPhase(corev1.PodSucceeded))
		pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(metav1.Now()), new(int64(0))
		Expect(east.Store(ctx, "pods", 1, func(int) client.Object { return pod })).To(Succeed())
		awaitGone(ctx, pod)
	})

	It("completes a JobSet, which the garbage collector can then delete", func(ctx SpecContext) {
		set := &jobset.JobSet{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "set"},
			Spec: jobset.JobSetSpec{ReplicatedJobs: []jobset.ReplicatedJob{{
				Name: "node",
				Template: batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{
					Parallelism: new(int32(2)),
					Completions: new(int32(2)),
					Template:    corev1.PodTemplateSpec{Spec: podSpec(env{fleet.EnvRunSeconds: "0.2"})},
				}},
			}}},
		}
		Expect(east.Client.Create(ctx, set)).To(Succeed())
		Eventually(latest(ctx, set)).Should(HaveField("Status.TerminalState", string(jobset.JobSetCompleted)))

		Expect(east.Client.Delete(ctx, set, client.PropagationPolicy(metav1.DeletePropagationForeground))).To(Succeed())
		awaitGone(ctx, set)
	})
})
