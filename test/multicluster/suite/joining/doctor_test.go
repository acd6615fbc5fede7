package joining_test

import (
	"context"
	"regexp"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// diagnosis matches a failed check of a cluster, or of "(hub)", that says one thing and has a fix that says another.
func diagnosis(cluster, check, says, fix string) OmegaMatcher {
	return MatchRegexp(`(?m)^%s +%s +failed .*%s.*\n +Fix: .*%s`, regexp.QuoteMeta(cluster), check, says, fix)
}

func doctorSpecs() {
	finds := func(ctx context.Context, failures OmegaMatcher, flags ...string) {
		GinkgoHelper()
		Eventually(func(g Gomega) {
			report, err := trainyard(ctx, append([]string{"doctor"}, flags...)...)
			g.Expect(err).To(MatchError(MatchRegexp(`\d checks? failed`)))
			g.Expect(report).To(failures)
		}).Should(Succeed())
	}

	It("finds nothing wrong, and runs a job on each cluster", func(ctx SpecContext) {
		// A new bucket is slow to take its first write.
		Eventually(func() (string, error) { return trainyard(ctx, "doctor") }).Should(ContainSubstring("the hub can write to it"))
		Expect(trainyard(ctx, "doctor", "--run-jobs")).To(And(
			MatchRegexp(`west +path +ok +Ready, through its tunnel`), MatchRegexp(`east +job +ok`), MatchRegexp(`west +job +ok`), MatchRegexp(`local +job +ok`),
		))
	})

	It("names what is wrong with certificates, the archive, rights, namespaces, paths and jobs", func(ctx SpecContext) {
		stranger, _, err := certutil.GenerateSelfSignedCertKey("stranger", nil, nil)
		Expect(err).NotTo(HaveOccurred())
		certificate := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: fleet.SystemNamespace, Name: api.HubName + "-cert"}}
		kit.Edit(ctx, hub, certificate, func(secret *corev1.Secret) { secret.Data = map[string][]byte{corev1.TLSCertKey: stranger} })
		defer kit.Edit(ctx, hub, certificate, func(secret *corev1.Secret) { secret.Data = nil })

		role := kit.Get[rbacv1.ClusterRole](ctx, west, kit.Job("", api.HubAccessName))
		kit.Edit(ctx, west, role, func(role *rbacv1.ClusterRole) {
			role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "pods/log") })
		})
		defer kit.Edit(ctx, west, role, func(now *rbacv1.ClusterRole) { now.Rules = role.Rules })

		Expect(hub.CreateNamespace(ctx, "shut-out")).To(Succeed())
		defer kit.Clear(ctx, "shut-out", hub)
		kit.Create(ctx, hub, kit.Job("shut-out", "waits"))
		finds(ctx, And(
			diagnosis("(hub)", "certificates", "does not trust", "restart the hub"), diagnosis("(hub)", "namespaces", "shut-out", "kubectl label namespace shut-out"),
			diagnosis("west", "rights", "get pods/log in "+metav1.NamespaceDefault, "helm upgrade"), diagnosis("east", "job", "MissingDependency", "describe doctor-"),
		), "--run-jobs", "--runtime", "none", "--timeout", "2s")

		kit.Cut(hub, east)
		running.Archive.Stop()
		DeferCleanup(func(ctx SpecContext) error { return running.Archive.Start(ctx) })
		kit.AwaitCluster(ctx, hub, "east", api.ConditionReady, api.ReasonUnreachable)
		finds(ctx, And(diagnosis("east", "path", "", "the reason Unreachable"), diagnosis("(hub)", "archive", "", "the bucket's policy")))
	})

	It("names what is wrong with the hub's pods", func(ctx SpecContext) {
		kit.StopFor(hub.Process(fleet.Standby))
		kit.StopFor(hub.Controller())
		finds(ctx, And(diagnosis("(hub)", "webhooks", "failed calling webhook", "describe deployment"), diagnosis("(hub)", "aggregated API", "does not answer", "describe deployment")))
	})
}
