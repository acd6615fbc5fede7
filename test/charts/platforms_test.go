package charts_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	lua "github.com/yuin/gopher-lua"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

var _ = DescribeTableSubtree("On managed clusters and under GitOps, each chart", func(side string) {
	It("moves its ports, and joins the host's network", func() {
		m := render(side, "ports.webhook=10251", "ports.metrics=10252", "ports.health=10253", "hostNetwork=true")
		Expect(m.pod()).To(And(HaveField("HostNetwork", true), HaveField("DNSPolicy", corev1.DNSClusterFirstWithHostNet)))
		Expect(m.pod().Containers[0].Args).To(ContainElements("--webhook-bind-address=:10251", "--metrics-bind-address=:10252", "--health-probe-bind-address=:10253"))
		Expect(m.pod().Containers[0].Ports).To(ContainElement(corev1.ContainerPort{Name: "webhook", ContainerPort: 10251}))
		Expect(all[appsv1.Deployment](m, "Deployment")[0].Spec.Strategy.RollingUpdate.MaxSurge.IntValue()).To(BeZero())
		for values, why := range map[string]string{"ports.metrics=9443": "its own number", "ports.webhook=10250,hostNetwork=true": "the kubelet"} {
			Expect(helm("template", chart(side), "--set", values)).Error().To(refusal(why))
		}
	})

	It("looks for another controller from a hook when it cannot see the cluster", func() {
		Expect(all[batchv1.Job](render(side), "Job")).To(ConsistOf(And(
			HaveField("Annotations", HaveKeyWithValue("helm.sh/hook", "pre-install,pre-upgrade")),
			HaveField("Spec.Template.Labels", BeEmpty()),
			HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Args", ContainElement("--check-install")))))))
		Expect(render(side, "installCheck.enabled=false")).NotTo(HaveKey("Job"))
	})

	It("builds from a checkout without its links, as Flux has it", func() {
		dir := GinkgoT().TempDir()
		Expect(os.CopyFS(dir, os.DirFS(chart("")))).To(Succeed())
		Expect(os.RemoveAll(filepath.Join(dir, side, "charts"))).To(Succeed())
		Expect(helm("dependency", "build", "--skip-refresh", filepath.Join(dir, side))).Error().NotTo(HaveOccurred())
		Expect(helm("template", filepath.Join(dir, side))).To(ContainSubstring("kind: Deployment"))
	})

	It("names no file in a ServiceMonitor that is given a Secret", func() {
		Expect(render(side, "metrics.serviceMonitor.enabled=true", "metrics.serviceMonitor.tokenSecret=scraper")["ServiceMonitor"]).
			To(ConsistOf(And(ContainSubstring(`credentials: {name: "scraper", key: token}`), Not(ContainSubstring("File")))))
	})
}, Entry("hub", "hub"), Entry("worker", "worker"))

var _ = It("The hub serves the logs API and the webhooks on one port", func() {
	m := render("hub", "ports.webhook=10250", "ports.logs=10250")
	Expect(m.pod().Containers[0].Ports).To(HaveLen(3))
	Expect(m.pod().Containers[0].Args).To(ContainElements("--webhook-bind-address=:10250", "--logs-bind-address=:10250"))
	Expect(all[corev1.Service](m, "Service")[0].Spec.Ports).To(ContainElement(And(HaveField("Name", "logs"), HaveField("TargetPort.StrVal", "webhook"))))
})

var _ = DescribeTable("Argo CD's health check", func(status, want string) {
	text, err := os.ReadFile("../../examples/argocd/argocd-cm.yaml")
	Expect(err).NotTo(HaveOccurred())
	var config corev1.ConfigMap
	Expect(yaml.UnmarshalStrict(text, &config)).To(Succeed())
	state := lua.NewState()
	defer state.Close()
	Expect(state.DoString("obj = {status = " + status + "}\n" + config.Data["resource.customizations.health.trainer.kubeflow.org_TrainJob"])).To(Succeed())
	Expect(state.GetField(state.Get(-1), "status").String()).To(Equal(want))
},
	Entry("a new job", "nil", "Progressing"),
	Entry("suspended", `{conditions = {{type = "Suspended", status = "True"}}}`, "Suspended"),
	Entry("resumed", `{conditions = {{type = "Suspended", status = "False"}, {type = "Running", status = "Unknown"}}}`, "Progressing"),
	Entry("complete", `{conditions = {{type = "Complete", status = "True"}}}`, "Healthy"),
	Entry("failed", `{conditions = {{type = "Failed", status = "True"}, {type = "Suspended", status = "True"}}}`, "Degraded"),
)
