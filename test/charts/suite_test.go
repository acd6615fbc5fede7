// Package charts_test checks what the Helm charts render, and what an API server makes of it. No
// controller runs here, so every webhook is down.
package charts_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trainyard-dev/trainyard/test/apiserver"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

// namespace is not the default one, so that a hard-coded namespace in a template shows.
const namespace = "yard"

func TestCharts(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	log.SetLogger(GinkgoLogr)
	RunSpecs(t, "Charts")
}

// Go's test cache does not see what Helm reads, so the suite reads the charts too.
var _ = BeforeSuite(func() {
	Expect(os.CopyFS(GinkgoT().TempDir(), os.DirFS(chart("")))).To(Succeed())
})

func chart(side string) string { return filepath.Join("..", "..", "charts", side) }

func tool(name tools.Tool) string {
	GinkgoHelper()
	path, err := tools.Path(context.Background(), name)
	Expect(err).NotTo(HaveOccurred())
	return path
}

// helm returns what Helm prints. An error holds what it complained of.
func helm(args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(tool(tools.Helm), append(args, "--namespace", namespace)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("helm %v: %w: %s", args, err, &stderr)
	}
	return string(out), nil
}

// cluster is an API server with nothing behind it, and its administrator's client.
type cluster struct {
	client.Client
	server     *apiserver.Server
	kubeconfig string
}

func startCluster(ctx context.Context) *cluster {
	GinkgoHelper()
	server, err := apiserver.Start(ctx)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(server.Stop)

	c := &cluster{Client: server.Client, server: server, kubeconfig: filepath.Join(GinkgoT().TempDir(), "kubeconfig")}
	Expect(os.WriteFile(c.kubeconfig, server.Kubeconfig, 0o600)).To(Succeed())
	GinkgoT().Setenv("KUBECACHEDIR", GinkgoT().TempDir())
	c.createNamespace(ctx, namespace, map[string]string{"pod-security.kubernetes.io/enforce": "restricted"})
	return c
}

// as returns a client that acts as another user.
func (c *cluster) as(user string, groups ...string) client.Client {
	GinkgoHelper()
	cl, err := c.server.As(user, groups...)
	Expect(err).NotTo(HaveOccurred())
	return cl
}

func (c *cluster) helm(args ...string) (string, error) {
	return helm(append(args, "--kubeconfig", c.kubeconfig)...)
}

func (c *cluster) createNamespace(ctx context.Context, name string, labels map[string]string) {
	GinkgoHelper()
	Expect(c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}})).To(Succeed())
}
