package fleet_test

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// These specs test the harness alone, so the fleet runs no TrainJob controller.
var (
	running *fleet.Fleet
	east    *fleet.Cluster
)

func TestFleet(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(2 * time.Minute)
	SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	RunSpecs(t, "Fleet harness")
}

var _ = BeforeSuite(func(ctx SpecContext) {
	var err error
	running, err = fleet.Up(ctx, fleet.Options{
		Dir: GinkgoT().TempDir(), Workers: []string{"east"}, Operator: fleet.NoOperator, Audit: true, Progress: GinkgoWriter,
	})
	Expect(err).NotTo(HaveOccurred())
	east = running.Cluster("east")
	DeferCleanup(func() {
		Expect(running.Down()).To(Succeed())
		for _, process := range east.Processes() {
			Expect(process.PID()).To(BeZero(), "%s", process)
		}
		Expect(east.Kubeconfig).NotTo(BeAnExistingFile())
	})
})

var _ = AfterEach(func() { Expect(running.Crashes()).To(Succeed()) })
