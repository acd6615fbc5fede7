package kit

import (
	"context"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// Space is the namespace of one spec or scenario.
type Space struct {
	Name string
	// Home is where its jobs are submitted, each with Defaults before its own options.
	Home     *fleet.Cluster
	Defaults []Option

	// What the workers have had in it, if it was made by NewSpace.
	Copies  *History[*trainerv1.TrainJob]
	JobSets *History[*jobset.JobSet]
	Pods    *History[*corev1.Pod]
}

// NewSpace returns a new namespace of the hub's, as Namespace does, and records what runs in it.
func NewSpace(ctx context.Context, f *fleet.Fleet, defaults ...Option) *Space {
	GinkgoHelper()
	name := Namespace(ctx, f)
	return &Space{
		Name: name, Home: f.Hub, Defaults: defaults,
		Copies:  Record[*trainerv1.TrainJob](&trainerv1.TrainJobList{}, name, f.Workers()...),
		JobSets: Record[*jobset.JobSet](&jobset.JobSetList{}, name, f.Workers()...),
		Pods:    Record[*corev1.Pod](&corev1.PodList{}, name, f.Workers()...),
	}
}

// Submit creates a Job.
func (s *Space) Submit(ctx context.Context, name string, options ...Option) *trainerv1.TrainJob {
	GinkgoHelper()
	return Create(ctx, s.Home, Job(s.Name, name, slices.Concat(s.Defaults, options)...))
}

// NewRuntime returns the fleet's runtime as a TrainingRuntime of this namespace, to change and create.
func (s *Space) NewRuntime(ctx context.Context, name string) *trainerv1.TrainingRuntime {
	GinkgoHelper()
	stock := Get[trainerv1.ClusterTrainingRuntime](ctx, s.Home, Job("", fleet.RuntimeName))
	return &trainerv1.TrainingRuntime{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: name}, Spec: stock.Spec}
}

// Runs counts what the workers have ever had of one job, and its pods that run now.
type Runs struct{ Copies, JobSets, Pods, Succeeded, Running int }

// Undisturbed matches the Runs of a job whose first and only pod still runs.
func Undisturbed() OmegaMatcher { return Equal(Runs{Copies: 1, JobSets: 1, Pods: 1, Running: 1}) }

// Succeeded matches the Runs of a one-node job whose one copy needed this many pods for its success.
func Succeeded(pods int) OmegaMatcher {
	return Equal(Runs{Copies: 1, JobSets: 1, Pods: pods, Succeeded: 1})
}

// ExpectOneRun checks that a job has had exactly one JobSet, and that its Runs match any more.
func (s *Space) ExpectOneRun(job string, more ...OmegaMatcher) {
	GinkgoHelper()
	Eventually(func() Runs {
		pods, succeeded, running := sets.New[types.UID](), sets.New[types.UID](), sets.New[types.UID]()
		for _, change := range s.Pods.Changes() {
			pod := change.Object
			if pod.Labels[jobset.JobSetNameKey] != job {
				continue
			}
			pods.Insert(pod.UID)
			running.Delete(pod.UID)
			if pod.Status.Phase == corev1.PodSucceeded {
				succeeded.Insert(pod.UID)
			} else if pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil && change.Type != watch.Deleted {
				running.Insert(pod.UID)
			}
		}
		return Runs{len(s.Copies.UIDs(job)), len(s.JobSets.UIDs(job)), pods.Len(), succeeded.Len(), running.Len()}
	}).Should(And(append(more, HaveField("JobSets", 1))...), job)
}

// Member gives a user one of Kubernetes' roles in this namespace at home, and returns their name: the role's, and "-user".
func (s *Space) Member(ctx context.Context, role string) string {
	GinkgoHelper()
	name := role + "-user"
	Create(ctx, s.Home, &rbacv1.RoleBinding{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: name},
		RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: name}},
	})
	return name
}
