package fleet_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

var _ = Describe("Up", func() {
	DescribeTable("refuses options that cannot work",
		func(ctx SpecContext, options fleet.Options, complaint string) {
			Expect(fleet.Up(ctx, options)).Error().To(MatchError(ContainSubstring(complaint)))
		},
		Entry("an unknown Kueue mode", fleet.Options{Kueue: "all"}, "choose workers, hub, both or multikueue"),
		Entry("a worker named like the hub", fleet.Options{Workers: []string{"hub"}}, `already has a cluster named "hub"`),
		Entry("a malformed name", fleet.Options{Workers: []string{"East/1"}}, "cannot name a cluster"),
		Entry("no etcd", fleet.Options{Without: []fleet.Component{fleet.Etcd}}, "cannot run without etcd"),
	)

	It("leaves a running fleet's directory alone", func(ctx SpecContext) {
		Expect(fleet.Up(ctx, fleet.Options{Dir: running.Dir()})).Error().To(MatchError(ContainSubstring("already running")))
		Expect(east.Kubeconfig).To(BeAnExistingFile())
	})

	It("leaves a directory with other files alone", func(ctx SpecContext) {
		dir := GinkgoT().TempDir()
		Expect(os.WriteFile(filepath.Join(dir, "logs"), nil, 0o600)).To(Succeed())
		Expect(fleet.Up(ctx, fleet.Options{Dir: dir})).Error().To(MatchError(ContainSubstring("not a fleet's")))
		Expect(filepath.Join(dir, "logs")).To(BeARegularFile())
	})
})

var _ = Describe("A process", func() {
	It("can be killed and started again, and the cluster keeps its data", func(ctx SpecContext) {
		Expect(running.Hub.Client.Create(ctx, configMap("kept"))).To(Succeed())
		server := running.Hub.Process(fleet.APIServer)
		server.Stop()
		Expect(server.PID()).To(BeZero())
		Expect(running.Crashes()).To(Succeed())

		Expect(server.Start(ctx)).To(Succeed())
		Expect(running.Hub.Kubectl(ctx, "get", "configmaps")).To(ContainSubstring("kept"))
	})

	It("reports the end of its log when it cannot start", func(ctx SpecContext) {
		kwok := east.Process(fleet.KWOK)
		Expect(kwok.Restart(ctx, "--no-such-flag")).To(MatchError(ContainSubstring("unknown flag: --no-such-flag")))
		Expect(running.Crashes()).To(MatchError(ContainSubstring("east's kwok ended by itself")))

		Expect(kwok.Start(ctx)).To(Succeed())
		Eventually(latest(ctx, createPod(ctx, env{fleet.EnvRunSeconds: "0"}))).Should(inPhase(corev1.PodSucceeded))
	})
})
