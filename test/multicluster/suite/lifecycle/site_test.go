package lifecycle

import (
	"context"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

const hour = 3600

// site is one scenario's namespace. Its jobs are submitted to Home, and always run on the worker.
type site struct {
	scenario string
	kit.Space
}

func (s *site) isHub() bool { return s.Home == f.Hub }

func (s *site) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.Name, Name: name}
}

func (s *site) running(ctx context.Context, job *trainerv1.TrainJob) *trainerv1.TrainJob {
	GinkgoHelper()
	return kit.Await(ctx, s.Home, job, api.ConditionRunning, api.ReasonPodsReady)
}

func (s *site) complete(ctx context.Context, job *trainerv1.TrainJob) *trainerv1.TrainJob {
	GinkgoHelper()
	return kit.Await(ctx, s.Home, job, api.ConditionComplete, "")
}

// pending waits for a reason, and for its event.
func (s *site) pending(ctx context.Context, job *trainerv1.TrainJob, reason string, fragments ...string) *trainerv1.TrainJob {
	GinkgoHelper()
	job = kit.Await(ctx, s.Home, job, api.ConditionPending, reason, fragments...)
	if reason == api.ReasonResourcesCreationFailed {
		reason = api.EventResourcesCreationFailed
	}
	s.event(ctx, job, reason)
	return job
}

// event waits for an event of the job's, in the form that the Kubeflow SDK reads.
func (s *site) event(ctx context.Context, job *trainerv1.TrainJob, reason string) corev1.Event {
	GinkgoHelper()
	var events corev1.EventList
	Eventually(func(g Gomega) {
		g.Expect(s.Home.Client.List(ctx, &events, client.InNamespace(s.Name),
			client.MatchingFields{"involvedObject.uid": string(job.UID), "reason": reason})).To(Succeed())
		g.Expect(events.Items).NotTo(BeEmpty(), "%s has no event %s", job.Name, reason)
	}).Should(Succeed())
	Expect(events.Items[0].FirstTimestamp).NotTo(BeZero())
	return events.Items[0]
}

// collected waits until nothing of a job is left in either cluster.
func (s *site) collected(ctx context.Context, job *trainerv1.TrainJob) {
	GinkgoHelper()
	kit.AwaitGone[trainerv1.TrainJob](ctx, s.Home, job)
	kit.AwaitGone[trainerv1.TrainJob](ctx, worker, job)
	s.stopped(ctx, job)
}

func (s *site) stopped(ctx context.Context, job *trainerv1.TrainJob) {
	GinkgoHelper()
	kit.AwaitGone[jobset.JobSet](ctx, worker, job)
	Eventually(func() []corev1.Pod { return kit.Pods(ctx, worker, job) }).Should(BeEmpty())
}

// stays checks for a while that jobs are neither deleted nor given another result than they have.
func (s *site) stays(ctx context.Context, duration time.Duration, jobs ...*trainerv1.TrainJob) {
	GinkgoHelper()
	Consistently(func(g Gomega) {
		for _, job := range jobs {
			now := kit.Get[trainerv1.TrainJob](ctx, s.Home, job)
			g.Expect(now.DeletionTimestamp).To(BeNil(), "%s is being deleted", job.Name)
			g.Expect(lifecycle.Result(now)).To(Equal(lifecycle.Result(job)), "the result of %s", job.Name)
		}
	}).WithTimeout(duration).Should(Succeed())
}

func (s *site) setStatus(ctx context.Context, job *trainerv1.TrainJob, change func(*trainerv1.TrainJob)) *trainerv1.TrainJob {
	GinkgoHelper()
	before := kit.Get[trainerv1.TrainJob](ctx, s.Home, job)
	after := before.DeepCopy()
	change(after)
	Expect(s.Home.Client.Status().Patch(ctx, after, client.MergeFrom(before))).To(Succeed())
	return after
}

// runtime creates a changed copy of the fleet's runtime, and returns the option that uses it.
func (s *site) runtime(ctx context.Context, name string, change func(*trainerv1.TrainingRuntimeSpec)) kit.Option {
	GinkgoHelper()
	runtime := s.NewRuntime(ctx, name)
	change(&runtime.Spec)
	kit.Create(ctx, s.Home, runtime)
	return uses(name)
}

func uses(runtime string) kit.Option { return kit.Runtime(trainerv1.TrainingRuntimeKind, runtime) }

func nodeJob(spec *trainerv1.TrainingRuntimeSpec) *batchv1.JobSpec {
	return &spec.Template.Spec.ReplicatedJobs[0].Template.Spec
}

func runPolicy(ttl *int32, deadline *int64) func(*trainerv1.TrainingRuntimeSpec) {
	return func(spec *trainerv1.TrainingRuntimeSpec) {
		spec.RunPolicy = &trainerv1.RunPolicy{TTLSecondsAfterFinished: ttl, ActiveDeadlineSeconds: deadline}
	}
}

func (s *site) labelNamespace(ctx context.Context, cluster *fleet.Cluster, key, value string) {
	GinkgoHelper()
	kit.Edit(ctx, cluster, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Name}}, func(namespace *corev1.Namespace) {
		metav1.SetMetaDataLabel(&namespace.ObjectMeta, key, value)
	})
}

// uncheck turns Trainyard's validation off in this site.
func (s *site) uncheck(ctx context.Context) {
	GinkgoHelper()
	s.labelNamespace(ctx, s.Home, labelUnchecked, "true")
	Eventually(func() error {
		return s.Home.Client.Create(ctx, kit.Job(s.Name, "probe", kit.Annotation(api.AnnotationReschedule, "maybe")), client.DryRunAll)
	}).Should(Succeed())
}

// runningPod waits for a job to have a running pod that is not one of the others.
func runningPod(ctx context.Context, job *trainerv1.TrainJob, others ...*corev1.Pod) (found *corev1.Pod) {
	GinkgoHelper()
	Eventually(func() *corev1.Pod {
		for _, pod := range kit.Pods(ctx, worker, job) {
			if pod.Status.Phase == corev1.PodRunning && !slices.ContainsFunc(others, func(other *corev1.Pod) bool { return other.UID == pod.UID }) {
				found = &pod
			}
		}
		return found
	}).ShouldNot(BeNil(), "%s has no new running pod", job.Name)
	return found
}
