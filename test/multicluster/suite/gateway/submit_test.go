package gateway_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// submit returns the command line for a folder with one script.
func submit(script, flags string) []string {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	Expect(os.WriteFile(filepath.Join(dir, "train.py"), []byte(script), 0o600)).To(Succeed())
	return append([]string{"trainyard", "submit", dir}, strings.Fields(flags+" -- python train.py")...)
}

func folders(ctx context.Context, cluster *fleet.Cluster) (names []string, _ error) {
	var list corev1.ConfigMapList
	err := cluster.Client.List(ctx, &list, client.InNamespace(s.Name))
	for _, part := range list.Items {
		if strings.HasPrefix(part.Name, "code-") {
			names = append(names, part.Name)
		}
	}
	return names, err
}

func submitSpecs() {
	It("with every flag, shares it, collects it with its last job, and reruns it from history", func(ctx SpecContext) {
		kit.Create(ctx, hub, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "hf", Labels: map[string]string{api.LabelPropagate: "true"}}, StringData: map[string]string{"HF_TOKEN": "x"}})
		editor.run(ctx, submit("v1", "--name one --nodes 2 --gpus 2 --cpu 2 --memory 4GiB --image mine -e LR=1 -e FLEET_RUN_SECONDS=600 --secret hf --clusters east --deadline 1d --ttl 2h --reschedule")...)
		editor.run(ctx, submit("v1", "--name two --clusters east")...)
		one := kit.Await(ctx, hub, kit.Job(s.Name, "one"), api.ConditionRunning, "", "on east")
		Expect(one.Spec).To(And(HaveField("ActiveDeadlineSeconds", BeEquivalentTo(86400)), HaveField("TTLSecondsAfterFinished", HaveValue(BeEquivalentTo(7200)))))
		Expect(one.Annotations).To(HaveKeyWithValue(api.AnnotationReschedule, "true"))
		pods := kit.Pods(ctx, east, one)
		Expect(pods).To(HaveLen(2))
		container := pods[0].Spec.Containers[0]
		Expect(container).To(And(HaveField("Image", "mine"), HaveField("Command", ContainElement("torchrun")), HaveField("Env", ContainElement(HaveField("Name", "HF_TOKEN")))))
		Expect([]string{container.Resources.Limits.Name("nvidia.com/gpu", "").String(), container.Resources.Requests.Memory().String()}).To(Equal([]string{"2", "4Gi"}))
		shared, err := folders(ctx, hub)
		Expect(shared, err).To(HaveLen(1))
		Expect(folders(ctx, east)).To(Equal(shared))

		By("outlasting a later folder that has no job left")
		editor.run(ctx, submit("v2", "--name three")...)
		editor.run(ctx, "delete", "trainjobs", "two", "three")
		Eventually(folders).WithArguments(ctx, hub).Should(Equal(shared))
		editor.run(ctx, "delete", "trainjob", "one")
		Eventually(folders).WithArguments(ctx, hub).Should(BeEmpty())

		Eventually(editor.try).WithArguments(ctx, "trainyard", "history").Should(ContainSubstring("one "))
		name := strings.TrimSpace(editor.run(ctx, "trainyard", "rerun", "one", "--env", "LR=2", "--gpus", "1", "-o", "name"))
		again := kit.Await(ctx, hub, kit.Job(s.Name, filepath.Base(strings.Fields(name)[0])), api.ConditionRunning, "", "on east")
		Expect(again.Spec.Trainer.Env).To(ContainElement(corev1.EnvVar{Name: "LR", Value: "2"}))
		Expect(again.Status.Scheduling.GPUs).To(BeEquivalentTo(2))
		Expect(folders(ctx, hub)).To(Equal(shared))
	})

	It("and follows it from its wait to its result", func(ctx SpecContext) {
		hog := kit.Await(ctx, hub, s.Submit(ctx, "hog", kit.Nodes(2, 4)), api.ConditionRunning, "")
		session := editor.start(ctx, submit("", "--follow --gpus 1 --clusters east --ttl 0 -e FLEET_RUN_SECONDS=1 -e FLEET_EXIT_CODE=7")...)
		Eventually(session.Err).Should(gbytes.Say("Waiting: .*east: not enough free room"))
		kit.Finish(ctx, east, hog)
		Eventually(session).Should(gexec.Exit(cli.ExitJobFailed))
		Expect(session.Out).To(gbytes.Say(fleet.SimulatedLog))
		Expect(session.Err).To(gbytes.Say("exit code 7"))
	})

	It("as a sweep", func(ctx SpecContext) {
		const table = `JOB +LR +SEED +STATE.*\ngrid-1 +1e-3 +1 +Complete.*\ngrid-2 +1e-3 +2 +Complete.*\ngrid-3 +3e-4 +1 +Complete.*\ngrid-4 +3e-4 +2 +Complete`
		Expect(editor.run(ctx, submit("", "--name grid --sweep LR=1e-3,3e-4 --sweep SEED=1,2 -e FLEET_RUN_SECONDS=0.1 --follow")...)).To(MatchRegexp(table))
		Expect(viewer.run(ctx, "trainyard", "watch", "--sweep", "grid")).To(MatchRegexp(table))
		Expect(viewer.try(ctx, "trainyard", "watch", "--sweep", "grif")).Error().To(MatchError(ContainSubstring("no job of a sweep grif")))
	})

	It("for a dry run, which stores nothing", func(ctx SpecContext) {
		Eventually(func() string { return editor.run(ctx, submit("", "--dry-run --nodes 2 --gpus 4 --sweep A=1,2,3")...) }).
			Should(MatchRegexp(`1 job would go to east now.\n1 job would go to west now.\n1 job would wait: .*east: not enough free room`))
		Expect(editor.run(ctx, submit("", "--dry-run --gpus 5")...)).To(MatchRegexp(`1 job would wait: .*east: .*even when empty`))
		Expect(editor.try(ctx, submit("", "--dry-run --runtime torch")...)).Error().To(MatchError(ContainSubstring("choose one of torch-distributed")))
		Expect(editor.try(ctx, submit("", "--priority urgent")...)).Error().To(MatchError(ContainSubstring("you may name only")))
		manifests, err := editor.command(ctx, submit("", "--dry-run -o yaml --name plain")...).Output()
		Expect(err).NotTo(HaveOccurred())
		Expect(folders(ctx, hub)).To(BeEmpty())
		Expect(kit.Exists[trainerv1.TrainJob](ctx, hub, kit.Job(s.Name, "plain"))).To(BeFalse())

		create := hub.KubectlCommand(ctx, "create", "--as", editor.name, "-f", "-")
		create.Stdin = bytes.NewReader(manifests)
		Expect(create.CombinedOutput()).To(ContainSubstring("plain created"))
		kit.Await(ctx, hub, kit.Job(s.Name, "plain"), api.ConditionComplete, "")
	})
}
