//go:build upgrade

// Package upgrade_test upgrades a busy fleet from the last release. Run it with `make test-upgrade`.
package upgrade_test

import (
	"flag"
	"testing"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

var release = flag.String("release", "", "a built checkout of the last release")

func TestUpgrade(t *testing.T) { kit.Run(t, "Upgrade") }

var _ = DescribeTable("An upgrade restarts nothing and loses nothing", func(ctx SpecContext, order ...string) {
	Expect(*release).To(BeADirectory(), "run this suite with make test-upgrade")
	f := kit.Up(ctx, fleet.Options{Release: *release})
	hub, east, s := f.Hub, f.Cluster("east"), kit.NewSpace(ctx, f)
	versionOf := func(name string) string {
		return kit.Get[yardv1.WorkerCluster](ctx, hub, kit.Registered(name)).Status.Version
	}
	released := versionOf("east")

	token := kit.Create(ctx, hub, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "token", Labels: map[string]string{api.LabelPropagate: "true"}}})
	usesToken := kit.PatchPods(upstream.PodSpecPatch{ImagePullSecrets: []corev1.LocalObjectReference{{Name: token.Name}}})
	moved := kit.Await(ctx, hub, s.Submit(ctx, "moved", kit.On("east"), kit.Reschedule()), api.ConditionRunning, "")
	kit.Edit(ctx, hub, moved, kit.On("west"))
	for _, drain := range []bool{true, false} {
		kit.Edit(ctx, hub, kit.Registered("east"), func(c *yardv1.WorkerCluster) { c.Spec.Drain = drain })
		moved = kit.AwaitAttempt(ctx, hub, moved, 2)
	}
	suspended := kit.Await(ctx, hub, s.Submit(ctx, "suspended", kit.On("west")), api.ConditionRunning, "")
	kit.Edit(ctx, hub, suspended, kit.Suspend(true))
	Eventually(kit.Pods).WithArguments(ctx, f.Cluster("west"), suspended).Should(BeEmpty())
	active := kit.Await(ctx, hub, s.Submit(ctx, "running", kit.On("east"), kit.Nodes(2, 4), kit.Deadline(3600), usesToken), api.ConditionRunning, "")
	waiting := kit.Await(ctx, hub, s.Submit(ctx, "waiting", kit.On("east"), kit.Nodes(1, 4), usesToken), api.ConditionPending, api.ReasonWaitingForCluster)
	finished := kit.Await(ctx, hub, s.Submit(ctx, "finished", kit.RunFor(0.1), kit.TTL(3600)), api.ConditionComplete, "")
	suspended = kit.Await(ctx, hub, suspended, api.ConditionSuspended, "")

	for _, name := range order {
		By("upgrading " + name)
		Expect(f.Cluster(name).Upgrade(ctx)).To(Succeed())
		if name != fleet.HubName {
			Eventually(versionOf).WithArguments(name).ShouldNot(Equal(released))
		}
		for _, worker := range f.Workers() {
			kit.Await(ctx, hub, s.Submit(ctx, name+"-"+worker.Name, kit.On(worker.Name), kit.RunFor(0.1), usesToken), api.ConditionComplete, "")
		}
		for _, job := range []*trainerv1.TrainJob{active, moved, waiting, suspended, finished} {
			state := lifecycle.Current(job)
			now := kit.Await(ctx, hub, job, state.Type, state.Reason)
			Expect(now.Status).To(And(HaveField("StartTime", Equal(job.Status.StartTime)), HaveField("CompletionTime", Equal(job.Status.CompletionTime)), HaveField("Placement", Equal(job.Status.Placement))), job.Name)
		}
		s.ExpectOneRun("running", Equal(kit.Runs{Copies: 1, JobSets: 1, Pods: 2, Running: 2}))
		s.ExpectOneRun("finished", kit.Succeeded(1))
		Expect(kit.Pods(ctx, f.Cluster("west"), moved)).To(HaveLen(1))
		Expect(s.JobSets.UIDs("moved")).To(HaveLen(2))
		Eventually(hub.Kubectl).WithArguments(ctx, "trainyard", "logs", "finished", "-n", s.Name).Should(ContainSubstring(fleet.SimulatedLog))
	}

	kit.Edit(ctx, hub, suspended, kit.Suspend(false))
	kit.AwaitAttempt(ctx, hub, suspended, 1)
	kit.Finish(ctx, east, active)
	kit.Await(ctx, hub, active, api.ConditionComplete, "")
	kit.Await(ctx, hub, waiting, api.ConditionRunning, "")
	kit.Clear(ctx, s.Name, f.Clusters()...)
	kit.AwaitGone[corev1.Secret](ctx, east, token)
},
	Entry("hub first", fleet.HubName, "east", "west"),
	Entry("workers first", "east", "west", fleet.HubName),
)
