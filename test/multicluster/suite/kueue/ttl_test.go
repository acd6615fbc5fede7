package kueue_test

import (
	"context"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/patches"
	jobsync "github.com/trainyard-dev/trainyard/sync"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// newerPatch sets a field that Kueue's Go types lack, as they do the TTL.
var newerPatch = kit.PatchPods(upstream.PodSpecPatch{TerminationGracePeriodSeconds: new(int64(1))})

// expectTTLSurvivesKueue takes a job through admission, eviction and readmission by the Kueue of the
// cluster that it is submitted to.
func expectTTLSurvivesKueue(ctx context.Context, cluster *fleet.Cluster, options ...kit.Option) {
	GinkgoHelper()
	history := kit.Record[*trainerv1.TrainJob](&trainerv1.TrainJobList{}, space.Name, cluster)
	job := kit.Create(ctx, cluster, kit.Job(space.Name, "ttl", append(options, inQueue(fleet.QueueName), kit.Nodes(1, 2), kit.TTL(60), newerPatch)...))
	requeue := func() *trainerv1.TrainJob {
		setActive(ctx, cluster, job, false)
		kit.Await(ctx, cluster, job, api.ConditionSuspended, api.ReasonSuspended, "is deactivated")
		Eventually(reserved(ctx, cluster, fleet.QueueName)).Should(BeZero())
		setActive(ctx, cluster, job, true)
		return kit.Await(ctx, cluster, job, api.ConditionRunning, "")
	}
	kit.Await(ctx, cluster, job, api.ConditionRunning, "")
	Eventually(reserved(ctx, cluster, fleet.QueueName)).Should(Equal(2))

	Expect(requeue().Spec.TTLSecondsAfterFinished).To(HaveValue(BeEquivalentTo(60)))
	for _, change := range history.Changes() {
		Expect(change.Object.Spec.TTLSecondsAfterFinished).To(HaveValue(BeEquivalentTo(60)))
		Expect(jobsync.SamePatches(patches.UserPatches(change.Object), patches.UserPatches(job))).To(BeTrue())
	}

	By("letting a person remove it")
	kit.Edit(ctx, cluster, job, func(job *trainerv1.TrainJob) { job.Spec.TTLSecondsAfterFinished = nil })
	Expect(requeue().Spec.TTLSecondsAfterFinished).To(BeNil())
}
