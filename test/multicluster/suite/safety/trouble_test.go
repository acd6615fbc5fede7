package safety_test

import (
	"bytes"
	"context"
	"net/http"
	"slices"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// withoutWatch starts a controller whose role lacks the right to watch a resource, until the spec ends.
func withoutWatch(ctx context.Context, cluster *fleet.Cluster, name, resource string) {
	GinkgoHelper()
	role := kit.Get[rbacv1.ClusterRole](ctx, cluster, kit.Registered(name))
	DeferCleanup(func(ctx SpecContext) {
		kit.Edit(ctx, cluster, role, func(now *rbacv1.ClusterRole) { now.Rules = role.Rules })
		Expect(cluster.Controller().Restart(ctx)).To(Succeed())
		Expect(hub.AwaitReady(ctx, "east")).To(Succeed())
	})
	kit.Edit(ctx, cluster, role, func(role *rbacv1.ClusterRole) {
		for i, rule := range role.Rules {
			if slices.Contains(rule.Resources, resource) {
				role.Rules[i].Verbs = []string{"get", "list"}
			}
		}
	})
	// The start would wait for a readiness that may be over before it is seen.
	starting, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() { _ = cluster.Controller().Restart(starting, "--health-timeout=2s") }()
	for _, probe := range []string{"/healthz", "/readyz"} {
		Eventually(http.Get).WithArguments(cluster.Controller().HealthURL + probe).Should(HaveHTTPBody(ContainSubstring("[-]progress failed")))
	}
}

func troubleSpecs() {
	It("fails the hub's probes", func(ctx SpecContext) { withoutWatch(ctx, hub, api.HubName, "priorityclasses") })

	It("fails a worker's probes, and shows the cause on the hub", func(ctx SpecContext) {
		withoutWatch(ctx, east, api.WorkerName, "nodes")
		kit.AwaitCluster(ctx, hub, "east", api.ConditionReady, api.ReasonControllerStalled, "is broken", "forbidden")
	})

	It("keeps no room for a job that cannot leave its worker", func(ctx SpecContext) {
		s := kit.NewSpace(ctx, running)
		stuck := s.Submit(ctx, "stuck", kit.On("east"), kit.Nodes(2, 4), kit.PatchPods(upstream.PodSpecPatch{ServiceAccountName: new("missing")}))
		kit.Await(ctx, hub, stuck, api.ConditionPending, api.ReasonMissingDependency)
		DeferCleanup(func(ctx SpecContext) { Expect(hub.AwaitReady(ctx, "east")).To(Succeed()) })
		DeferCleanup(func(ctx SpecContext) { Expect(east.Controller().Start(ctx)).To(Succeed()) })
		DeferCleanup(hub.Link("east").Intercept(fleet.Hook{Before: func(_ context.Context, request fleet.Request) fleet.Verdict {
			if bytes.Contains(request.Body, []byte(api.HoldMovePrefix)) {
				east.Controller().Stop()
			}
			return fleet.Pass
		}}))
		kit.Edit(ctx, hub, stuck, kit.Annotation(api.AnnotationClusterSelector, ""))
		kit.Until(ctx, hub, stuck, func(g Gomega, job *trainerv1.TrainJob) { g.Expect(job.Status.Placement.Move).NotTo(BeNil()) })
		kit.Await(ctx, hub, s.Submit(ctx, "next", kit.On("west"), kit.Nodes(2, 4)), api.ConditionRunning, "")
	})
}
