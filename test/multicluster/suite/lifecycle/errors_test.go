package lifecycle

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"github.com/kubeflow/trainer/v2/pkg/constants"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

var _ = It("puts errors and the reasons for waiting in the status", func(ctx SpecContext) {
	sideBySide(ctx, map[string]scenario{
		"an invalid JobSet fails the job":              invalidJobSet,
		"a failure survives the JobSet's own status":   invalidChildJob,
		"what got past admission fails":                pastAdmission,
		"a webhook's refusal is retried with backoff":  refusingWebhook,
		"a webhook that is down is waited for":         absentWebhook,
		"quota on JobSets and on pods":                 overQuota,
		"Pod Security":                                 podSecurity,
		"pods that cannot be scheduled or started":     stuckPods,
		"initializers":                                 initializers,
		"a restart, and then a failure with its cause": restartsThenFails,
		"the cause outlives the pod":                   causeOutlivesPod,
	})
})

func (s *site) failsToCreate(ctx context.Context, job *trainerv1.TrainJob, cause string) *trainerv1.TrainJob {
	GinkgoHelper()
	job = kit.Await(ctx, s.Home, job, api.ConditionFailed, api.ReasonResourcesCreationFailed, cause)
	Expect(s.event(ctx, job, api.EventResourcesCreationFailed)).To(And(
		HaveField("Type", corev1.EventTypeWarning), HaveField("Message", ContainSubstring(cause))))
	return job
}

func invalidJobSet(ctx context.Context, s *site) {
	job := s.Submit(ctx, "job", s.runtime(ctx, "broken", func(spec *trainerv1.TrainingRuntimeSpec) {
		spec.Template.Spec.SuccessPolicy = &jobset.SuccessPolicy{Operator: jobset.OperatorAll, TargetReplicatedJobs: []string{"nobody"}}
	}))
	job = s.failsToCreate(ctx, job, "nobody")
	Expect(job.Status.CompletionTime).To(HaveValue(Equal(lifecycle.Result(job).LastTransitionTime)))
	Expect(kit.Exists[jobset.JobSet](ctx, worker, job)).To(BeFalse())
}

func invalidChildJob(ctx context.Context, s *site) {
	job := s.failsToCreate(ctx, s.Submit(ctx, "job", kit.Env("A=B", "c")), "A=B")
	set := kit.Until(ctx, worker, &jobset.JobSet{ObjectMeta: s.meta(job.Name)}, func(g Gomega, set *jobset.JobSet) {
		g.Expect(set.Spec.Suspend).To(HaveValue(BeTrue()))
	})
	completed := set.DeepCopy()
	completed.Status.TerminalState = string(jobset.JobSetCompleted)
	completed.Status.Conditions = []metav1.Condition{{
		Type: string(jobset.JobSetCompleted), Status: metav1.ConditionTrue, Reason: "AllJobsCompleted", LastTransitionTime: metav1.Now(),
	}}
	Expect(worker.Client.Status().Patch(ctx, completed, client.MergeFrom(set))).To(Succeed())
	s.stays(ctx, 2*time.Second, job)

	Expect(worker.Client.Delete(ctx, set)).To(Succeed())
	kit.Edit(ctx, s.Home, job, kit.Suspend(true))
	kit.Edit(ctx, s.Home, job, kit.Suspend(false))
	s.stays(ctx, 2*time.Second, job)
	Expect(kit.Exists[jobset.JobSet](ctx, worker, job)).To(BeFalse(), "a finished job got a new JobSet")
}

func pastAdmission(ctx context.Context, s *site) {
	s.uncheck(ctx)
	unknown, huge := s.Submit(ctx, "unknown", kit.Runtime("Other", "x")), s.Submit(ctx, "huge", kit.Nodes(20000, 0))
	kit.Await(ctx, s.Home, unknown, api.ConditionFailed, api.ReasonRuntimeNotSupported, "Other.trainer.kubeflow.org")
	s.failsToCreate(ctx, huge, "numNodes is 20000")
}

