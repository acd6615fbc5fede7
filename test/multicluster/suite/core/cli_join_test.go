package core_test

import (
	"context"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli"
	"github.com/trainyard-dev/trainyard/hub/kubeconfig"
	"github.com/trainyard-dev/trainyard/internal/credential"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func joinSpecs() {
	// both has the hub as its current context, and a context for each worker.
	var both user
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: fleet.SystemNamespace, Name: "west"}}

	stored := func(ctx context.Context) (server, token string) {
		GinkgoHelper()
		Expect(hub.Client.Get(ctx, client.ObjectKeyFromObject(secret), secret)).To(Succeed())
		config, err := kubeconfig.Parse(secret.Data[api.KubeconfigKey])
		Expect(err).NotTo(HaveOccurred())
		return config.Host, config.BearerToken
	}
	// issued and boundTo name the Secrets whose deletion revokes a token.
	issued := func(ctx context.Context) (names []string) {
		GinkgoHelper()
		var secrets corev1.SecretList
		Expect(west.Client.List(ctx, &secrets, client.HasLabels{api.LabelTokenFor})).To(Succeed())
		for _, secret := range secrets.Items {
			names = append(names, secret.Name)
		}
		return slices.DeleteFunc(names, func(name string) bool { return name == api.TunnelSecretName })
	}
	boundTo := func(token string) string { return credential.Read(token).Secret.Name }

	BeforeAll(func() { both = user(strings.Join([]string{hub.Kubeconfig, east.Kubeconfig, west.Kubeconfig}, ":")) })

	It("leave waits for a cluster's jobs, and with --force gives them up", func(ctx SpecContext) {
		job := team.Submit(ctx, "stranded", kit.On("west"))
		kit.Await(ctx, hub, job, api.ConditionRunning, "")
		patient := admin.start("leave", "west")
		Eventually(patient.Err).Should(gbytes.Say("Cluster west: "))
		Expect(admin.fail(cli.ExitTimeout, "leave", "west", "--timeout", "1s")).To(ContainSubstring("--force"))

		Expect(admin.run("leave", "west", "--force")).To(Equal("Cluster west has left the fleet.\n"))
		exits(patient, cli.ExitOK)
		kit.Await(ctx, hub, job, api.ConditionFailed, api.ReasonWorkerLost)
	})

	It("join refuses the wrong cluster, the wrong name and a Secret that is not its own", func(ctx SpecContext) {
		Expect(both.fail(cli.ExitError, "join", "west", "--worker-context", "hub")).To(ContainSubstring("the hub itself"))
		Expect(both.fail(cli.ExitError, "join", "west", "--worker-context", "north")).To(ContainSubstring(`"north" does not exist`))
		Expect(both.fail(cli.ExitError, "join", "west", "--worker-context", "east")).To(ContainSubstring("already joined as east"))
		Expect(both.fail(cli.ExitError, "join", "east", "--worker-context", "west")).To(ContainSubstring("belongs to another cluster"))
		Expect(both.fail(cli.ExitError, "join", "west", "--worker-context", "west")).To(ContainSubstring("which join did not make"))
		Expect(issued(ctx)).To(BeEmpty())
		Expect(hub.Client.Delete(ctx, secret)).To(Succeed())
	})

	It("join --dry-run prints manifests that each side accepts", func(ctx SpecContext) {
		for side, cluster := range map[string]*fleet.Cluster{"hub": hub, "worker": west} {
			apply := cluster.KubectlCommand(ctx, "apply", "--dry-run=server", "-f", "-")
			apply.Stdin = strings.NewReader(admin.run("join", "west", "--namespace", "research", "--dry-run", "--only", side, "-o", "yaml"))
			Expect(apply.CombinedOutput()).To(ContainSubstring("created (server dry run)"))
		}
	})

	It("join opens namespaces and stores only a limited credential", func(ctx SpecContext) {
		Expect(both.run("join", "west", "--worker-context", "west", "--namespace", "research", "--label", "region=us-west")).
			To(Equal("Cluster west is Ready, with 8 GPUs.\n"))
		server, token := stored(ctx)
		Expect(server).To(Equal(west.Config.Host))
		Expect(issued(ctx)).To(ConsistOf(boundTo(token)))
		Expect(string(secret.Data[api.KubeconfigKey])).NotTo(ContainSubstring(west.Config.BearerToken))
		Expect(west.Kubectl(ctx, "auth", "can-i", "create", "trainjobs", "-n", "research", "--token", token)).To(Equal("yes\n"))
		Expect(west.Kubectl(ctx, "auth", "whoami", "--token", token)).To(ContainSubstring(api.HubLinkName))

		By("letting the token renew itself, but not escape its Secret or last for ever")
		renew := func(flags ...string) (string, error) {
			return west.Kubectl(ctx, append([]string{"create", "token", api.HubLinkName, "-n", fleet.SystemNamespace, "--token", token}, flags...)...)
		}
		bound := []string{"--bound-object-kind=Secret", "--bound-object-name=" + boundTo(token)}
		Expect(renew(bound...)).NotTo(BeEmpty())
		for _, flags := range [][]string{nil, append(bound, "--duration=800h"), {bound[0], "--bound-object-name=" + api.WorkerName + "-cert"}} {
			_, err := renew(flags...)
			Expect(err).To(MatchError(ContainSubstring("must be bound to a Secret that join made")))
		}
	})

	It("leave revokes the token and removes the hub's Secret", func(ctx SpecContext) {
		Expect(both.fail(cli.ExitError, "leave", "west", "--worker-context", "east")).To(ContainSubstring("another cluster than west"))
		Expect(both.run("leave", "west", "--worker-context", "west")).To(ContainSubstring("Revoked 1 token."))
		Expect(issued(ctx)).To(BeEmpty())
		kit.AwaitGone[corev1.Secret](ctx, hub, secret)
	})

	It("join rotates the token under a running job, keeping the address and labels", func(ctx SpecContext) {
		link := hub.Link("west").URL
		admin.run("join", "west", "--worker-kubeconfig", west.Kubeconfig, "--server", link, "--label", "region=us-west", "--token-lifetime=0")
		Expect(clusterNamed("west").Status.CredentialExpiry).To(BeNil())
		job := team.Submit(ctx, "rotated", kit.Annotation(api.AnnotationClusterSelector, "region=us-west"))
		kit.Await(ctx, hub, job, api.ConditionRunning, "")
		_, old := stored(ctx)

		both.run("join", "west", "--worker-context", "west", "--label", "tier=gold")
		server, token := stored(ctx)
		Expect(server).To(Equal(link))
		Expect(token).NotTo(Equal(old))
		Expect(clusterNamed("west").Status.CredentialExpiry).NotTo(BeNil())
		Expect(issued(ctx)).To(ConsistOf(boundTo(token)))
		Expect(clusterNamed("west").Labels).To(And(HaveKeyWithValue("region", "us-west"), HaveKeyWithValue("tier", "gold")))
		Expect(member.run("logs", job.Name)).To(Equal(simulatedLog))
		Expect(kit.Get[trainerv1.TrainJob](ctx, hub, job).Status.Placement.Attempt).To(BeEquivalentTo(1))
	})

	It("join keeps the working credential when the hub cannot use the new one", func(ctx SpecContext) {
		server, token := stored(ctx)
		joining := both.start("join", "west", "--worker-context", "west", "--server-name", "not-in-the-certificate")
		Eventually(func() []metav1.Condition { return clusterNamed("west").Status.Conditions }).Should(ContainElement(
			And(HaveField("Type", api.ConditionKubeconfigAccepted), HaveField("Status", metav1.ConditionFalse))))
		Expect(exits(joining.Interrupt(), cli.ExitInterrupted).Err).To(gbytes.Say("keeps its earlier credential"))

		serverNow, tokenNow := stored(ctx)
		Expect([]string{serverNow, tokenNow}).To(HaveExactElements(server, token))
		Expect(issued(ctx)).To(ConsistOf(boundTo(token)))
		Expect(hub.AwaitReady(ctx, "west")).To(Succeed())
	})
}
