package kit

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// Create creates an object and returns it.
func Create[T client.Object](ctx context.Context, cluster *fleet.Cluster, object T) T {
	GinkgoHelper()
	Expect(cluster.Client.Create(ctx, object)).To(Succeed())
	return object
}

// Object is a pointer to an API type.
type Object[T any] interface {
	*T
	client.Object
}

// Get reads the object of type T that has the namespace and name of like.
func Get[T any, P Object[T]](ctx context.Context, cluster *fleet.Cluster, like client.Object) P {
	GinkgoHelper()
	object := P(new(T))
	Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(like), object)).To(Succeed())
	return object
}

// TryEdit changes an object as it is now, and returns the API server's answer.
func TryEdit[T any, P Object[T]](ctx context.Context, cluster *fleet.Cluster, like P, change func(P)) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		before := Get[T, P](ctx, cluster, like)
		after := before.DeepCopyObject().(P)
		change(after)
		return cluster.Client.Patch(ctx, after, client.MergeFrom(before))
	})
}

// Edit is TryEdit for a change that must be accepted.
func Edit[T any, P Object[T]](ctx context.Context, cluster *fleet.Cluster, like P, change func(P)) {
	GinkgoHelper()
	Expect(TryEdit(ctx, cluster, like, change)).To(Succeed())
}

// Until waits for the object to pass check, and returns it.
func Until[T any, P Object[T]](ctx context.Context, cluster *fleet.Cluster, like P, check func(Gomega, P)) P {
	GinkgoHelper()
	var object P
	Eventually(func(g Gomega) {
		object = new(T)
		g.Expect(cluster.Client.Get(ctx, client.ObjectKeyFromObject(like), object)).To(Succeed())
		check(g, object)
	}).Should(Succeed())
	return object
}

// Await waits for a job to be in a state, with each fragment in its message, and returns it. An
// empty reason matches any.
func Await(ctx context.Context, cluster *fleet.Cluster, job *trainerv1.TrainJob, conditionType, reason string, fragments ...string) *trainerv1.TrainJob {
	GinkgoHelper()
	return Until(ctx, cluster, job, func(g Gomega, job *trainerv1.TrainJob) {
		state := lifecycle.Current(job)
		if state.Final() && state.Type != conditionType {
			StopTrying("the job has ended otherwise").Attach("state", state).Now()
		}
		g.Expect(state.Type == conditionType && (reason == "" || state.Reason == reason)).To(BeTrue(),
			"%s on %s is %v, not %s/%s", job.Name, cluster.Name, state, conditionType, reason)
		for _, fragment := range fragments {
			g.Expect(state.Message).To(ContainSubstring(fragment))
		}
	})
}

// Exists tells whether there is an object of type T with the namespace and name of like.
func Exists[T any, P Object[T]](ctx context.Context, cluster *fleet.Cluster, like client.Object) bool {
	GinkgoHelper()
	err := cluster.Client.Get(ctx, client.ObjectKeyFromObject(like), P(new(T)))
	Expect(client.IgnoreNotFound(err)).To(Succeed())
	return !apierrors.IsNotFound(err)
}

// AwaitGone waits until there is no object of type T with the namespace and name of like.
func AwaitGone[T any, P Object[T]](ctx context.Context, cluster *fleet.Cluster, like client.Object) {
	GinkgoHelper()
	Eventually(func() bool { return Exists[T, P](ctx, cluster, like) }).Should(BeFalse(), "%T %s is still on %s", P(nil), like.GetName(), cluster.Name)
}

// Pods returns a job's pods in one cluster.
func Pods(ctx context.Context, cluster *fleet.Cluster, job client.Object) []corev1.Pod {
	GinkgoHelper()
	var pods corev1.PodList
	Expect(cluster.Client.List(ctx, &pods, client.InNamespace(job.GetNamespace()), client.MatchingLabels{jobset.JobSetNameKey: job.GetName()})).To(Succeed())
	return pods.Items
}

// Finish makes a job's running pods succeed now.
func Finish(ctx context.Context, cluster *fleet.Cluster, job client.Object) {
	GinkgoHelper()
	running := slices.DeleteFunc(Pods(ctx, cluster, job), func(pod corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning })
	Expect(running).NotTo(BeEmpty())
	for _, pod := range running {
		done := pod.DeepCopy()
		done.Status.Phase = corev1.PodSucceeded
		Expect(cluster.Client.Status().Patch(ctx, done, client.MergeFrom(&pod))).To(Succeed())
	}
}

// Pause suspends a hub's running job of one step, and waits until it has stopped and may be patched. That no Job is
// active proves nothing: a job is Running by its pods, which may be ready before its JobSet counts them.
func Pause(ctx context.Context, f *fleet.Fleet, job *trainerv1.TrainJob) *trainerv1.TrainJob {
	GinkgoHelper()
	Edit(ctx, f.Hub, job, Suspend(true))
	return Until(ctx, f.Hub, job, func(g Gomega, job *trainerv1.TrainJob) {
		g.Expect(lifecycle.Current(job)).To(And(HaveField("Type", api.ConditionSuspended), HaveField("Reason", api.ReasonSuspended)))
		g.Expect(job.Status.JobsStatus).To(ConsistOf(And(HaveField("Active", HaveValue(BeZero())), HaveField("Suspended", HaveValue(BeEquivalentTo(1))))))
		g.Expect(Pods(ctx, WorkerOf(f, job), job)).To(BeEmpty())
	})
}

// WorkerOf returns the cluster that a hub's job is placed on.
func WorkerOf(f *fleet.Fleet, job *trainerv1.TrainJob) *fleet.Cluster {
	GinkgoHelper()
	Expect(job.Status.Placement).NotTo(BeNil())
	worker, err := f.Find(job.Status.Placement.Cluster)
	Expect(err).NotTo(HaveOccurred())
	return worker
}

// AwaitAttempt waits for a hub's job to run in this attempt, and returns it.
func AwaitAttempt(ctx context.Context, hub *fleet.Cluster, job *trainerv1.TrainJob, attempt int32) *trainerv1.TrainJob {
	GinkgoHelper()
	return Until(ctx, hub, job, func(g Gomega, job *trainerv1.TrainJob) {
		g.Expect(job.Status.Placement).To(HaveValue(HaveField("Attempt", attempt)))
		g.Expect(lifecycle.Current(job).Reason).To(Equal(api.ReasonPodsReady))
	})
}
