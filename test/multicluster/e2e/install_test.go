//go:build e2e

package e2e

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/google/go-containerregistry/pkg/name"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/hack/release/image"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

// releaseFile returns the one file that `make e2e` built under a name that matches the pattern.
func releaseFile(pattern string) string {
	GinkgoHelper()
	return fileIn(filepath.Join(workDir, "dist"), pattern)
}

func fileIn(dir, pattern string) string {
	GinkgoHelper()
	files, err := filepath.Glob(filepath.Join(dir, pattern))
	Expect(err).NotTo(HaveOccurred())
	Expect(files).To(HaveLen(1), pattern)
	return files[0]
}

func releaseChart(side string) string { return releaseFile("trainyard-" + side + "-*.tgz") }
func releaseImage(side string) string { return releaseFile("trainyard-" + side + "_*.image.tar") }

// upstreamImage packs another project's pinned controller as localhost/<tool>:e2e, and returns the archive.
func upstreamImage(ctx context.Context, tool tools.Tool) string {
	GinkgoHelper()
	program, err := tools.Path(ctx, tool)
	Expect(err).NotTo(HaveOccurred())
	img, err := image.Build(image.Spec{Program: program, Entrypoint: "/manager", Arch: runtime.GOARCH})
	Expect(err).NotTo(HaveOccurred())
	tag, err := name.NewTag(fmt.Sprintf("localhost/%s:e2e", tool))
	Expect(err).NotTo(HaveOccurred())
	archive := filepath.Join(GinkgoT().TempDir(), "image.tar")
	Expect(image.Save(archive, tag, img)).To(Succeed())
	return archive
}

// upstreamChart returns the folder of a chart in another project's pinned module.
func upstreamChart(ctx context.Context, tool tools.Tool, chart string) string {
	GinkgoHelper()
	dir, err := tools.ModuleDir(ctx, tool)
	Expect(err).NotTo(HaveOccurred())
	return filepath.Join(dir, "charts", chart)
}

// install installs or upgrades a packaged chart.
func (c *cluster) install(side string, flags ...string) {
	GinkgoHelper()
	archive, err := os.ReadFile(releaseImage(side))
	Expect(err).NotTo(HaveOccurred())
	// A kept cluster may have an older image under the same tag.
	restartIfRebuilt := fmt.Sprintf("--set-string=podAnnotations.image=%.8x", sha256.Sum256(archive))
	c.helm(append([]string{"upgrade", "--install", "trainyard-" + side, releaseChart(side), "-n", api.DefaultNamespace, restartIfRebuilt}, flags...)...)
}

func installHub(flags ...string) {
	GinkgoHelper()
	// One port for both, as on private GKE. The local fleet gives each its own.
	hub.install("hub", append(flags, "--set", "ports.webhook=10250,ports.logs=10250", "--set", "torchRuntime.install=true,torchRuntime.image="+pytorchImage)...)
}

func (c *cluster) installWorker(flags ...string) {
	GinkgoHelper()
	c.install("worker", append(flags, "--set", "allowExec=true")...)
}

func (c *cluster) installJobSet(ctx context.Context) {
	GinkgoHelper()
	// A kept cluster has it, and an upgrade would conflict with the certificate in the chart's Secret.
	if _, err := c.tryHelm("status", "jobset", "-n", "jobset-system"); err == nil {
		return
	}
	c.helm("install", "jobset", upstreamChart(ctx, tools.JobSet, "jobset"),
		"-n", "jobset-system", "--create-namespace", "-f", testdata("jobset-values.yaml"))
}

// address is the one at which the other clusters reach this one's node.
func (c *cluster) address(ctx context.Context) string {
	GinkgoHelper()
	var nodes corev1.NodeList
	Expect(c.List(ctx, &nodes)).To(Succeed())
	var address corev1.NodeAddress
	Expect(nodes.Items[0].Status.Addresses).To(ContainElement(HaveField("Type", corev1.NodeInternalIP), &address))
	return address.Address
}

func (c *cluster) server(ctx context.Context) string {
	return "--server=https://" + c.address(ctx) + ":6443"
}

// join registers the cluster with the hub.
func (c *cluster) join(ctx context.Context) {
	GinkgoHelper()
	GinkgoWriter.Print(hub.kubectl("trainyard", "join", c.name, "--worker-context", c.context(), "--namespace", team, c.server(ctx)))
}
