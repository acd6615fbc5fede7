package kueue_test

import (
	"context"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

const (
	hubUser    = "system:serviceaccount:" + fleet.SystemNamespace + ":" + api.HubName
	workerUser = "system:serviceaccount:" + fleet.SystemNamespace + ":" + api.WorkerName
	// quiet spans two heartbeats, and every recheck period of the controllers.
	quiet = 4 * time.Second
)

func awaitRunning(ctx context.Context, job *trainerv1.TrainJob) *trainerv1.TrainJob {
	GinkgoHelper()
	return kit.Await(ctx, hub, job, api.ConditionRunning, api.ReasonPodsReady)
}

// finish waits for a hub's job to run on a worker, lets it succeed, and waits for the result.
func finish(ctx context.Context, worker *fleet.Cluster, job *trainerv1.TrainJob) *trainerv1.TrainJob {
	GinkgoHelper()
	awaitRunning(ctx, job)
	kit.Finish(ctx, worker, job)
	return kit.Await(ctx, hub, job, api.ConditionComplete, "")
}

func awaitNoPods(ctx context.Context, worker *fleet.Cluster, job *trainerv1.TrainJob) {
	GinkgoHelper()
	Eventually(func() []corev1.Pod { return kit.Pods(ctx, worker, job) }).Should(BeEmpty())
}

// writes returns every request to change something in the spec's namespace, also those that changed nothing.
func writes(clusters ...*fleet.Cluster) (found []auditv1.Event) {
	GinkgoHelper()
	for _, cluster := range clusters {
		events, err := cluster.AuditEvents()
		Expect(err).NotTo(HaveOccurred())
		found = append(found, slices.DeleteFunc(events, func(event auditv1.Event) bool {
			return event.ObjectRef == nil || event.ObjectRef.Namespace != space.Name || !slices.Contains([]string{"create", "update", "patch", "delete"}, event.Verb)
		})...)
	}
	return found
}

// awaitQuiet waits until nobody has written in the spec's namespace for a while. Controllers that
// fight over a field never get there.
func awaitQuiet(clusters ...*fleet.Cluster) {
	GinkgoHelper()
	Eventually(func(g Gomega) {
		now := time.Now()
		last := slices.MaxFunc(writes(clusters...), func(a, b auditv1.Event) int { return a.StageTimestamp.Compare(b.StageTimestamp.Time) })
		g.Expect(now.Sub(last.StageTimestamp.Time)).To(BeNumerically(">", quiet), "the last write: %s %s by %s", last.Verb, last.RequestURI, last.User.Username)
	}).WithPolling(quiet / 2).Should(Succeed())
}