func refusingWebhook(ctx context.Context, s *site) {
	var tries atomic.Int32
	var relented atomic.Bool
	s.intercept(ctx, worker, admissionregistrationv1.Create, "jobsets", func(admission.Request) admission.Response {
		if relented.Load() {
			return admission.Allowed("")
		}
		return admission.Denied(fmt.Sprintf("request %d: %s", 1000+tries.Add(1), strings.Repeat("断", 600)))
	})
	job := s.pending(ctx, s.Submit(ctx, "job"), api.ReasonResourcesCreationFailed, "policy.example.com", "retrying")
	event := s.event(ctx, job, api.EventResourcesCreationFailed)
	Expect(event.Type).To(Equal(corev1.EventTypeWarning))
	Expect(len(event.Message)).To(BeNumerically("~", 1022, 2))
	Expect(event.Message).To(And(HaveSuffix("断..."), Not(ContainSubstring(string(utf8.RuneError)))))

	Eventually(tries.Load).Should(BeNumerically(">=", 3))
	Consistently(tries.Load).WithTimeout(3 * time.Second).Should(BeNumerically("<", 25))
	relented.Store(true)
	Expect(s.running(ctx, job).Status.Conditions).To(HaveLen(1))
}

func absentWebhook(ctx context.Context, s *site) {
	s.intercept(ctx, worker, admissionregistrationv1.Create, "jobsets", func(admission.Request) admission.Response { return admission.Allowed("") })
	configuration := &admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: s.Name}}
	trust := func(ca []byte) (was []byte) {
		kit.Edit(ctx, worker, configuration, func(c *admissionregistrationv1.ValidatingWebhookConfiguration) {
			was, c.Webhooks[0].ClientConfig.CABundle = c.Webhooks[0].ClientConfig.CABundle, ca
		})
		return was
	}
	// With the wrong CA, the API server cannot call the webhook.
	right := trust(worker.Config.CAData)
	Eventually(func() error {
		return worker.Client.Create(ctx, &corev1.LimitRange{ObjectMeta: s.meta("probe")}, client.DryRunAll)
	}).ShouldNot(Succeed())
	job := s.pending(ctx, s.Submit(ctx, "job"), api.ReasonResourcesCreationFailed, "failed calling webhook")
	trust(right)
	s.running(ctx, job)
}

// exhaust leaves the site no quota of a resource on the worker, until lift is called.
func (s *site) exhaust(ctx context.Context, name string, counted corev1.ResourceName, scopes ...corev1.ResourceQuotaScope) (lift func()) {
	none := corev1.ResourceList{counted: resource.MustParse("0")}
	quota := kit.Create(ctx, worker, &corev1.ResourceQuota{ObjectMeta: s.meta(name), Spec: corev1.ResourceQuotaSpec{Hard: none, Scopes: scopes}})
	inForce := quota.DeepCopy()
	inForce.Status = corev1.ResourceQuotaStatus{Hard: none, Used: none}
	Expect(worker.Client.Status().Patch(ctx, inForce, client.MergeFrom(quota))).To(Succeed())
	return func() { Expect(worker.Client.Delete(ctx, quota)).To(Succeed()) }
}

func overQuota(ctx context.Context, s *site) {
	// The hub foresees only a quota without scopes.
	allowJobSets, allowPods := s.exhaust(ctx, "no-jobsets", "count/jobsets.jobset.x-k8s.io"), s.exhaust(ctx, "no-pods", corev1.ResourcePods, corev1.ResourceQuotaScopeNotTerminating)
	job := s.pending(ctx, s.Submit(ctx, "job"), api.ReasonResourcesCreationFailed, "exceeded quota: no-jobsets")
	allowJobSets()
	s.pending(ctx, job, api.ReasonPodCreationFailed, "exceeded quota: no-pods")
	allowPods()
	s.running(ctx, job)
}

func podSecurity(ctx context.Context, s *site) {
	s.labelNamespace(ctx, worker, "pod-security.kubernetes.io/enforce", "restricted")
	s.pending(ctx, s.Submit(ctx, "job"), api.ReasonPodCreationFailed, `violates PodSecurity "restricted`)
}

func stuckPods(ctx context.Context, s *site) {
	lonely := s.Submit(ctx, "lonely", kit.PatchPods(upstream.PodSpecPatch{Affinity: &corev1.Affinity{PodAffinity: &corev1.PodAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
			TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "absent"}},
		}},
	}}}))
	image := s.Submit(ctx, "image", kit.Env(fleet.EnvWaitingReason, "ImagePullBackOff"))
	config := s.Submit(ctx, "config", kit.Env(fleet.EnvWaitingReason, "CreateContainerConfigError"))

	lonely = s.pending(ctx, lonely, api.ReasonUnschedulable, "pod lonely-node-0-0-", "didn't match pod affinity rules")
	s.pending(ctx, image, api.ReasonImagePullFailed, "pod image-node-0-0-", "pytorch/pytorch", "ImagePullBackOff")
	s.pending(ctx, config, api.ReasonContainerConfigError, "container node", "CreateContainerConfigError")
	if s.isHub() {
		Expect(lifecycle.Current(lonely).Message).To(HavePrefix("on east: "))
	}
}

