// Package core_test runs one fleet without Kueue through dispatch, the CLI and faults.
package core_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

var (
	running         *fleet.Fleet
	hub, east, west *fleet.Cluster
	// s is the namespace of a spec that has the fleet to itself. Scenarios make their own.
	s *kit.Space
)

func TestCore(t *testing.T) { kit.Run(t, "Core") }

var _ = BeforeSuite(func(ctx SpecContext) {
	running = kit.Up(ctx, fleet.Options{ProxyHubAPI: true, Clusters: map[string]fleet.ClusterOptions{
		"east":  {Flags: map[fleet.Component][]string{fleet.Controller: {"--heartbeat-interval=1s"}}},
		"west":  {Flags: map[fleet.Component][]string{fleet.Controller: {"--runtime-retention=2s"}}},
		"north": {Values: []string{"createNamespaces=true", "namespaceLabels.made-by=hub"}},
	}})
	hub, east, west = running.Hub, running.Cluster("east"), running.Cluster("west")
	setUpUsers(ctx)
})

// Each spec leaves the fleet as it found it, but for those of the last two containers.
var _ = Describe("A fleet", Ordered, ContinueOnFailure, func() {
	alone := func(text string, specs func()) {
		Context(text, func() {
			BeforeEach(func(ctx SpecContext) { s = kit.NewSpace(ctx, running) })
			specs()
		})
	}
	throughTheCLI := func(text string, specs func()) {
		Context(text, Ordered, func() {
			AfterAll(func(ctx SpecContext) { kit.Clear(ctx, team.Name, hub, east, west) })
			AfterEach(func() { Expect(running.Crashes()).To(Succeed()) })
			specs()
		})
	}

	throughTheCLI("that nothing disturbs", func() {
		kit.SideBySide(jobScenarios, dependencyScenarios, runtimeScenarios, describeScenarios, lifecycleScenarios, logsScenarios, watchScenarios)
	})
	alone("with jobs", jobSpecs)
	alone("with dependencies", dependencySpecs)
	alone("with Trainer's runtimes", runtimeSpecs)
	alone("that places", placementSpecs)
	alone("whose hub is killed during dispatch", crashSpecs)
	alone("with a worker's connection", connectionSpecs)
	alone("with a worker that is cut off", partitionSpecs)
	alone("with a worker whose controller is down", silentControllerSpecs)
	alone("that deletes a WorkerCluster", deletionSpecs)
	throughTheCLI("with the logs of a finished job", finishedLogsSpecs)
	throughTheCLI("with clusters, cordon and drain", clustersSpecs)
	throughTheCLI("with join and leave", joinSpecs)
	alone("with more clusters", moreClustersSpecs)
})

// runOnEast starts jobs on east, and then lets them go anywhere.
func runOnEast(ctx context.Context, jobs ...*trainerv1.TrainJob) {
	GinkgoHelper()
	for _, job := range jobs {
		kit.On("east")(job)
		kit.Create(ctx, hub, job)
	}
	for _, job := range jobs {
		kit.Await(ctx, hub, job, api.ConditionRunning, api.ReasonPodsReady)
		kit.Edit(ctx, hub, job, func(job *trainerv1.TrainJob) { delete(job.Annotations, api.AnnotationClusterSelector) })
	}
}

func loseEastAfter(ctx context.Context, lostAfter time.Duration) {
	GinkgoHelper()
	kit.Configure(ctx, hub, "east", func(c *yardv1.WorkerCluster) { c.Spec.LostAfter = &metav1.Duration{Duration: lostAfter} })
}
