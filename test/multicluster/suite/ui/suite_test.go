// Package ui_test uses the dashboard in Chromium, on a local fleet.
package ui_test

import (
	"flag"
	"testing"

	"github.com/go-rod/rod"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/test/multicluster/browser"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
	"github.com/trainyard-dev/trainyard/test/multicluster/showcase"
)

var (
	screenshots = flag.String("screenshots", "", "a directory for pictures of every screen of the demo, in both themes and at two widths")

	running         *fleet.Fleet
	hub, east, west *fleet.Cluster
	chromium        *rod.Browser
	s               *kit.Space
)

func TestUI(t *testing.T) { kit.Run(t, "Dashboard") }

var _ = BeforeSuite(func(ctx SpecContext) {
	started, stop, err := browser.Start()
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(stop)
	options := showcase.Options()
	options.ProxyHubAPI = true
	chromium, running = started, kit.Up(ctx, options)
	hub, east, west = running.Hub, running.Cluster("east"), running.Cluster("west")
})

var _ = Describe("The dashboard", Ordered, ContinueOnFailure, func() {
	Context("in one namespace", func() {
		BeforeEach(func(ctx SpecContext) { s = kit.NewSpace(ctx, running) })
		Context("shows", showingSpecs)
		Context("acts", actingSpecs)
	})
	Context("of the demo", demoSpecs)
})
