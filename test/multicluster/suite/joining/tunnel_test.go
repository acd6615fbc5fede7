package joining_test

import (
	"context"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/credential"
	"github.com/trainyard-dev/trainyard/internal/tunnel"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

var tunnelSecret = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: fleet.SystemNamespace, Name: api.TunnelSecretName}}

func awaitTunnel(ctx context.Context, worker *fleet.Cluster, says string) {
	GinkgoHelper()
	kit.Until(ctx, worker, &yardv1.WorkerReport{ObjectMeta: metav1.ObjectMeta{Name: yardv1.WorkerReportName}}, func(g Gomega, report *yardv1.WorkerReport) {
		g.Expect(report.Status.Tunnel.Message).To(ContainSubstring(says))
	})
}

func invite(ctx context.Context, name string, flags ...string) string {
	GinkgoHelper()
	invitation, err := hub.Invite(ctx, name, flags...)
	Expect(err).NotTo(HaveOccurred())
	return invitation
}

func decode(word string) tunnel.Access {
	GinkgoHelper()
	access, err := tunnel.Decode(word)
	Expect(err).NotTo(HaveOccurred())
	return access
}

func tunnelSpecs() {
	It("serves both replicas, and restarts no job for a new leader or a restarted API server", func(ctx SpecContext) {
		awaitTunnel(ctx, west, "open to 2 replicas")
		job := runOn(ctx, west, "steady", kit.Reschedule())
		awaitLogs(ctx, job)
		hub.Controller().Stop()
		awaitLogs(ctx, job)
		Expect(hub.ReplaceController(ctx)).To(Succeed())
		Expect(hub.Process(fleet.APIServer).Restart(ctx)).To(Succeed())

		runOn(ctx, west, "later")
		awaitTunnel(ctx, west, "open to 2 replicas")
		s.ExpectOneRun(job.Name, kit.Undisturbed())
		Expect(kit.Get[yardv1.WorkerCluster](ctx, hub, kit.Registered("west")).Status.CredentialExpiry.Time).To(BeTemporally("~", time.Now().Add(credential.DefaultLifetime), time.Hour))
	})

	It("gives the worker no right but to its own tunnel and token", func(ctx SpecContext) {
		rights := func(as ...string) []string {
			listed, err := hub.Kubectl(ctx, append([]string{"auth", "can-i", "--list", "-n", fleet.SystemNamespace}, as...)...)
			Expect(err).NotTo(HaveOccurred())
			return strings.Split(regexp.MustCompile(` +`).ReplaceAllString(listed, " "), "\n")
		}
		own := decode(string(kit.Get[corev1.Secret](ctx, west, tunnelSecret).Data["access"]))
		Expect(sets.New(rights("--token", own.Token)...).Delete(rights("--as", "system:serviceaccount:elsewhere:anyone")...).UnsortedList()).To(ConsistOf(
			"tunnels.logs.trainyard.dev/proxy [] [west] [get]", "tunnels.logs.trainyard.dev/token [] [west] [create]"))
	})

	It("refuses an invitation that is used, replaced, another cluster's or damaged", func(ctx SpecContext) {
		refuses := func(invitation, says string) {
			GinkgoHelper()
			Expect(east.Accept(ctx, invitation)).To(Succeed())
			awaitTunnel(ctx, east, says)
		}
		refuses(string(kit.Get[corev1.Secret](ctx, west, tunnelSecret).Data["invitation"]), "has been used")
		replaced := invite(ctx, "west")
		Expect(credential.Read(decode(replaced).Token).Lifetime()).To(Equal(time.Hour))
		foreign := invite(ctx, "west")
		refuses(foreign, "is another cluster")
		refuses(replaced, "has expired, was replaced")
		renamed := decode(foreign)
		renamed.Cluster = "east"
		refuses(renamed.Encode(), "forbidden")
		refuses(foreign[:len(foreign)/2], "damaged")

		Expect(kit.Get[yardv1.WorkerCluster](ctx, hub, kit.Registered("east")).Spec.Tunnel).To(BeFalse())
		runOn(ctx, west, "undisturbed")
	})

	It("lets the worker's administrator revoke both directions, and takes the worker back", func(ctx SpecContext) {
		job := runOn(ctx, west, "kept")
		Expect(west.Kubectl(ctx, "delete", "secret", "-n", fleet.SystemNamespace, "--selector", api.LabelTokenFor)).To(ContainSubstring("deleted"))
		kit.AwaitCluster(ctx, hub, "west", api.ConditionReady, api.ReasonUnreachable, "no tunnel open")
		Expect(west.Accept(ctx, invite(ctx, "west"))).To(Succeed())
		Expect(hub.AwaitReady(ctx, "west")).To(Succeed())
		s.ExpectOneRun(job.Name, kit.Undisturbed())
	})

	It("converts a worker under its job, through HTTPS_PROXY, and closes the tunnel when it leaves", func(ctx SpecContext) {
		job := runOn(ctx, east, "converted")
		proxy.to.Store(new(strings.TrimPrefix(hub.Config.Host, "https://")))
		Expect(east.Accept(ctx, invite(ctx, "east", "--server", "https://hub.invalid", "--server-name", "localhost"))).To(Succeed())
		awaitTunnel(ctx, east, "open to")
		Expect(proxy.calls.Load()).To(BeNumerically(">", 1))
		hub.Link("east").Cut()
		kit.Finish(ctx, east, job)
		kit.Await(ctx, hub, job, api.ConditionComplete, "")
		s.ExpectOneRun(job.Name, kit.Succeeded(1))

		Expect(hub.Client.Delete(ctx, job)).To(Succeed())
		Expect(trainyard(ctx, "leave", "east")).To(ContainSubstring("has left the fleet"))
		awaitTunnel(ctx, east, "the hub refuses this worker")
		kit.AwaitGone[corev1.ServiceAccount](ctx, hub, kit.Job(fleet.SystemNamespace, tunnel.Account("east")))
	})
}
