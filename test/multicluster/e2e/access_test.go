//go:build e2e

package e2e

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os/exec"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/scheme"
)

// hubCredential returns a client with the credential that `join` stored on the hub.
func (c *cluster) hubCredential(ctx context.Context) client.Client {
	GinkgoHelper()
	var worker yardv1.WorkerCluster
	Expect(hub.Get(ctx, client.ObjectKey{Name: c.name}, &worker)).To(Succeed())
	var secret corev1.Secret
	Expect(hub.Get(ctx, client.ObjectKey{Namespace: api.DefaultNamespace, Name: worker.Spec.KubeconfigSecretRef.Name}, &secret)).To(Succeed())
	config, err := clientcmd.RESTConfigFromKubeConfig(secret.Data[api.KubeconfigKey])
	Expect(err).NotTo(HaveOccurred())
	config.Host = c.config.Host
	link, err := client.New(config, client.Options{Scheme: scheme.New()})
	Expect(err).NotTo(HaveOccurred())
	return link
}

var _ = Describe("The hub's credential", func() {
	It("is refused in a namespace that has not opted in, and cannot opt it in", func(ctx SpecContext) {
		const closed = "private"
		east.ensureNamespace(ctx, closed)
		link := east.hubCredential(ctx)
		forbidden := MatchError(apierrors.IsForbidden, "IsForbidden")

		job := shellJob("unwelcome", east, "true")
		Expect(link.Create(ctx, job.DeepCopy(), client.DryRunAll)).To(Succeed())
		job.Namespace = closed
		Expect(link.Create(ctx, job)).To(forbidden)
		Expect(link.Get(ctx, client.ObjectKey{Namespace: closed, Name: "any"}, &corev1.Secret{})).To(forbidden)
		Expect(link.List(ctx, &corev1.PodList{}, client.InNamespace(closed))).To(forbidden)

		optIn := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"`+api.LabelHubAccess+`": "true"}}}`))
		Expect(link.Patch(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: closed}}, optIn)).To(forbidden)
		Expect(link.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: "new", Labels: map[string]string{api.LabelHubAccess: "true"}}})).To(forbidden)
	})
})

var _ = Describe("The hub's metrics", func() {
	It("are served, under the certificate that a ServiceMonitor expects, only to a reader", func(ctx SpecContext) {
		leader, err := hub.leader(ctx, api.HubName)
		Expect(err).NotTo(HaveOccurred())
		forward, err := gexec.Start(exec.Command("kubectl", "port-forward", "--context", hub.context(), "--address=127.0.0.1",
			"-n", api.DefaultNamespace, leader, ":8443"), nil, GinkgoWriter)
		Expect(err).NotTo(HaveOccurred())
		defer forward.Kill()
		Eventually(forward).Should(gbytes.Say(`Forwarding from \S+ ->`))
		address := regexp.MustCompile(`127\.0\.0\.1:\d+`).Find(forward.Out.Contents())

		var secret corev1.Secret
		Expect(hub.Get(ctx, client.ObjectKey{Namespace: api.DefaultNamespace, Name: api.HubName + "-cert"}, &secret)).To(Succeed())
		roots := x509.NewCertPool()
		Expect(roots.AppendCertsFromPEM(secret.Data["ca.crt"])).To(BeTrue())
		prometheus := &http.Client{Transport: &http.Transport{
			TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: api.HubName + "." + api.DefaultNamespace + ".svc"}}}
		token := strings.TrimSpace(hub.kubectl("create", "token", "-n", team, "default"))
		scrape := func() (*http.Response, error) {
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+string(address)+"/metrics", nil)
			if err != nil {
				return nil, err
			}
			request.Header.Set("Authorization", "Bearer "+token)
			return prometheus.Do(request)
		}
		Eventually(scrape).Should(HaveHTTPStatus(http.StatusForbidden))

		hub.kubectl("create", "clusterrolebinding", "scraper", "--clusterrole=trainyard-metrics-reader", "--serviceaccount=team:default")
		DeferCleanup(hub.kubectl, "delete", "clusterrolebinding", "scraper")
		Eventually(scrape).Should(HaveHTTPBody(ContainSubstring(`trainyard_cluster_ready{cluster="east"} 1`)))
	})
})
