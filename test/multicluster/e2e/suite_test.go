//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

const (
	// team is the namespace of the jobs that go through the hub.
	team = "team"
	// patience is generous because four clusters may share two cores.
	patience = 5 * time.Minute
)

var (
	// east is the hub's worker throughout. west starts out with Kubeflow Trainer.
	hub, east, west *cluster
	// solo joins by invitation, and later becomes a hub itself.
	solo *cluster

	// hack/kind/e2e.sh sets these, and KUBECONFIG.
	workDir      = os.Getenv("E2E_DIR")
	pytorchImage = os.Getenv("E2E_PYTORCH_IMAGE")
	// lastRelease holds the release files of the version to upgrade from, if any.
	lastRelease  = os.Getenv("E2E_UPGRADE_FROM")
	mpiImage     = os.Getenv("E2E_MPI_IMAGE")
	busyboxImage = os.Getenv("E2E_BUSYBOX_IMAGE")
)

func TestE2E(t *testing.T) {
	if workDir == "" {
		t.Fatal("E2E_DIR is not set: run this suite with `make e2e`")
	}
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(patience)
	SetDefaultEventuallyPollingInterval(time.Second)
	log.SetLogger(GinkgoLogr)
	RunSpecs(t, "kind e2e")
}

// The steps of docs/install.md. Each can be repeated, so that kept clusters can be used again.
var _ = BeforeSuite(func(ctx SpecContext) {
	putToolsOnPath(ctx)
	hub, east, west, solo = connect("hub"), connect("east"), connect("west"), connect("solo")

	By("loading images")
	hub.loadArchive(releaseImage("hub"))
	jobSetArchive := upstreamImage(ctx, tools.JobSet)
	for _, worker := range []*cluster{east, west, solo} {
		worker.loadArchive(releaseImage("worker"))
		worker.loadArchive(jobSetArchive)
		worker.loadImage(busyboxImage)
	}
	for _, image := range []string{pytorchImage, mpiImage} {
		if !strings.Contains(east.kubectl("get", "nodes", "-o", "jsonpath={..images}"), image) {
			east.loadImage(image)
		}
	}

	By("installing the charts")
	for _, c := range []*cluster{hub, east, west, solo} {
		c.kubectl("rollout", "status", "-n", "kube-system", "deployment/coredns", "--timeout", patience.String())
		c.ensureNamespace(ctx, api.DefaultNamespace)
		c.kubectl("label", "namespace", api.DefaultNamespace, "pod-security.kubernetes.io/enforce=restricted")
	}
	if lastRelease != "" {
		upgradeFromLastRelease(ctx)
	}
	kit.Together(
		func() { installHub() },
		func() { east.installJobSet(ctx); east.installWorker() },
	)

	By("joining east")
	hub.ensureNamespace(ctx, team)
	east.ensureNamespace(ctx, team)
	east.join(ctx)
	hub.kubectl("apply", "-f", testdata("shell-runtime.yaml"))
})

var _ = JustAfterEach(func() {
	if CurrentSpecReport().Failed() {
		for _, c := range []*cluster{hub, east, west, solo} {
			c.dump()
		}
	}
})

func testdata(name string) string {
	return filepath.Join("test", "multicluster", "e2e", "testdata", name)
}
