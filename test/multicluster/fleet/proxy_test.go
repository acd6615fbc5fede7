package fleet_test

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
}

var _ = Describe("A link", Ordered, func() {
	var (
		link   *fleet.Proxy
		asHub  *rest.Config
		remote corev1client.ConfigMapInterface
	)
	create := func(ctx context.Context, name string) error {
		_, err := remote.Create(ctx, configMap(name), metav1.CreateOptions{})
		return err
	}
	lookUp := func(ctx context.Context, name string) error {
		return east.Client.Get(ctx, client.ObjectKeyFromObject(configMap(name)), &corev1.ConfigMap{})
	}

	BeforeAll(func(ctx SpecContext) {
		Expect(east.CreateNamespace(ctx, fleet.SystemNamespace)).To(Succeed())
		Expect(east.Kubectl(ctx, "create", "serviceaccount", "-n", fleet.SystemNamespace, api.HubLinkName)).Error().NotTo(HaveOccurred())
		kubeconfig, err := running.Hub.LinkKubeconfig(ctx, east)
		Expect(err).NotTo(HaveOccurred())
		asHub, err = clientcmd.RESTConfigFromKubeConfig(kubeconfig)
		Expect(err).NotTo(HaveOccurred())

		link = running.Hub.Link(east.Name)
		asAdmin := rest.CopyConfig(east.Config)
		asAdmin.Host = link.URL
		remote = kubernetes.NewForConfigOrDie(asAdmin).CoreV1().ConfigMaps("default")
	})

	It("passes the hub's identity on", func(ctx SpecContext) {
		Expect(asHub.Host).To(Equal(link.URL))
		_, err := kubernetes.NewForConfigOrDie(asHub).CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		Expect(err).To(MatchError(ContainSubstring(api.HubLinkName + `" cannot list`)))
		Eventually(east.AuditEvents).Should(ContainElement(HaveField("User.Username", HaveSuffix(api.HubLinkName))))
	})

	It("freezes requests and watches while cut, and resumes when mended", func(ctx SpecContext) {
		watch, err := remote.Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=during-cut"})
		Expect(err).NotTo(HaveOccurred())
		defer watch.Stop()

		link.Cut()
		DeferCleanup(link.Mend)
		Expect(east.Client.Create(ctx, configMap("during-cut"))).To(Succeed())
		brief, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_, err = remote.List(brief, metav1.ListOptions{})
		Expect(err).To(MatchError(context.DeadlineExceeded))
		Expect(watch.ResultChan()).NotTo(Receive())

		link.Mend()
		Eventually(watch.ResultChan()).Should(Receive(HaveField("Object", HaveField("Name", "during-cut"))))
	})

	It("drops a request", func(ctx SpecContext) {
		var seen fleet.Request
		remove := link.Intercept(fleet.Hook{Before: func(_ context.Context, request fleet.Request) fleet.Verdict {
			seen = request
			return fleet.Drop
		}})
		Expect(create(ctx, "lost-request")).NotTo(Succeed())
		Expect(lookUp(ctx, "lost-request")).To(MatchError(apierrors.IsNotFound, "IsNotFound"))
		Expect(seen).To(And(HaveField("Verb", "create"), HaveField("Resource", "configmaps"), HaveField("Body", ContainSubstring("lost-request"))))

		remove()
		Expect(create(ctx, "lost-request")).To(Succeed())
	})

	It("drops a reply", func(ctx SpecContext) {
		DeferCleanup(link.Intercept(fleet.Hook{After: func(context.Context, fleet.Request, int) fleet.Verdict { return fleet.Drop }}))
		Expect(create(ctx, "lost-reply")).NotTo(Succeed())
		Expect(lookUp(ctx, "lost-reply")).To(Succeed())
	})

	It("delivers a held write after its sender has given up", func(ctx SpecContext) {
		sender, giveUp := context.WithCancel(ctx)
		DeferCleanup(link.Intercept(fleet.Hook{Before: func(ctx context.Context, _ fleet.Request) fleet.Verdict {
			giveUp()
			<-ctx.Done()
			return fleet.Pass
		}}))
		Expect(create(sender, "late")).To(MatchError(context.Canceled))
		Eventually(func() error { return lookUp(ctx, "late") }).Should(Succeed())
	})
})
