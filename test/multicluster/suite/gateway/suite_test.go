// Package gateway_test checks that the fleet feels like one cluster.
package gateway_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega/gexec"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

var (
	running         *fleet.Fleet
	hub, east, west *fleet.Cluster
	s               *kit.Space
	// editor and viewer have Kubernetes' roles of those names in each spec's namespace.
	editor, viewer *user
)

func TestGateway(t *testing.T) { kit.Run(t, "Gateway") }

var _ = Describe("A fleet", Ordered, ContinueOnFailure, func() {
	BeforeAll(func(ctx SpecContext) {
		running = kit.Up(ctx, fleet.Options{Archive: true})
		hub, east, west = running.Hub, running.Cluster("east"), running.Cluster("west")
	})
	BeforeEach(func(ctx SpecContext) {
		s = kit.NewSpace(ctx, running, kit.On("east"))
		editor, viewer = newUser(ctx, "edit"), newUser(ctx, "view")
	})

	Context("serves the Kubeflow SDK", sdkSpecs)
	Context("serves kubectl", kubectlSpecs)
	Context("refuses", refusalSpecs)
	Context("takes a folder", submitSpecs)
})

// user has only the kubeconfig that the plugin prints.
type user struct {
	name, kubeconfig string
	config           *rest.Config
	http             *http.Client
}

func newUser(ctx context.Context, role string) *user {
	GinkgoHelper()
	u := &user{name: s.Member(ctx, role), kubeconfig: filepath.Join(GinkgoT().TempDir(), "kubeconfig")}
	text, err := hub.Kubectl(ctx, "trainyard", "kubeconfig", "--as", u.name, "-n", s.Name)
	Expect(err).NotTo(HaveOccurred())
	Expect(os.WriteFile(u.kubeconfig, []byte(text), 0o600)).To(Succeed())
	u.config, err = clientcmd.BuildConfigFromFlags("", u.kubeconfig)
	Expect(err).NotTo(HaveOccurred())
	u.http, err = rest.HTTPClientFor(u.config)
	Expect(err).NotTo(HaveOccurred())
	return u
}

func (u *user) command(ctx context.Context, args ...string) *exec.Cmd {
	command := hub.KubectlCommand(ctx, args...)
	command.Env = append(command.Env, "KUBECONFIG="+u.kubeconfig)
	return command
}

// try returns standard output and standard error together, which an error has too.
func (u *user) try(ctx context.Context, args ...string) (string, error) {
	out, err := u.command(ctx, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return string(out), nil
}

func (u *user) run(ctx context.Context, args ...string) string {
	GinkgoHelper()
	out, err := u.try(ctx, args...)
	Expect(err).NotTo(HaveOccurred())
	return out
}

func (u *user) start(ctx context.Context, args ...string) *gexec.Session {
	GinkgoHelper()
	session, err := gexec.Start(u.command(ctx, args...), GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill() })
	return session
}

// send makes a request with the SDK's headers. NS in the path is the spec's namespace.
func (u *user) send(ctx context.Context, method, path, body string) (status int, answer string) {
	GinkgoHelper()
	request, err := http.NewRequestWithContext(ctx, method, u.config.Host+strings.ReplaceAll(path, "NS", s.Name), strings.NewReader(body))
	Expect(err).NotTo(HaveOccurred())
	request.Header = http.Header{"Accept": {"application/json"}, "Content-Type": {"application/json"}, "User-Agent": {"OpenAPI-Generator/35.0.0/python"}}
	response, err := u.http.Do(request)
	Expect(err).NotTo(HaveOccurred())
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Expect(err).NotTo(HaveOccurred())
	return response.StatusCode, string(text)
}
