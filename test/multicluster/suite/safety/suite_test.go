// Package safety_test runs a fleet with hostile tenants and broken workers, and then loses its hub.
package safety_test

import (
	"context"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

var (
	running         *fleet.Fleet
	hub, east, west *fleet.Cluster
)

func TestSafety(t *testing.T) { kit.Run(t, "Safety") }

var _ = BeforeSuite(func(ctx SpecContext) {
	quick := fleet.ClusterOptions{Flags: map[fleet.Component][]string{fleet.Controller: {"--heartbeat-interval=1s"}}}
	running = kit.Up(ctx, fleet.Options{Clusters: map[string]fleet.ClusterOptions{"east": quick, "west": quick}})
	hub, east, west = running.Hub, running.Cluster("east"), running.Cluster("west")
})

// The last container gives the workers to another hub.
var _ = Describe("A fleet", Ordered, ContinueOnFailure, func() {
	Context("with a hostile tenant", tenantSpecs)
	Context("with a controller in trouble", troubleSpecs)
	Context("whose hub has lost jobs", lossSpecs)
	Context("whose hub is replaced", newHubSpecs)
})

// trainyard runs the plugin as a hub's administrator, and returns all that it prints.
func trainyard(ctx context.Context, on *fleet.Cluster, args ...string) string {
	GinkgoHelper()
	out, err := on.Kubectl(ctx, append([]string{"trainyard"}, args...)...)
	GinkgoWriter.Printf("$ kubectl trainyard %s\n%s", strings.Join(args, " "), out)
	Expect(err).NotTo(HaveOccurred())
	return out
}

// refused returns what kubectl prints for a command that must fail.
func refused(ctx context.Context, on *fleet.Cluster, args ...string) string {
	GinkgoHelper()
	out, err := on.Kubectl(ctx, args...)
	GinkgoWriter.Printf("$ kubectl %s\n%s", strings.Join(args, " "), out)
	Expect(err).To(HaveOccurred(), out)
	return out
}
