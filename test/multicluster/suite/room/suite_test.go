// Package room_test checks that a fleet's GPUs go to the jobs that can use them, in turn.
package room_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

var (
	running         *fleet.Fleet
	hub, east, west *fleet.Cluster
	s               *kit.Space
)

func TestRoom(t *testing.T) { kit.Run(t, "Room") }

var _ = Describe("Two workers, each of two nodes with 4 GPUs,", Ordered, ContinueOnFailure, func() {
	BeforeAll(func(ctx SpecContext) {
		running = kit.Up(ctx, fleet.Options{})
		hub, east, west = running.Hub, running.Cluster("east"), running.Cluster("west")
	})
	BeforeEach(func(ctx SpecContext) {
		s = kit.NewSpace(ctx, running)
		for _, worker := range running.Workers() {
			awaitReport(ctx, worker, HaveField("Namespaces", ContainElement(s.Name)))
			kit.Until(ctx, hub, kit.Registered(worker.Name), func(g Gomega, c *yardv1.WorkerCluster) { g.Expect(c.Status.FreeGPUs).To(BeEquivalentTo(8)) })
		}
	})

	Context("in one queue", queueSpecs)
	Context("with jobs that cannot start", blockedSpecs)
	Context("with their own rules for pods", admissionSpecs)
	Context("steered by a researcher", steeringSpecs)
	// East is avoided for minutes after this.
	Context("whose nodes reject pods", rejectionSpecs)
})

func awaitReport(ctx context.Context, worker *fleet.Cluster, matcher OmegaMatcher) {
	GinkgoHelper()
	kit.Until(ctx, worker, &yardv1.WorkerReport{ObjectMeta: metav1.ObjectMeta{Name: yardv1.WorkerReportName}}, func(g Gomega, report *yardv1.WorkerReport) {
		g.Expect(report.Status.Room).To(matcher)
	})
}

func runs(ctx context.Context, job *trainerv1.TrainJob, on *fleet.Cluster) *trainerv1.TrainJob {
	GinkgoHelper()
	return kit.Await(ctx, hub, job, api.ConditionRunning, "", "on "+on.Name)
}

func waits(ctx context.Context, job *trainerv1.TrainJob, fragments ...string) *trainerv1.TrainJob {
	GinkgoHelper()
	return kit.Await(ctx, hub, job, api.ConditionPending, api.ReasonWaitingForCluster, fragments...)
}

// withPods gives a job a runtime of this name, whose pods are changed.
func withPods(ctx context.Context, name string, change func(*corev1.PodSpec)) kit.Option {
	GinkgoHelper()
	runtime := s.NewRuntime(ctx, name)
	change(&runtime.Spec.Template.Spec.ReplicatedJobs[0].Template.Spec.Template.Spec)
	return kit.Runtime(trainerv1.TrainingRuntimeKind, kit.Create(ctx, hub, runtime).Name)
}

// createForNow creates an object until the spec ends.
func createForNow(ctx context.Context, cluster *fleet.Cluster, object client.Object) {
	GinkgoHelper()
	kit.Create(ctx, cluster, object)
	DeferCleanup(func(ctx SpecContext) error { return cluster.Client.Delete(ctx, object) })
}

// editNode changes a node's spec until the spec ends.
func editNode(ctx context.Context, cluster *fleet.Cluster, name string, spec corev1.NodeSpec) {
	GinkgoHelper()
	set := func(ctx context.Context, spec corev1.NodeSpec) {
		kit.Edit(ctx, cluster, cluster.NewNode(name), func(node *corev1.Node) { node.Spec.Unschedulable, node.Spec.Taints = spec.Unschedulable, spec.Taints })
	}
	set(ctx, spec)
	DeferCleanup(set, corev1.NodeSpec{})
}

func impatientEast(ctx context.Context) {
	GinkgoHelper()
	kit.Configure(ctx, hub, "east", func(c *yardv1.WorkerCluster) { c.Spec.StartTimeout = &metav1.Duration{Duration: 2 * time.Second} })
}

func prefers(cluster string) kit.Option {
	return kit.Annotation(api.AnnotationClusterPreference, api.LabelClusterName+"="+cluster)
}

func leftFor(reasons ...string) OmegaMatcher {
	var each []OmegaMatcher
	for _, reason := range reasons {
		each = append(each, HaveField("Reason", reason))
	}
	return HaveField("Status.Placement.Departures", HaveExactElements(each))
}
