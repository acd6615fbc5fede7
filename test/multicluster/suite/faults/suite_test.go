// Package faults_test cuts links, kills controllers and misconfigures workers under running jobs.
package faults_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

var (
	running         *fleet.Fleet
	hub, east, west *fleet.Cluster
	ns              string
	pods            *kit.History[*corev1.Pod]
)

func TestFaults(t *testing.T) { kit.Run(t, "Faults") }

var _ = BeforeSuite(func(ctx SpecContext) {
	running = kit.Up(ctx, fleet.Options{Clusters: map[string]fleet.ClusterOptions{
		"east": {Flags: map[fleet.Component][]string{fleet.Controller: {"--heartbeat-interval=1s"}}},
		"west": {Values: []string{"createNamespaces=true", "namespaceLabels.made-by=hub"}},
	}})
	hub, east, west = running.Hub, running.Cluster("east"), running.Cluster("west")
})

var _ = BeforeEach(func(ctx SpecContext) {
	ns = kit.Namespace(ctx, running)
	pods = kit.Record[*corev1.Pod](&corev1.PodList{}, ns, east, west)
})

func submit(ctx context.Context, name string, options ...kit.Option) *trainerv1.TrainJob {
	GinkgoHelper()
	return kit.Create(ctx, hub, kit.Job(ns, name, options...))
}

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

// expectUndisturbed checks that a job has only ever had one pod, which still runs on east.
func expectUndisturbed(ctx context.Context, job *trainerv1.TrainJob) {
	GinkgoHelper()
	seen := map[types.UID]bool{}
	for _, change := range pods.Changes() {
		if change.Object.Labels[jobset.JobSetNameKey] == job.Name {
			seen[change.Object.UID] = true
		}
	}
	Expect(seen).To(HaveLen(1), "pods of %s", job.Name)
	Expect(kit.Pods(ctx, east, job)).To(ConsistOf(And(HaveField("Status.Phase", corev1.PodRunning), HaveField("DeletionTimestamp", BeNil()))))
}
