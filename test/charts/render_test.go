package charts_test

import (
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// manifest holds a chart's YAML documents by kind.
type manifest map[string][]string

func render(side string, values ...string) manifest {
	GinkgoHelper()
	out, err := helm("template", "any-name", chart(side), "--set", strings.Join(values, ","))
	Expect(err).NotTo(HaveOccurred())
	documents := manifest{}
	for document := range strings.SplitSeq(out, "\n---\n") {
		var typeMeta metav1.TypeMeta
		Expect(yaml.Unmarshal([]byte(document), &typeMeta)).To(Succeed())
		documents[typeMeta.Kind] = append(documents[typeMeta.Kind], document)
	}
	return documents
}

func all[T any](m manifest, kind string) []T {
	GinkgoHelper()
	Expect(m).To(HaveKey(kind))
	objects := make([]T, len(m[kind]))
	for i, document := range m[kind] {
		Expect(yaml.Unmarshal([]byte(document), &objects[i])).To(Succeed())
	}
	return objects
}

func (m manifest) pod() corev1.PodSpec {
	GinkgoHelper()
	return all[appsv1.Deployment](m, "Deployment")[0].Spec.Template.Spec
}

var _ = It("gives the hub its access plugins, and the right to read one namespace's ClusterProfiles", func() {
	m := render("hub", "clusterProfiles.namespace=fleet", "clusterProfiles.providers[0].name=ocm", "clusterProfiles.providers[0].execConfig.command=/plugins/ocm",
		"clusterProfiles.volumes[0].name=plugins", "clusterProfiles.volumeMounts[0].name=plugins", "clusterProfiles.volumeMounts[0].mountPath=/plugins")
	var providers corev1.VolumeMount
	Expect(m.pod().Containers[0].VolumeMounts).To(And(ContainElement(HaveField("MountPath", "/plugins")), ContainElement(HaveField("Name", "providers"), &providers)))
	Expect(m.pod().Containers[0].Args).To(ContainElements("--clusterprofile-provider-file="+providers.MountPath+"/providers.json", "--clusterprofile-namespace=fleet"))
	Expect(all[corev1.ConfigMap](m, "ConfigMap")).To(ContainElement(HaveField("Data", HaveKeyWithValue("providers.json", `{"providers":[{"execConfig":{"command":"/plugins/ocm"},"name":"ocm"}]}`))))
	Expect(all[rbacv1.RoleBinding](m, "RoleBinding")).To(ContainElement(And(HaveField("Name", "trainyard-hub-profiles"), HaveField("Namespace", "fleet"))))
	Expect(render("hub")["ClusterRole"]).NotTo(ContainElement(MatchRegexp("clusterprofiles|multikueue")))
})

var _ = DescribeTableSubtree("Each chart", func(side string) {
	name := "trainyard-" + side

	It("runs two replicas of a versioned image, and needs no other operator", func() {
		m := render(side)
		Expect(all[appsv1.Deployment](m, "Deployment")).To(ConsistOf(And(
			HaveField("Name", name), HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(2))))))
		Expect(m.pod().Containers[0].Image).To(MatchRegexp(name + `:\d+\.\d+\.\d+$`))
		Expect(m.pod().Containers[0].Args).To(ContainElements("--manage-certs=true", "--metrics-secure=true"))
		Expect(m).To(HaveKey("PodDisruptionBudget"))
		Expect(m).NotTo(Or(HaveKey("Certificate"), HaveKey("ServiceMonitor"), HaveKey("PrometheusRule")))
	})

	It("keeps its CRDs through an uninstall and a prune", func() {
		Expect(all[metav1.PartialObjectMetadata](render(side), "CustomResourceDefinition")).To(And(HaveLen(map[string]int{"hub": 5, "worker": 4}[side]), HaveEach(
			HaveField("Annotations", And(
				HaveKeyWithValue("helm.sh/resource-policy", "keep"),
				HaveKeyWithValue("argocd.argoproj.io/sync-options", ContainSubstring("Prune=false,Delete=false")))))))
		Expect(render(side, "crds.install=false")).NotTo(HaveKey("CustomResourceDefinition"))
	})

	It("grants no wildcard", func() {
		m := render(side)
		for _, role := range append(all[rbacv1.ClusterRole](m, "ClusterRole"), all[rbacv1.ClusterRole](m, "Role")...) {
			Expect(role.Rules).To(And(Not(BeEmpty()), HaveEach(WithTransform(
				func(rule rbacv1.PolicyRule) string { return rule.String() }, Not(MatchRegexp(`\[[^\]]*\*`))))), role.Name)
		}
	})

	It("adds to the built-in roles, and lets only admins write runtimes", func() {
		roles := all[rbacv1.ClusterRole](render(side), "ClusterRole")
		for level, writes := range map[string][]string{"view": {}, "edit": {"trainjobs"}, "admin": {"trainjobs", "trainingruntimes"}} {
			var role rbacv1.ClusterRole
			Expect(roles).To(ContainElement(HaveField("Name", "trainyard-"+level), &role))
			Expect(role.Labels).To(HaveKeyWithValue("rbac.authorization.k8s.io/aggregate-to-"+level, "true"))
			var written []string
			for _, rule := range role.Rules {
				// The logs API stores nothing.
				if rule.Verbs[0] != "get" && rule.Verbs[0] != "list" && rule.APIGroups[0] != "logs.trainyard.dev" {
					written = append(written, rule.Resources...)
				}
			}
			Expect(written).To(ConsistOf(writes), level)
		}
	})

	It("hands certificates to cert-manager", func() {
		m := render(side, "certManager.enabled=true")
		Expect(m["Secret"]).NotTo(ContainElement(ContainSubstring(name + "-cert")))
		Expect(m["Certificate"]).To(ContainElement(And(
			ContainSubstring("secretName: "+name+"-cert"), ContainSubstring(name+"."+namespace+".svc"))))
		Expect(m.pod().Containers[0].Args).To(ContainElement("--manage-certs=false"))
		for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
			Expect(all[metav1.PartialObjectMetadata](m, kind)[0].Annotations).
				To(HaveKeyWithValue("cert-manager.io/inject-ca-from", namespace+"/"+name))
		}

		m = render(side, "certManager.enabled=true", "certManager.issuerRef.kind=ClusterIssuer", "certManager.issuerRef.name=ours")
		Expect(m).NotTo(HaveKey("Issuer"))
		Expect(m["Certificate"]).To(ConsistOf(ContainSubstring("name: ours")))
	})

	It("lets Prometheus scrape with a verified certificate", func() {
		m := render(side, "metrics.serviceMonitor.enabled=true", "metrics.readers[0].name=prometheus", "metrics.readers[0].namespace=monitoring")
		Expect(m["ServiceMonitor"]).To(ConsistOf(ContainSubstring("serverName: " + name + "." + namespace + ".svc")))
		Expect(all[rbacv1.ClusterRoleBinding](m, "ClusterRoleBinding")).To(ContainElement(And(
			HaveField("RoleRef.Name", "trainyard-metrics-reader"), HaveField("Subjects", ConsistOf(HaveField("Name", "prometheus"))))))
	})

	It("passes on scheduling settings and a pinned image", func() {
		digest := "sha256:" + strings.Repeat("a", 64)
		pod := render(side, "image.repository=example.com/x", "image.tag=v2", "image.digest="+digest,
			"priorityClassName=high", "nodeSelector.pool=system", "tolerations[0].key=system", "imagePullSecrets[0].name=pull").pod()
		Expect(pod.Containers[0].Image).To(Equal("example.com/x:v2@" + digest))
		Expect(pod).To(And(
			HaveField("PriorityClassName", "high"), HaveField("NodeSelector", HaveKeyWithValue("pool", "system")),
			HaveField("Tolerations", HaveLen(1)), HaveField("ImagePullSecrets", HaveLen(1))))
	})

	It("mounts the archive's keys, and names what its values lack", func() {
		const bucket = "archive.bucket=logs,archive.endpoint=https://s3.example.com"
		pod := render(side, bucket, "archive.credentialsSecret=keys").pod()
		Expect(pod.Containers[0].Args).To(ContainElements("--archive-bucket=logs", "--archive-credentials-dir=/var/run/trainyard/archive"))
		Expect(pod.Containers[0].VolumeMounts).To(ContainElement(HaveField("MountPath", "/var/run/trainyard/archive")))
		Expect(pod.Volumes).To(ContainElement(HaveField("Secret", And(Not(BeNil()), HaveField("SecretName", "keys")))))
		for values, lacks := range map[string]string{bucket: "one of archive.credentialsSecret", "archive.bucket=logs": "needs archive.endpoint", "archive.credentialsSecret=keys": "need archive.bucket"} {
			Expect(helm("template", chart(side), "--set", values)).Error().To(MatchError(ContainSubstring(lacks)))
		}
	})

	It("refuses a misspelt or malformed value, naming it", func() {
		for value, named := range map[string]string{"replicaCount=3": "replicaCount", "logLevel=loud": "logLevel", "kueue.username=it's": "username"} {
			Expect(helm("template", chart(side), "--set", value)).Error().To(MatchError(MatchRegexp(`(?s)schema.*` + named)))
		}
	})
}, Entry("hub", "hub"), Entry("worker", "worker"))

