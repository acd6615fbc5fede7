package core_test

import (
	"context"
	"encoding/json"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// ask calls the logs API with kubectl.
func (u user) ask(ctx context.Context, job, subresource, query string) (string, error) {
	return hub.Kubectl(ctx, "get", "--kubeconfig", string(u), "--raw", logsv1.Path(team.Name, job, subresource)+"?"+query)
}

func podsOf(ctx context.Context, job *trainerv1.TrainJob) []logsv1.Pod {
	GinkgoHelper()
	out, err := member.ask(ctx, job.Name, logsv1.SubresourcePods, "")
	Expect(err).NotTo(HaveOccurred())
	var answer logsv1.JobPods
	Expect(json.Unmarshal([]byte(out), &answer)).To(Succeed())
	return answer.Pods
}

func finishedLogsSpecs() {
	var job, neighbour *trainerv1.TrainJob

	BeforeAll(func(ctx SpecContext) {
		job, neighbour = team.Submit(ctx, "done", kit.On("east"), kit.RunFor(0)), team.Submit(ctx, "neighbour", kit.On("east"), kit.RunFor(0))
		kit.Await(ctx, hub, job, api.ConditionComplete, "")
		kit.Await(ctx, hub, neighbour, api.ConditionComplete, "")
	})

	It("are open to a user with only a namespace role on the hub", func() {
		Expect(member.run("logs", job.Name)).To(Equal(simulatedLog))
		Expect(member.run("logs", job.Name, "-f", "--node", "1")).To(Equal(simulatedLog))
		Expect(member.run("logs", job.Name, "--tail", "0")).To(BeEmpty())
		Expect(strings.SplitAfter(member.run("logs", job.Name, "--all"), "\n")).To(HaveExactElements(
			MatchRegexp(`^\[done-node-0-0-\w+\] `+simulatedLog), MatchRegexp(`^\[done-node-0-1-\w+\] `+simulatedLog), ""))
	})

	It("are closed to a user of another namespace", func(ctx SpecContext) {
		Expect(stranger.fail(cli.ExitError, "logs", "-n", team.Name, job.Name)).To(ContainSubstring("forbidden"))
		query := "pod=" + podsOf(ctx, job)[0].Name
		for _, subresource := range []string{logsv1.SubresourcePods, logsv1.SubresourceLog, logsv1.SubresourceEvents} {
			_, err := stranger.ask(ctx, job.Name, subresource, query)
			Expect(err).To(MatchError(ContainSubstring("forbidden")))
		}
	})

	It("do not include those of another job's pod", func(ctx SpecContext) {
		query := "pod=" + podsOf(ctx, neighbour)[0].Name
		Expect(member.ask(ctx, neighbour.Name, logsv1.SubresourceLog, query)).To(Equal(simulatedLog))
		_, err := member.ask(ctx, job.Name, logsv1.SubresourceLog, query)
		Expect(err).To(MatchError(ContainSubstring("TrainJob done has no pod neighbour-")))
	})

	It("say what there is when asked for what there is not", func() {
		Expect(member.fail(cli.ExitError, "logs", "nothing")).To(ContainSubstring("has no TrainJob nothing"))
		Expect(member.fail(cli.ExitError, "logs", job.Name, "--node", "2")).To(ContainSubstring("has 2 nodes"))
		Expect(member.fail(cli.ExitError, "logs", job.Name, "-c", "x")).To(ContainSubstring("no container x; it has node"))
		Expect(member.fail(cli.ExitError, "logs", job.Name, "--previous")).To(ContainSubstring("no previous log"))
	})

	It("give a clear error while the worker does not answer, and describe still works", func() {
		DeferCleanup(hub.Link("east").Intercept(fleet.Hook{Before: func(_ context.Context, request fleet.Request) fleet.Verdict {
			if request.Resource == "pods" {
				return fleet.Drop
			}
			return fleet.Pass
		}}))
		Expect(member.fail(cli.ExitError, "logs", job.Name)).To(HavePrefix("error: cluster east is unreachable"))
		Expect(member.run("describe", job.Name)).To(And(ContainSubstring("Complete"), ContainSubstring("cluster east is unreachable")))
	})
}

var logsScenarios = kit.Scenarios{
	"logs -f waits for a job that has not started, and ends with it": func(ctx context.Context) {
		job := team.Submit(ctx, "later", kit.Suspend(true), kit.RunFor(1))
		kit.Await(ctx, hub, job, api.ConditionSuspended, "")
		Expect(member.fail(cli.ExitError, "logs", job.Name)).To(ContainSubstring("add -f to wait"))
		following := member.start("logs", job.Name, "-f")
		Eventually(following.Err).Should(gbytes.Say("Waiting: job later is Suspended"))
		member.run("resume", job.Name)
		Expect(exits(following, cli.ExitOK).Out.Contents()).To(BeEquivalentTo(simulatedLog))
	},

	"logs -f streams a running job, goes on to its new pods, and stops on an interrupt": func(ctx context.Context) {
		job := team.Submit(ctx, "followed")
		following := member.start("logs", job.Name, "-f", "--all")
		lines := func() int { return strings.Count(string(following.Out.Contents()), simulatedLog) }
		single := member.start("logs", job.Name, "-f")
		Eventually(single).Should(gbytes.Say(simulatedLog))
		Eventually(lines).Should(Equal(2))
		member.run("suspend", job.Name)
		Eventually(podsOf).WithArguments(ctx, job).Should(BeEmpty())
		member.run("resume", job.Name)
		Eventually(lines).Should(Equal(4))
		Eventually(single).Should(gbytes.Say(simulatedLog))
		Expect(single.Err).To(gbytes.Say("Now following followed-node-0-0-"))
		exits(following.Interrupt(), cli.ExitInterrupted)
	},

	"The logs API is discovered without taking the name trainjobs": func(ctx context.Context) {
		for _, legacy := range []bool{false, true} {
			apis := discovery.NewDiscoveryClientForConfigOrDie(hub.Config)
			apis.UseLegacyDiscovery = legacy
			Eventually(func() ([]*metav1.APIResourceList, error) {
				_, resources, err := apis.ServerGroupsAndResources()
				return resources, err
			}).Should(ContainElement(And(HaveField("GroupVersion", logsv1.GroupVersion.String()), HaveField("APIResources", HaveLen(3)))))
		}
		team.Submit(ctx, "listed", kit.Suspend(true))
		Expect(hub.Kubectl(ctx, "get", "trainjobs", "listed", "-o", "name")).To(Equal("trainjob.trainer.kubeflow.org/listed\n"))
	},

	"The logs API lets a namespace be deleted": func(ctx context.Context) {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "short-lived"}}
		Expect(hub.Client.Create(ctx, namespace)).To(Succeed())
		Expect(hub.Client.Delete(ctx, namespace)).To(Succeed())
		kit.AwaitGone[corev1.Namespace](ctx, hub, namespace)
	},
}
