package room_test

import (
	"context"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// researcher runs the plugin as a user who has only trainyard-edit, in the spec's namespace.
func researcher(ctx context.Context, args ...string) (string, error) {
	return hub.Kubectl(ctx, append([]string{"trainyard", "--as", "researcher", "-n", s.Name}, args...)...)
}

func refusal(ctx context.Context, args ...string) error {
	_, err := researcher(ctx, args...)
	return err
}

func steeringSpecs() {
	BeforeEach(func(ctx SpecContext) {
		Expect(hub.Kubectl(ctx, "create", "rolebinding", "researcher", "-n", s.Name, "--clusterrole", "trainyard-edit", "--user", "researcher")).Error().NotTo(HaveOccurred())
	})

	It("shows the clusters, and the queue with other namespaces as counts", func(ctx SpecContext) {
		kit.Edit(ctx, east, east.NewNode("east-0"), func(node *corev1.Node) { node.Labels["nvidia.com/gpu.product"] = "H100" })
		Eventually(ctx, researcher).WithArguments("clusters").Should(MatchRegexp(`east +Ready .* H100 4/4, nvidia.com/gpu 4/4\nwest `))
		Expect(researcher(ctx, "clusters", "-o", "yaml")).To(And(ContainSubstring("name: east"), Not(ContainSubstring("identity"))))

		other := kit.NewSpace(ctx, running)
		waits(ctx, other.Submit(ctx, "a-secret", kit.Nodes(3, 4)))
		waits(ctx, s.Submit(ctx, "mine", kit.Nodes(4, 4)))
		Expect(researcher(ctx, "queue")).To(And(MatchRegexp(`[12] +\(1 job of others\) +12 `), MatchRegexp(`[12] +mine +16 +0 .* east: too small`), Not(ContainSubstring("secret"))))
		Expect(researcher(ctx, "describe", "mine")).To(MatchRegexp("[12] of 2 in the fleet's queue"))
		for _, args := range [][]string{{"queue", "-A"}, {"queue", "-n", other.Name}, {"drain", "east", "--dry-run"}} {
			Expect(refusal(ctx, args...)).To(MatchError(ContainSubstring("forbidden")))
		}
		Expect(hub.Kubectl(ctx, "trainyard", "queue", "-A")).To(ContainSubstring(other.Name + "/a-secret"))
	})

	It("moves a job once the other cluster has room, and only once", func(ctx SpecContext) {
		job := runs(ctx, s.Submit(ctx, "job", kit.Nodes(1, 4), kit.Env(fleet.EnvStopSeconds, "1"), prefers("east")), east)
		filler := runs(ctx, s.Submit(ctx, "filler", kit.Nodes(2, 4)), west)
		Expect(refusal(ctx, "move", "job", "--to", "north")).To(MatchError(ContainSubstring("no cluster north")))
		Expect(researcher(ctx, "move", "job", "--to", "west")).To(Equal("Job job leaves east once west has room.\n"))
		kit.Await(ctx, hub, job, api.ConditionRunning, "", "it was asked to move, but", "west: not enough free room")
		kit.Finish(ctx, west, filler)
		runs(ctx, job, west)
		kit.Finish(ctx, west, job)
		Expect(kit.Await(ctx, hub, job, api.ConditionComplete, "")).To(leftFor(api.MoveRequested))
		kit.ExpectNoOverlap(s.Pods, "job")
	})

	It("takes reschedule from a job that runs, and says where a drain would send it", func(ctx SpecContext) {
		kit.Configure(ctx, hub, "east", func(c *yardv1.WorkerCluster) { c.Spec.LostAfter = &metav1.Duration{Duration: 8 * time.Second} })
		late := runs(ctx, s.Submit(ctx, "late", kit.Nodes(1, 4), prefers("east")), east)
		runs(ctx, s.Submit(ctx, "pinned", kit.Nodes(1, 1), kit.On("east"), kit.Reschedule()), east)
		kit.Edit(ctx, hub, late, kit.Reschedule())
		kit.Until(ctx, hub, late, func(g Gomega, job *trainerv1.TrainJob) { g.Expect(job.Status.Placement.FenceAfter).NotTo(BeNil()) })
		Expect(hub.Kubectl(ctx, "trainyard", "drain", "east", "--dry-run")).To(And(
			MatchRegexp(`late +Running +moves .*west`), MatchRegexp(`pinned +Running .*nowhere`)))

		kit.Cut(hub, east)
		Expect(runs(ctx, late, west)).To(leftFor(api.MoveWorkerLost))
		kit.ExpectNoOverlap(s.Pods, "late")
	})

	It("simulates the live fleet, and a purchase", func(ctx SpecContext) {
		trace := filepath.Join(GinkgoT().TempDir(), "trace.csv")
		Expect(os.WriteFile(trace, []byte("submission_time,duration,num_gpu\n0,60,8\n0,60,8\n0,60,8\n"), 0o600)).To(Succeed())
		Expect(hub.Kubectl(ctx, "trainyard", "simulate", trace)).To(And(ContainSubstring("16 GPUs"), MatchRegexp(`all +3 +20.00`)))
		Expect(hub.Kubectl(ctx, "trainyard", "simulate", trace, "--add", "2x4")).To(MatchRegexp(`all +3 +0.00`))
	})
}