func withInitializer(spec *trainerv1.TrainingRuntimeSpec) {
	node := spec.Template.Spec.ReplicatedJobs[0]
	initializer := *node.DeepCopy()
	initializer.Name, initializer.Template.Labels[constants.LabelTrainJobAncestor] = constants.DatasetInitializer, constants.DatasetInitializer
	container := &initializer.Template.Spec.Template.Spec.Containers[0]
	container.Name, container.Env = constants.DatasetInitializer, []corev1.EnvVar{{Name: fleet.EnvRunSeconds, Value: "3600"}}
	node.DependsOn = []jobset.DependsOn{{Name: initializer.Name, Status: jobset.DependencyComplete}}
	spec.Template.Spec.ReplicatedJobs = []jobset.ReplicatedJob{initializer, node}
}

func initializers(ctx context.Context, s *site) {
	job := s.Submit(ctx, "job", s.runtime(ctx, "staged", withInitializer))
	runningPod(ctx, job)
	s.pending(ctx, job, api.ReasonInitializing, constants.DatasetInitializer)
	kit.Finish(ctx, worker, job)
	s.running(ctx, job)
}

// runOutOfMemory reports what a kubelet would, for either restart policy.
func runOutOfMemory(ctx context.Context, pod *corev1.Pod) {
	GinkgoHelper()
	killed, exit := pod.DeepCopy(), corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled", FinishedAt: metav1.Now()}}
	if container := &killed.Status.ContainerStatuses[0]; pod.Spec.RestartPolicy == corev1.RestartPolicyNever {
		killed.Status.Phase, container.State = corev1.PodFailed, exit
	} else {
		container.RestartCount, container.LastTerminationState = 1, exit
	}
	Expect(worker.Client.Status().Patch(ctx, killed, client.MergeFrom(pod))).To(Succeed())
}

func restartsThenFails(ctx context.Context, s *site) {
	// Pods that are never ready keep the restart in view.
	job := s.Submit(ctx, "job", kit.Env(fleet.EnvNeverReady, "true"), s.runtime(ctx, "restarts", func(spec *trainerv1.TrainingRuntimeSpec) {
		spec.Template.Spec.FailurePolicy = &jobset.FailurePolicy{MaxRestarts: 1}
	}))
	first := runningPod(ctx, job)
	kit.Until(ctx, s.Home, job, func(g Gomega, job *trainerv1.TrainJob) {
		g.Expect(job.Status.JobsStatus).To(ConsistOf(HaveField("Active", HaveValue(BeEquivalentTo(1)))))
		g.Expect(lifecycle.Current(job).Reason).To(Equal(api.ReasonStarting), "an active Job is not yet Running")
	})
	runOutOfMemory(ctx, first)
	s.pending(ctx, job, api.ReasonRestarting, "restart 1", first.Name, "OOMKilled")

	second := runningPod(ctx, job, first)
	runOutOfMemory(ctx, second)
	kit.Await(ctx, s.Home, job, api.ConditionFailed, "ReachedMaxRestarts", "pod "+second.Name, "exit code 137 (OOMKilled)")
	Expect(s.event(ctx, job, "ReachedMaxRestarts").Type).To(Equal(corev1.EventTypeWarning))
}

func causeOutlivesPod(ctx context.Context, s *site) {
	job := s.Submit(ctx, "job", s.runtime(ctx, "in-place", func(spec *trainerv1.TrainingRuntimeSpec) {
		nodeJob(spec).Template.Spec.RestartPolicy = corev1.RestartPolicyOnFailure
		nodeJob(spec).PodFailurePolicy, spec.Template.Spec.FailurePolicy = nil, nil
	}))
	pod := runningPod(ctx, job)
	runOutOfMemory(ctx, pod)
	kit.AwaitGone[corev1.Pod](ctx, worker, pod)
	kit.Await(ctx, s.Home, job, api.ConditionFailed, "FailedJobs", "pod "+pod.Name, "exit code 137 (OOMKilled)")
}
