package core_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

func secretOf(name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: fleet.SystemNamespace, Name: name}}
}

func setKubeconfig(ctx context.Context, name string, kubeconfig []byte) {
	GinkgoHelper()
	kit.Edit(ctx, hub, secretOf(name), func(s *corev1.Secret) { s.Data = map[string][]byte{api.KubeconfigKey: kubeconfig} })
}

// register adds a WorkerCluster until the spec ends.
func register(ctx context.Context, name, secret string) {
	GinkgoHelper()
	cluster := kit.Registered(name)
	cluster.Spec.KubeconfigSecretRef.Name = secret
	kit.Create(ctx, hub, cluster)
	DeferCleanup(func(ctx SpecContext) {
		Expect(hub.Client.Delete(ctx, cluster)).To(Succeed())
		kit.AwaitGone[yardv1.WorkerCluster](ctx, hub, cluster)
	})
}

func connectionSpecs() {
	It("is not attempted with a kubeconfig that could leak the token", func(ctx SpecContext) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(listener.Close)
		var connections atomic.Int32
		go func() {
			for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
				connections.Add(1)
				_ = connection.Close()
			}
		}()
		const token = "a-token-that-must-not-show"
		write := func(change func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo)) {
			cluster, user := &clientcmdapi.Cluster{Server: "https://" + listener.Addr().String()}, &clientcmdapi.AuthInfo{Token: token}
			change(cluster, user)
			text, err := clientcmd.Write(clientcmdapi.Config{
				Clusters: map[string]*clientcmdapi.Cluster{"c": cluster}, AuthInfos: map[string]*clientcmdapi.AuthInfo{"u": user},
				Contexts: map[string]*clientcmdapi.Context{"x": {Cluster: "c", AuthInfo: "u"}},
			})
			Expect(err).NotTo(HaveOccurred())
			setKubeconfig(ctx, "odd", text)
		}

		register(ctx, "odd", "odd")
		kit.AwaitCluster(ctx, hub, "odd", api.ConditionReady, api.ReasonKubeconfigMissing, "Secret trainyard-system/odd does not exist")
		kit.Create(ctx, hub, secretOf("odd"))
		write(func(c *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) { c.InsecureSkipTLSVerify = true })
		kit.AwaitCluster(ctx, hub, "odd", api.ConditionReady, api.ReasonKubeconfigRefused, "insecure-skip-tls-verify")
		Expect(connections.Load()).To(BeZero())

		By("connecting once nothing is wrong with it")
		write(func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo) {})
		cluster := kit.AwaitCluster(ctx, hub, "odd", api.ConditionReady, api.ReasonUnreachable)
		Expect(connections.Load()).To(BeNumerically(">", 0))
		log, err := os.ReadFile(hub.Controller().LogPath)
		Expect(err).NotTo(HaveOccurred())
		Expect(string(log) + fmt.Sprint(cluster.Status)).NotTo(ContainSubstring(token))
	})

	It("survives a bad new kubeconfig, takes a good one as Windows saves it, and reports a revoked one", func(ctx SpecContext) {
		job := kit.Job(s.Name, "job")
		runOnEast(ctx, job)
		DeferCleanup(func(ctx SpecContext) {
			Expect(hub.Register(ctx, east)).To(Succeed())
			Expect(hub.AwaitReady(ctx, "east")).To(Succeed())
		})
		readySince := func() metav1.Time {
			return meta.FindStatusCondition(kit.AwaitCluster(ctx, hub, "east", api.ConditionReady, api.ReasonConnected).Status.Conditions, api.ConditionReady).LastTransitionTime
		}
		before := readySince()

		setKubeconfig(ctx, "east", []byte("not: [a kubeconfig"))
		kit.AwaitCluster(ctx, hub, "east", api.ConditionKubeconfigAccepted, api.ReasonKubeconfigRefused, "still using the earlier kubeconfig")
		setKubeconfig(ctx, "east", kit.Get[corev1.Secret](ctx, hub, secretOf("west")).Data[api.KubeconfigKey])
		kit.AwaitCluster(ctx, hub, "east", api.ConditionKubeconfigAccepted, api.ReasonIdentityChanged)
		kit.Await(ctx, hub, s.Submit(ctx, "meanwhile", kit.On("east")), api.ConditionRunning, "")

		fresh, err := hub.LinkKubeconfig(ctx, east)
		Expect(err).NotTo(HaveOccurred())
		setKubeconfig(ctx, "east", []byte("\ufeff"+strings.ReplaceAll(string(fresh), "\n", "\r\n")))
		kit.AwaitCluster(ctx, hub, "east", api.ConditionKubeconfigAccepted, api.ReasonConnected, kit.Get[corev1.Secret](ctx, hub, secretOf("east")).ResourceVersion)
		Expect(readySince()).To(Equal(before))

		By("revoking the token")
		account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: fleet.SystemNamespace, Name: api.HubLinkName}}
		Expect(east.Client.Delete(ctx, account.DeepCopy())).To(Succeed())
		kit.Create(ctx, east, account)
		kit.AwaitCluster(ctx, hub, "east", api.ConditionReady, api.ReasonUnauthorized, "join again")
		Expect(hub.Register(ctx, east)).To(Succeed())
		kit.AwaitCluster(ctx, hub, "east", api.ConditionReady, api.ReasonConnected)
		s.ExpectOneRun(job.Name, kit.Undisturbed())
	})

	It("is refused to a second name for one cluster, and to a worker of another protocol", func(ctx SpecContext) {
		register(ctx, "a-twin", "east")
		kit.AwaitCluster(ctx, hub, "a-twin", api.ConditionReady, api.ReasonDuplicateCluster, "already registered as east")
		kit.Await(ctx, hub, s.Submit(ctx, "job", kit.On("a-twin")), api.ConditionPending, api.ReasonWaitingForCluster, "a-twin: not Ready (DuplicateCluster)")
		kit.AwaitCluster(ctx, hub, "east", api.ConditionReady, api.ReasonConnected)

		start := kit.StopFor(west.Controller())
		kit.Edit(ctx, west, &yardv1.WorkerReport{ObjectMeta: metav1.ObjectMeta{Name: yardv1.WorkerReportName}}, func(report *yardv1.WorkerReport) {
			report.Status.Protocol, report.Status.Version, report.Status.HeartbeatTime = yardv1.Protocol+1, "v9", metav1.NowMicro()
		})
		kit.AwaitCluster(ctx, hub, "west", api.ConditionReady, api.ReasonVersionSkew, "v9", "upgrade the hub")
		start(ctx)
		kit.AwaitCluster(ctx, hub, "west", api.ConditionReady, api.ReasonConnected)
	})
}
