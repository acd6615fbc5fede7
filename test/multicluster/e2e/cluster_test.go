//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/scheme"
)

// cluster is a kind cluster, and its administrator's client.
type cluster struct {
	client.Client
	config *rest.Config
	name   string
}

func connect(name string) *cluster {
	GinkgoHelper()
	c := &cluster{name: name}
	var err error
	c.config, err = config.GetConfigWithContext(c.context())
	Expect(err).NotTo(HaveOccurred())
	c.Client, err = client.New(c.config, client.Options{Scheme: scheme.New()})
	Expect(err).NotTo(HaveOccurred())
	return c
}

func (c *cluster) kindName() string { return "trainyard-" + c.name }
func (c *cluster) context() string  { return "kind-" + c.kindName() }

// tryKubectl puts the context after the first argument, where a plugin and `exec --` both accept it.
func (c *cluster) tryKubectl(verb string, args ...string) (string, error) {
	return try(append([]string{"kubectl", verb, "--context=" + c.context()}, args...)...)
}

func (c *cluster) kubectl(verb string, args ...string) string {
	GinkgoHelper()
	out, err := c.tryKubectl(verb, args...)
	Expect(err).NotTo(HaveOccurred())
	return out
}

func (c *cluster) tryHelm(args ...string) (string, error) {
	return try(append([]string{"helm", "--kube-context", c.context()}, args...)...)
}

func (c *cluster) helm(args ...string) {
	GinkgoHelper()
	Expect(c.tryHelm(append(args, "--wait", "--timeout", patience.String())...)).Error().NotTo(HaveOccurred())
}

func (c *cluster) loadArchive(file string) {
	GinkgoHelper()
	run("kind", "load", "image-archive", "--name", c.kindName(), file)
}

func (c *cluster) loadImage(image string) {
	GinkgoHelper()
	run("kind", "load", "docker-image", "--name", c.kindName(), image)
}

func (c *cluster) ensureNamespace(ctx context.Context, name string) {
	GinkgoHelper()
	Expect(client.IgnoreAlreadyExists(c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))).To(Succeed())
}

// dump saves the cluster's state and its controllers' logs, for reading after a failure.
func (c *cluster) dump() {
	var report strings.Builder
	for _, args := range [][]string{
		{"get", "pods", "-A", "-o", "wide"},
		{"get", "trainjobs,jobsets", "-A"},
		{"get", "trainjobs", "-A", "-o", "yaml"},
		{"get", "events", "-A", "--sort-by=.lastTimestamp"},
		{"logs", "-n", api.DefaultNamespace, "-l", "app.kubernetes.io/part-of=trainyard", "--prefix", "--tail=300"},
	} {
		out, err := c.tryKubectl(args[0], args[1:]...)
		if err != nil {
			out = err.Error()
		}
		fmt.Fprintf(&report, "$ kubectl %s\n%s\n", strings.Join(args, " "), out)
	}
	file := filepath.Join(workDir, fmt.Sprintf("%s-%s.log", CurrentSpecReport().StartTime.Format("150405"), c.name))
	Expect(os.WriteFile(file, []byte(report.String()), 0o600)).To(Succeed())
	GinkgoWriter.Printf("The state of %s is in %s\n", c.name, file)
}
