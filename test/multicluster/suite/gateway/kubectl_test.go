package gateway_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// runningPod returns the name of the one pod of a new job.
func runningPod(ctx context.Context, name string) (*trainerv1.TrainJob, string) {
	GinkgoHelper()
	job := kit.Await(ctx, hub, s.Submit(ctx, name), api.ConditionRunning, "")
	return job, kit.Pods(ctx, east, job)[0].Name
}

func kubectlSpecs() {
	It("to apply, change and delete a job, as its real user", func(ctx SpecContext) {
		const example = "examples/completes.yaml"
		Expect(editor.run(ctx, "apply", "--server-side", "-f", example)).To(ContainSubstring("serverside-applied"))
		Expect(editor.run(ctx, "get", "-f", example, "-o", `jsonpath={.metadata.annotations.trainyard\.dev/submitted-by}`)).To(Equal(editor.name))
		editor.run(ctx, "delete", "-f", example)
		Expect(editor.run(ctx, "apply", "-f", example)).To(ContainSubstring("created"))
		Expect(editor.run(ctx, "apply", "-f", example, "-o", "jsonpath={.metadata.generation}")).To(Equal("1"))
		editor.run(ctx, "label", "-f", example, "a=b")
		Expect(editor.run(ctx, "delete", "trainjobs", "-l", "a=b")).To(ContainSubstring("deleted"))

		Expect(viewer.run(ctx, "auth", "whoami")).To(ContainSubstring(viewer.name))
		Expect(viewer.run(ctx, "auth", "can-i", "list", "pods")).To(Equal("yes\n"))
		Expect(editor.run(ctx, "auth", "can-i", "create", "pods", "--subresource", "exec")).To(Equal("yes\n"))
		Expect(viewer.try(ctx, "auth", "can-i", "create", "trainjobs")).Error().To(MatchError(ContainSubstring("no - ")))
	})

	It("to list, watch, describe and follow the pods of every worker", func(ctx SpecContext) {
		first, pod := runningPod(ctx, "first")
		watching, following := viewer.start(ctx, "get", "pods", "-w", "--output-watch-events"), viewer.start(ctx, "logs", "-f", pod)
		Eventually(watching).Should(gbytes.Say(`ADDED +` + pod + ` +1/1 +Running +0 +\w+ +east`))
		Eventually(following).Should(gbytes.Say(fleet.SimulatedLog))
		informer := informers.NewSharedInformerFactoryWithOptions(kubernetes.NewForConfigOrDie(viewer.config), 0, informers.WithNamespace(s.Name)).Core().V1().Pods().Informer()
		go informer.RunWithContext(ctx)

		s.Submit(ctx, "second", kit.On("west"))
		Eventually(watching).Should(gbytes.Say(`second-node-0-0-\w+ +1/1 +Running +0 +\w+ +west`))
		Eventually(informer.GetStore().ListKeys).Should(HaveLen(2))
		Expect(viewer.run(ctx, "get", "pods", "-o", "wide", "--sort-by", ".spec.nodeName")).To(MatchRegexp(`(?s)NODE.*east-\d.*west-\d`))
		Expect(viewer.run(ctx, "describe", "pod", pod)).To(And(ContainSubstring(api.AnnotationCluster+": east"), ContainSubstring("Successfully assigned"), Not(ContainSubstring("second"))))
		Expect(viewer.run(ctx, "describe", "trainjob", first.Name)).To(MatchRegexp(`(?s)Events:.*PodsReady`))
		Expect(viewer.run(ctx, "get", "events")).To(ContainSubstring("pod/" + pod))
		Expect(viewer.run(ctx, "trainyard", "describe", first.Name)).To(ContainSubstring(pod), "the plugin works in the gateway's context")

		kit.Finish(ctx, east, first)
		Eventually(following).Should(gexec.Exit(0))
		viewer.run(ctx, "wait", "pod", pod, "--for", "jsonpath={.status.phase}="+string(corev1.PodSucceeded))
		editor.run(ctx, "delete", "trainjob", first.Name)
		Eventually(watching).Should(gbytes.Say(`DELETED +` + pod))
		Eventually(informer.GetStore().ListKeys).Should(ConsistOf(ContainSubstring("second")))
	})

	It("in a context that shares the hub's user", func(ctx SpecContext) {
		text, err := os.ReadFile(hub.Kubeconfig)
		Expect(err).NotTo(HaveOccurred())
		admin := &user{kubeconfig: filepath.Join(GinkgoT().TempDir(), "config")}
		Expect(os.WriteFile(admin.kubeconfig, text, 0o600)).To(Succeed())
		before := clientcmd.GetConfigFromFileOrDie(admin.kubeconfig)
		for range 2 {
			admin.run(ctx, "trainyard", "kubeconfig", "--add", "-n", s.Name)
		}
		Expect(clientcmd.GetConfigFromFileOrDie(admin.kubeconfig)).To(And(HaveField("CurrentContext", before.CurrentContext), HaveField("AuthInfos", HaveLen(1)), HaveField("Contexts", HaveLen(2))))
		Expect(strings.Fields(admin.run(ctx, "--context", "fleet-"+s.Name, "api-resources", "--verbs", "watch", "-o", "name"))).To(HaveLen(4))
		Expect(admin.try(ctx, "trainyard", "kubeconfig", "--add", "--name", before.CurrentContext)).Error().To(MatchError(ContainSubstring("something else named")))
	})
}
