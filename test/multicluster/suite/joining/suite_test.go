// Package joining_test has the other ways into a fleet: a tunnel, and the hub's own cluster. The doctor checks them.
package joining_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

var (
	running                *fleet.Fleet
	hub, east, west, local *fleet.Cluster
	s                      *kit.Space
	// proxy is east's HTTPS_PROXY.
	proxy *connectProxy
)

func TestJoining(t *testing.T) { kit.Run(t, "Joining") }

var _ = BeforeSuite(func(ctx SpecContext) {
	proxy = startConnectProxy()
	running = kit.Up(ctx, fleet.Options{
		Tunnel: []string{"west"}, BesideHub: true, Standby: true, Archive: true, KueueForChildren: true,
		Clusters: map[string]fleet.ClusterOptions{"east": {Env: map[fleet.Component][]string{fleet.Controller: {"HTTPS_PROXY=" + proxy.URL, "NO_PROXY=", "no_proxy="}}}},
	})
	hub, east, west, local = running.Hub, running.Cluster("east"), running.Cluster("west"), running.Cluster(fleet.LocalName)
})

var _ = Describe("A fleet", Ordered, ContinueOnFailure, func() {
	BeforeEach(func(ctx SpecContext) { s = kit.NewSpace(ctx, running) })

	Context("with a doctor", doctorSpecs)
	Context("with the hub's own cluster", besideHubSpecs)
	Context("with a tunnel", tunnelSpecs)
	Context("that grows from one standalone worker", inheritanceSpecs)
})

// trainyard runs the plugin as an administrator, in the spec's namespace.
func trainyard(ctx context.Context, args ...string) (string, error) {
	return hub.Kubectl(ctx, append(append([]string{"trainyard"}, args...), "-n", s.Name)...)
}

func runOn(ctx context.Context, worker *fleet.Cluster, name string, options ...kit.Option) *trainerv1.TrainJob {
	GinkgoHelper()
	prefer := kit.Annotation(api.AnnotationClusterPreference, api.LabelClusterName+"="+worker.Name)
	return kit.Await(ctx, hub, s.Submit(ctx, name, append(options, prefer)...), api.ConditionRunning, api.ReasonPodsReady, "on "+worker.Name)
}

func awaitLogs(ctx context.Context, job *trainerv1.TrainJob, flags ...string) {
	GinkgoHelper()
	Eventually(func() (string, error) { return trainyard(ctx, append([]string{"logs", job.Name}, flags...)...) }).Should(ContainSubstring(fleet.SimulatedLog))
}

// connectProxy takes every CONNECT to one address on loopback, and counts them.
type connectProxy struct {
	*httptest.Server
	to    atomic.Pointer[string]
	calls atomic.Int32
}

func startConnectProxy() *connectProxy {
	p := &connectProxy{}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		defer GinkgoRecover()
		server, err := net.Dial("tcp", *p.to.Load())
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer server.Close()
		p.calls.Add(1)
		w.WriteHeader(http.StatusOK)
		caller, _, err := http.NewResponseController(w).Hijack()
		Expect(err).NotTo(HaveOccurred())
		defer caller.Close()
		go func() { _, _ = io.Copy(server, caller) }()
		_, _ = io.Copy(caller, server)
	}))
	DeferCleanup(p.Close)
	return p
}
