//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// leader returns the name of the live pod that holds a controller's Lease.
func (c *cluster) leader(ctx context.Context, controller string) (string, error) {
	var lease coordinationv1.Lease
	if err := c.Get(ctx, client.ObjectKey{Namespace: api.DefaultNamespace, Name: controller}, &lease); err != nil {
		return "", err
	}
	pod, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
	return pod, c.Get(ctx, client.ObjectKey{Namespace: api.DefaultNamespace, Name: pod}, &corev1.Pod{})
}

// trust returns a controller's certificate and the CA bundles of its webhooks.
func (c *cluster) trust(controller string) string {
	GinkgoHelper()
	return c.kubectl("get", "-n", api.DefaultNamespace, "secret/"+controller+"-cert", "validatingwebhookconfiguration/"+controller,
		"mutatingwebhookconfiguration/"+controller, "-o", `jsonpath={..tls\.crt}{..caBundle}`)
}

var _ = Describe("A running job", Ordered, func() {
	var job *trainerv1.TrainJob
	var containers map[types.UID]string

	BeforeAll(func(ctx SpecContext) {
		job = shellJob("survivor", east, "echo started; "+untilFinished)
		job.Spec.Trainer.NumNodes = new(int32(2))
		submit(ctx, job)
		hub.expectState(ctx, job, api.ConditionRunning, api.ReasonPodsReady)
		var err error
		containers, err = east.containers(ctx, job)
		Expect(err).NotTo(HaveOccurred())
		Expect(containers).To(HaveLen(2))
	})

	// A new job that completes shows that both controllers are at work again, and have had their
	// chance to disturb the old one.
	expectUndisturbed := func(ctx context.Context) {
		GinkgoHelper()
		probe := shellJob(fmt.Sprintf("probe-%d", time.Now().Unix()), east, "true")
		probe.Spec.TTLSecondsAfterFinished = new(int32(60))
		Eventually(hub.Create).WithArguments(ctx, probe).Should(Succeed())
		hub.expectState(ctx, probe, api.ConditionComplete, "AllJobsCompleted")

		hub.expectState(ctx, job, api.ConditionRunning, api.ReasonPodsReady)
		Expect(job.Status.Placement.Attempt).To(BeEquivalentTo(1))
		Expect(east.containers(ctx, job)).To(Equal(containers))
		Eventually(hub.tryKubectl).WithArguments("trainyard", "logs", "-n", team, job.Name).Should(Equal("started\n"))
	}

	It("keeps its pods through an upgrade of both charts, as the controllers keep their certificates", func(ctx SpecContext) {
		hubTrust, workerTrust := hub.trust(api.HubName), east.trust(api.WorkerName)
		Expect([]string{hubTrust, workerTrust}).To(HaveEach(Not(BeEmpty())))

		newPods := "--set-string=podAnnotations.upgrade=" + time.Now().Format("150405")
		kit.Together(func() { installHub(newPods) }, func() { east.installWorker(newPods) })

		Expect(hub.trust(api.HubName)).To(Equal(hubTrust))
		Expect(east.trust(api.WorkerName)).To(Equal(workerTrust))
		expectUndisturbed(ctx)
	})

	It("keeps its pods when each leader is killed", func(ctx SpecContext) {
		for c, controller := range map[*cluster]string{hub: api.HubName, east: api.WorkerName} {
			var leader string
			Eventually(func() (err error) {
				leader, err = c.leader(ctx, controller)
				return err
			}).Should(Succeed())
			c.kubectl("delete", "pod", "-n", api.DefaultNamespace, leader, "--grace-period=0", "--force")
			Eventually(c.leader).WithArguments(ctx, controller).ShouldNot(Equal(leader))
		}
		expectUndisturbed(ctx)
	})

	It("keeps its pods while the hub is uninstalled and installed again", func(ctx SpecContext) {
		hub.helm("uninstall", api.HubName, "-n", api.DefaultNamespace)
		Eventually(hub.tryKubectl).WithArguments("get", "pods", "-n", api.DefaultNamespace, "-o", "name").Should(BeEmpty())
		Expect(hub.Get(ctx, client.ObjectKeyFromObject(job), job)).To(Succeed())
		Expect(east.containers(ctx, job)).To(Equal(containers))

		installHub()
		expectUndisturbed(ctx)
	})

	It("then completes", func(ctx SpecContext) {
		east.finish(ctx, job)
		hub.expectState(ctx, job, api.ConditionComplete, "AllJobsCompleted")
	})
})
