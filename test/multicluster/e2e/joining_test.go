//go:build e2e

package e2e

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

var _ = Describe("A cluster that takes no connection from the hub", Ordered, func() {
	// trains runs PyTorch on two real pods of solo, through a hub.
	trains := func(ctx context.Context, through *cluster) {
		GinkgoHelper()
		manifest, err := os.ReadFile(testdata("two-nodes.yaml"))
		Expect(err).NotTo(HaveOccurred())
		file := filepath.Join(GinkgoT().TempDir(), "job.yaml")
		Expect(os.WriteFile(file, bytes.Replace(manifest, []byte("name=east"), []byte("name="+solo.name), 1), 0o600)).To(Succeed())
		through.kubectl("apply", "-n", team, "-f", file)
		job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: team, Name: "bare"}}
		through.expectState(ctx, job, api.ConditionComplete, "AllJobsCompleted")
		Expect(job.Status.Placement.Cluster).To(Equal(solo.name))
		Expect(through.kubectl("trainyard", "logs", "-n", team, job.Name)).To(ContainSubstring("2 ranks learnt 2.00"))
		through.kubectl("delete", "-n", team, "-f", file)
	}

	BeforeAll(func(ctx SpecContext) {
		solo.loadImage(pytorchImage)
		solo.installJobSet(ctx)
		solo.ensureNamespace(ctx, team)
		node := func(c *cluster, command ...string) []string {
			return append([]string{"docker", "exec", c.kindName() + "-control-plane"}, command...)
		}
		connects := node(hub, "timeout", "5", "bash", "-c", "</dev/tcp/"+solo.address(ctx)+"/6443")
		run(connects...)
		rule := []string{"INPUT", "-s", hub.address(ctx), "-p", "tcp", "--dport", "6443", "-j", "DROP"}
		run(node(solo, append([]string{"iptables", "-I"}, rule...)...)...)
		DeferCleanup(func() { run(node(solo, append([]string{"iptables", "-D"}, rule...)...)...) })
		Expect(try(connects...)).Error().To(HaveOccurred())
	})

	It("joins by the Helm command of an invitation", func(ctx SpecContext) {
		command := hub.kubectl("trainyard", "join", solo.name, "--invite", hub.server(ctx))
		GinkgoT().Setenv("HELM_KUBECONTEXT", solo.context())
		run("sh", "-ec", "cd \"$1\"\n"+command, "sh", workDir)
		solo.kubectl("label", "namespace", team, api.LabelHubAccess+"=true")
		hub.kubectl("wait", "workercluster", solo.name, "--for=condition=Ready", "--timeout", patience.String())
		// An upgrade without the invitation keeps what it gave.
		solo.installWorker()
		Eventually(solo.tryKubectl).WithArguments("get", "workerreports").Should(ContainSubstring("open to 2 replicas"))
	})

	It("trains, and serves logs and a shell", func(ctx SpecContext) {
		trains(ctx, hub)
		job := shellJob("shell", solo, untilFinished)
		submit(ctx, job)
		hub.expectState(ctx, job, api.ConditionRunning, api.ReasonPodsReady)
		Expect(hub.kubectl("trainyard", "exec", "-n", team, job.Name, "--", "hostname")).To(HavePrefix("shell-node-0-0"))
		GinkgoWriter.Print(hub.kubectl("trainyard", "doctor", "-n", team))
		hub.kubectl("trainyard", "leave", solo.name, "--force")
	})

	It("gets a hub of its own beside a running job, and trains", func(ctx SpecContext) {
		solo.kubectl("apply", "-f", testdata("shell-runtime.yaml"))
		job := shellJob("standalone", solo, untilFinished)
		Expect(solo.Create(ctx, job)).To(Succeed())
		solo.expectState(ctx, job, api.ConditionRunning, api.ReasonPodsReady)
		before, err := solo.containers(ctx, job)
		Expect(before, err).To(HaveLen(1))

		solo.loadArchive(releaseImage("hub"))
		solo.installWorker("--set", "besideHub=true")
		solo.install("hub", "--take-ownership", "--set", "torchRuntime.install=true,torchRuntime.image="+pytorchImage)
		solo.kubectl("trainyard", "join", solo.name, "--beside-hub", "--namespace", team)
		Expect(solo.expectState(ctx, job, api.ConditionRunning, api.ReasonPodsReady).Message).To(HavePrefix("on solo"))
		trains(ctx, solo)
		Expect(solo.containers(ctx, job)).To(Equal(before))
		GinkgoWriter.Print(solo.kubectl("trainyard", "doctor", "-n", team, "--run-jobs", "--runtime", "shell", "--image", busyboxImage))
		solo.finish(ctx, job)
		solo.expectState(ctx, job, api.ConditionComplete, "AllJobsCompleted")
	})
})
