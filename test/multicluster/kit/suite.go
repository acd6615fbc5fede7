// Package kit holds what the Ginkgo suites on the local fleet share.
package kit

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

const logTail = 4 << 10

var namespaces atomic.Int32

// Run runs a suite, with waits that are long enough for a busy machine.
func Run(t *testing.T, name string) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(90 * time.Second)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	SetDefaultConsistentlyDuration(2 * time.Second)
	SetDefaultConsistentlyPollingInterval(200 * time.Millisecond)
	RunSpecs(t, name)
}

// Up starts a fleet that lasts as long as the setup node that calls it.
func Up(ctx context.Context, options fleet.Options) *fleet.Fleet {
	GinkgoHelper()
	options.Dir, options.Progress = GinkgoT().TempDir(), GinkgoWriter
	f, err := fleet.Up(ctx, options)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(f.Down)
	return f
}

// Namespace returns a new namespace in every cluster. When the spec ends its jobs are deleted, and
// must leave the workers. Make it before anything that the spec's own cleanup has to undo first.
func Namespace(ctx context.Context, f *fleet.Fleet) string {
	GinkgoHelper()
	name := fmt.Sprintf("spec-%d-%d", GinkgoParallelProcess(), namespaces.Add(1))
	Expect(f.CreateNamespace(ctx, name)).To(Succeed())
	clusters := append([]*fleet.Cluster{f.Hub}, f.Workers()...)
	DeferCleanup(func(ctx SpecContext) {
		if CurrentSpecReport().Failed() {
			describe(ctx, clusters, name)
		}
		Expect(f.Crashes()).To(Succeed())
		Clear(ctx, name, clusters...)
	})
	return name
}

// Clear deletes a namespace's jobs, but not copies, and waits until no job or pod is left.
func Clear(ctx context.Context, namespace string, clusters ...*fleet.Cluster) {
	GinkgoHelper()
	notCopies, err := labels.Parse("!" + api.LabelHub)
	Expect(err).NotTo(HaveOccurred())
	for _, cluster := range clusters {
		Expect(cluster.Client.DeleteAllOf(ctx, &trainerv1.TrainJob{}, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: notCopies})).To(Succeed())
	}
	for _, cluster := range clusters {
		Eventually(ctx, func(g Gomega) {
			var jobs trainerv1.TrainJobList
			var pods corev1.PodList
			g.Expect(cluster.Client.List(ctx, &jobs, client.InNamespace(namespace))).To(Succeed())
			g.Expect(cluster.Client.List(ctx, &pods, client.InNamespace(namespace), client.HasLabels{jobset.JobSetNameKey})).To(Succeed())
			g.Expect(len(jobs.Items)+len(pods.Items)).To(BeZero(), "jobs or pods are left on %s", cluster.Name)
		}).WithTimeout(90 * time.Second).Should(Succeed())
	}
}

func describe(ctx context.Context, clusters []*fleet.Cluster, namespace string) {
	for _, cluster := range clusters {
		kinds := "trainjobs,jobsets,pods"
		if cluster.Process(fleet.JobSet) == nil {
			kinds = "trainjobs"
		}
		listing, _ := cluster.Kubectl(ctx, "get", kinds, "-n", namespace, "-o", "wide")
		log, _ := os.ReadFile(cluster.Controller().LogPath)
		GinkgoWriter.Printf("--- %s\n%s%s\n", cluster.Name, listing, log[max(0, len(log)-logTail):])
	}
}

// StopFor kills a process. It is started again by the returned function, or when the spec ends.
func StopFor(process *fleet.Process) (start func(context.Context)) {
	process.Stop()
	start = func(ctx context.Context) {
		GinkgoHelper()
		Expect(process.Start(ctx)).To(Succeed())
	}
	DeferCleanup(start)
	return start
}