var _ = Describe("The hub chart", func() {
	It("serves the logs API to viewers, unless that is turned off", func() {
		m := render("hub")
		Expect(m["APIService"]).To(ConsistOf(ContainSubstring("port: 8444")))
		Expect(all[corev1.Service](m, "Service")[0].Spec.Ports).To(ContainElement(HaveField("Port", BeEquivalentTo(8444))))
		Expect(all[rbacv1.ClusterRole](m, "ClusterRole")).To(ContainElement(And(
			HaveField("Name", "trainyard-view"), HaveField("Rules", ContainElement(HaveField("Resources", ContainElement("trainjobs/log")))))))

		m = render("hub", "logs.enabled=false")
		Expect(m).NotTo(HaveKey("APIService"))
		Expect(m.pod().Containers[0].Args).To(ContainElement("--logs-bind-address=0"))
	})

	It("can change jobs, and impersonate itself, only for the gateway's writes", func() {
		granted := ContainElement(ContainSubstring("impersonate"))
		Expect(render("hub")).To(And(HaveKeyWithValue("Role", granted), HaveKeyWithValue("ClusterRole", granted)))
		Expect(render("hub", "gateway.writes=false")).NotTo(ContainElement(granted))
	})

	It("has a dashboard of documented series", func() {
		documented, err := os.ReadFile("../../docs/metrics.md")
		Expect(err).NotTo(HaveOccurred())
		var dashboard corev1.ConfigMap
		Expect(all[corev1.ConfigMap](render("hub", "grafanaDashboard.enabled=true"), "ConfigMap")).To(ContainElement(HaveField("Labels", HaveKey("grafana_dashboard")), &dashboard))
		text := slices.Collect(maps.Values(dashboard.Data))[0]
		Expect(json.Valid([]byte(text))).To(BeTrue())
		Expect(regexp.MustCompile(`trainyard_\w+`).FindAllString(text, -1)).To(HaveEach(Satisfy(func(series string) bool { return strings.Contains(string(documented), "`"+series+"`") })))
	})

	It("has alerts for a lost worker, a long wait, a stalled job and a failing archive", func() {
		Expect(render("hub", "alerts.enabled=true", "alerts.longWaitSeconds=8640000")["PrometheusRule"]).To(ConsistOf(And(
			ContainSubstring("(trainyard_cluster_ready) == 0"),
			ContainSubstring("(trainyard_oldest_pending_seconds) > 8640000"),
			ContainSubstring(`reason=~"Stalled|SidecarRunning"`),
			ContainSubstring("(trainyard_cluster_archive_failing) > 0"),
			ContainSubstring("{{ $labels.cluster }}"))))
	})

	It("exempts nobody from its webhooks", func() {
		webhooks := all[admissionv1.ValidatingWebhookConfiguration](render("hub"), "ValidatingWebhookConfiguration")[0].Webhooks
		Expect(webhooks).To(HaveEach(HaveField("MatchConditions", HaveEach(HaveField("Expression", Not(ContainSubstring("userInfo")))))))
	})
})

var _ = Describe("The worker chart", func() {
	It("by default binds the hub to nothing but its link role", func() {
		Expect(all[rbacv1.ClusterRoleBinding](render("worker"), "ClusterRoleBinding")).NotTo(ContainElement(
			HaveField("RoleRef.Name", BeElementOf("trainyard-hub-access", "trainyard-hub-link-namespaces"))))
	})

	It("turns its values into flags", func() {
		m := render("worker", "createNamespaces=true", "namespaceLabels.b=two", "namespaceLabels.a=one", "progress.enabled=false", "sdkStatus=true")
		Expect(m.pod().Containers[0].Args).To(ContainElements(
			"--create-namespaces=true", "--namespace-labels=a=one,b=two", "--progress-bind-address=0", "--sdk-status=true"))
	})
})
