// Package kueue_test runs Trainyard beside the real Kueue, in every arrangement.
package kueue_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

var (
	running         *fleet.Fleet
	hub, east, west *fleet.Cluster
	// space is the current spec's. Its jobs join the fleet's queue unless they name another.
	space *kit.Space
)

func TestKueue(t *testing.T) { kit.Run(t, "Kueue") }

// One fleet gains Kueue cluster by cluster, while Trainyard's controllers keep running. Each
// container installs what it needs, so any of them can also run alone.
var _ = Describe("A fleet", Ordered, ContinueOnFailure, func() {
	BeforeAll(func(ctx SpecContext) {
		running = kit.Up(ctx, fleet.Options{Audit: true, KueueForChildren: true})
		hub, east, west = running.Hub, running.Cluster("east"), running.Cluster("west")
	})
	JustBeforeEach(func(ctx SpecContext) { space = kit.NewSpace(ctx, running, inQueue(fleet.QueueName)) })

	Context("without Kueue", withoutKueue)
	Context("with Kueue on a worker", kueueOnAWorker)
	Context("with Kueue on the hub, and a worker without", kueueOnTheHub)
	Context("with Kueue on the hub and the workers", kueueEverywhere)
	Context("with MultiKueue", multiKueue)
})

// installKueue adds Kueue, and the priority class urgent, to the clusters that lack it.
func installKueue(ctx context.Context, clusters ...*fleet.Cluster) {
	GinkgoHelper()
	for _, cluster := range clusters {
		if cluster.Process(fleet.Kueue) != nil {
			continue
		}
		controller := cluster.Controller().PID()
		Expect(cluster.InstallKueue(ctx)).To(Succeed())
		kit.Create(ctx, cluster, &kueue.WorkloadPriorityClass{ObjectMeta: metav1.ObjectMeta{Name: urgentClass}, Value: 1000})
		if cluster != hub {
			awaitReported(ctx, cluster, metav1.NamespaceDefault, fleet.QueueName)
		}
		Expect(cluster.Controller().PID()).To(Equal(controller), "Trainyard must notice Kueue without a restart")
	}
}

// awaitReported waits until a worker's report offers the hub a LocalQueue.
func awaitReported(ctx context.Context, worker *fleet.Cluster, namespace, queue string) {
	GinkgoHelper()
	kit.Until(ctx, worker, &yardv1.WorkerReport{ObjectMeta: metav1.ObjectMeta{Name: yardv1.WorkerReportName}}, func(g Gomega, report *yardv1.WorkerReport) {
		g.Expect(report.Status.Queues).To(ContainElement(And(HaveField("Namespace", namespace), HaveField("Name", queue), HaveField("Active", true))))
	})
}

// apply applies files of examples/kueue, in the spec's namespace.
func apply(ctx context.Context, cluster *fleet.Cluster, files ...string) {
	GinkgoHelper()
	for _, file := range files {
		Expect(cluster.Kubectl(ctx, "apply", "--namespace", space.Name, "--filename", "examples/kueue/"+file)).Error().NotTo(HaveOccurred())
	}
}

func named(namespace, name string) client.Object {
	return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}
