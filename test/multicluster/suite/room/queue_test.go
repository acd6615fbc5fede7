package room_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func queueSpecs() {
	It("packs small jobs onto one cluster, and kube-scheduler packs them onto its fullest node", func(ctx SpecContext) {
		nodeOf := func(name string, gpus int64) string {
			// With CPUs to spread, the scheduler's own scores are against packing.
			job := s.Submit(ctx, name, kit.Nodes(1, gpus), func(job *trainerv1.TrainJob) {
				job.Spec.Trainer.ResourcesPerNode.Limits[corev1.ResourceCPU] = *resource.NewQuantity(4*gpus, resource.DecimalSI)
			})
			return kit.Pods(ctx, east, runs(ctx, job, east))[0].Spec.NodeName
		}
		first := nodeOf("a", 1)
		Expect(nodeOf("b", 1)).To(Equal(first))
		runs(ctx, s.Submit(ctx, "whole-cluster", kit.Nodes(2, 4)), west)
		fuller := nodeOf("c", 3)
		Expect(fuller).NotTo(Equal(first))
		Expect(nodeOf("d", 1)).To(Equal(fuller), "one pod of 3 GPUs must outweigh two of 1")
		Expect(nodeOf("e", 2)).To(Equal(first))
	})

	It("holds room for a large job that small ones would starve, and tells them so", func(ctx SpecContext) {
		small := func(i int) *trainerv1.TrainJob {
			return s.Submit(ctx, fmt.Sprint("small-", i), kit.Nodes(1, 1), kit.On("east"))
		}
		last := runs(ctx, small(0), east)
		large := waits(ctx, s.Submit(ctx, "large", kit.Nodes(2, 4), kit.On("east")), "east: not enough free room")
		i, next := 0, last
		Eventually(func() []trainerv1.Refusal {
			i++
			next = kit.Until(ctx, hub, small(i), func(g Gomega, job *trainerv1.TrainJob) {
				g.Expect(job.Status.Conditions).To(ContainElement(HaveField("Reason", BeElementOf(api.ReasonPodsReady, api.ReasonWaitingForCluster))))
			})
			if next.Status.Refusals == nil {
				kit.Finish(ctx, east, last)
				last = next
			}
			return next.Status.Refusals
		}).Should(ContainElement(trainerv1.Refusal{Cluster: "east", Message: "its free room is held for job large, which is ahead in line"}))
		Expect(i).To(BeNumerically(">", 1), "no room is held at first")
		kit.Until(ctx, hub, large, func(g Gomega, job *trainerv1.TrainJob) { g.Expect(job.Status.Scheduling.RoomHeldOn).To(Equal("east")) })

		kit.Finish(ctx, east, last)
		kit.Finish(ctx, east, runs(ctx, large, east))
		runs(ctx, next, east)
	})

	It("serves the namespace with the fewest GPUs first", func(ctx SpecContext) {
		other := kit.NewSpace(ctx, running)
		runs(ctx, s.Submit(ctx, "holds", kit.Nodes(1, 4), kit.On("east")), east)
		ends := runs(ctx, s.Submit(ctx, "ends", kit.Nodes(1, 4), kit.On("east")), east)
		earlier := waits(ctx, s.Submit(ctx, "earlier", kit.Nodes(1, 4), kit.On("east")))
		later := waits(ctx, other.Submit(ctx, "later", kit.Nodes(1, 4), kit.On("east")))
		// A job that is resumed has waited only since then, so neither is overdue.
		kit.Edit(ctx, hub, earlier, kit.Suspend(true))
		kit.Await(ctx, hub, earlier, api.ConditionSuspended, "")
		kit.Edit(ctx, hub, earlier, kit.Suspend(false))
		waits(ctx, earlier)
		kit.Finish(ctx, east, ends)
		runs(ctx, later, east)
	})

	It("follows preferences, but never past idle nodes", func(ctx SpecContext) {
		kit.Configure(ctx, hub, "west", func(c *yardv1.WorkerCluster) {
			c.Spec.Preference, c.Spec.AutoscaleTo = 1, corev1.ResourceList{fleet.GPU: resource.MustParse("64")}
		})
		runs(ctx, s.Submit(ctx, "own-choice", kit.Nodes(1, 1), prefers("east")), east)
		runs(ctx, s.Submit(ctx, "fleets-choice", kit.Nodes(2, 3)), west)
		Expect(runs(ctx, s.Submit(ctx, "idle-nodes", kit.Nodes(1, 4), prefers("west")), east)).To(leftFor())
	})
}
