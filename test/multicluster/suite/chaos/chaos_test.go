// Package chaos_test is the short chaos run. `make chaos` is the long one.
package chaos_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/test/multicluster/chaos"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func TestChaos(t *testing.T) { kit.Run(t, "Chaos") }

var _ = It("keeps its promises through kills, cuts, lost replies, a drain and an API server restart", func(ctx SpecContext) {
	outcome, err := chaos.Run(ctx, kit.Up(ctx, chaos.Short.FleetOptions()), chaos.Short, 1, func(line string) { GinkgoLogr.Info(line) })
	AddReportEntry("Counts", outcome.Counts.Table())
	Expect(outcome.Violations).To(BeEmpty(), "the run's error: %v", err)
	Expect(err).NotTo(HaveOccurred())
})
