package clusters

import (
	"cmp"
	"context"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	testingclock "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/multicluster-runtime/pkg/multicluster"

	"sigs.k8s.io/cluster-inventory-api/pkg/access"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/dial"
	"github.com/trainyard-dev/trainyard/internal/auth"
	"github.com/trainyard-dev/trainyard/internal/credential"
	"github.com/trainyard-dev/trainyard/test/apiserver"
)

var server *apiserver.Server

func TestMain(m *testing.M) { apiserver.Main(m, &server, "hub", "worker") }

// rig is a fleet whose workers are the hub's own API server behind a proxy. A token there names
// the namespace that stands in for kube-system, and so decides which cluster it leads to.
type rig struct {
	*WithT
	t     *testing.T
	ns    string
	fleet *Fleet
	clock *testingclock.FakeClock
	proxy *httptest.Server
	// revoked holds tokens. Stalled swallows what the report's watch sends, and down fails every call.
	revoked       sync.Map
	stalled, down atomic.Bool
	// denied refuses the requests for which it returns true.
	denied atomic.Pointer[func(*http.Request) bool]
	report yardv1.WorkerReportStatus
}

type engageAll struct{}

func (engageAll) Engage(context.Context, multicluster.ClusterName, cluster.Cluster) error { return nil }

func newRig(t *testing.T, providers ...access.Provider) *rig {
	r := &rig{WithT: apiserver.Expectations(t), t: t, ns: server.Namespace(t, "").Name, clock: testingclock.NewFakeClock(time.Now())}
	r.report = yardv1.WorkerReportStatus{Protocol: yardv1.Protocol, JobSet: true, LeaseNamespace: r.ns, HeartbeatInterval: metav1.Duration{Duration: 10 * time.Second}}
	r.startProxy()
	r.beat()
	t.Cleanup(func() {
		var left yardv1.WorkerClusterList
		ctx := context.Background()
		r.Expect(errors.Join(server.Client.DeleteAllOf(ctx, &yardv1.WorkerCluster{}), server.Client.List(ctx, &left))).To(Succeed())
		for _, object := range left.Items {
			r.Expect(server.Client.Patch(ctx, &object, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`)))).To(Succeed())
		}
	})
	server.Run(t, func(ctx context.Context, mgr manager.Manager) (err error) {
		if r.fleet, err = NewFleet(ctx, mgr, r.ns); err != nil {
			return err
		}
		r.fleet.clock, r.fleet.Dialer.Profiles = r.clock, dial.Profiles{Namespace: r.ns, Providers: providers}
		return errors.Join(
			(&Controller{Client: mgr.GetClient(), Fleet: r.fleet}).Setup(ctx, mgr),
			mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return r.fleet.Start(ctx, engageAll{}) })),
		)
	})
	r.Expect(r.fleet.Loaded(t.Context())).To(Succeed())
	return r
}

func (r *rig) startProxy() {
	target, err := url.Parse(server.Config.Host)
	r.Expect(err).NotTo(HaveOccurred())
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.Transport, err = rest.TransportFor(server.Config)
	r.Expect(err).NotTo(HaveOccurred())
	forward.ErrorLog = log.New(io.Discard, "", 0)
	r.proxy = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		token := auth.Bearer(request)
		request.Header.Del("Authorization")
		if _, revoked := r.revoked.Load(token); revoked {
			w.WriteHeader(http.StatusUnauthorized)
			return
		} else if denied := r.denied.Load(); denied != nil && (*denied)(request) {
			w.WriteHeader(http.StatusForbidden)
			return
		} else if r.down.Load() {
			http.Error(w, "no backend for "+token, http.StatusBadGateway)
			return
		}
		identity, _, _ := strings.Cut(token, ".")
		// A real token leads to its own namespace.
		identity = cmp.Or(credential.Read(token).Account.Namespace, identity)
		request.URL.Path = strings.Replace(request.URL.Path, metav1.NamespaceSystem, identity, 1)
		if strings.HasSuffix(request.URL.Path, "/workerreports") && request.URL.Query().Has("watch") {
			w = stallingWriter{w, &r.stalled}
		}
		forward.ServeHTTP(w, request)
	}))
	r.proxy.Config.ErrorLog = forward.ErrorLog
	r.proxy.StartTLS()
	r.t.Cleanup(r.proxy.Close)
}

type stallingWriter struct {
	http.ResponseWriter
	stalled *atomic.Bool
}

func (w stallingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w stallingWriter) Write(data []byte) (int, error) {
	if w.stalled.Load() {
		return len(data), nil
	}
	return w.ResponseWriter.Write(data)
}

// beat publishes the report as a new heartbeat, and returns its time.
func (r *rig) beat() time.Time {
	report := &yardv1.WorkerReport{ObjectMeta: metav1.ObjectMeta{Name: yardv1.WorkerReportName}}
	r.Expect(controllerutil.CreateOrUpdate(r.t.Context(), server.Client, report, func() error {
		report.Status = r.report
		report.Status.HeartbeatTime = metav1.NowMicro()
		return nil
	})).Error().NotTo(HaveOccurred())
	return report.Status.HeartbeatTime.Time
}

// store gives the cluster east a kubeconfig with this token, and returns the Secret's version.
func (r *rig) store(token string) string {
	text, err := clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"c": {
			Server: r.proxy.URL, CertificateAuthorityData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.proxy.Certificate().Raw}),
		}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"u": {Token: token}}, Contexts: map[string]*clientcmdapi.Context{"x": {Cluster: "c", AuthInfo: "u"}},
	})
	r.Expect(err).NotTo(HaveOccurred())
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.ns, Name: "east"}}
	r.Expect(controllerutil.CreateOrUpdate(r.t.Context(), server.Client, secret, func() error {
		secret.Data = map[string][]byte{api.KubeconfigKey: text}
		return nil
	})).Error().NotTo(HaveOccurred())
	return secret.ResourceVersion
}

func (r *rig) register(name string) *yardv1.WorkerCluster {
	object := &yardv1.WorkerCluster{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: yardv1.WorkerClusterSpec{KubeconfigSecretRef: yardv1.SecretReference{Name: "east"}}}
	r.Expect(server.Client.Create(r.t.Context(), object)).To(Succeed())
	return object
}

// connect makes east Ready, with the token r.ns.
func (r *rig) connect() *yardv1.WorkerCluster {
	r.store(r.ns)
	r.register("east")
	r.await("east", api.ConditionReady, api.ReasonConnected, "", r.beating)
	r.Eventually(func() string { return r.fleet.Member("east").NotReady() }).Should(BeEmpty())
	return r.await("east", api.ConditionReady, api.ReasonConnected, "")
}

func (r *rig) beating() { r.beat() }
func (r *rig) ticking() { r.clock.Step(tick) }

// await waits for a condition of a WorkerCluster, and meanwhile does something again and again.
func (r *rig) await(name, conditionType, reason, says string, meanwhile ...func()) (object *yardv1.WorkerCluster) {
	r.t.Helper()
	r.Eventually(func() (*metav1.Condition, error) {
		for _, do := range meanwhile {
			do()
		}
		object = &yardv1.WorkerCluster{}
		err := server.Client.Get(r.t.Context(), client.ObjectKey{Name: name}, object)
		return meta.FindStatusCondition(object.Status.Conditions, conditionType), err
	}).Should(HaveValue(And(HaveField("Reason", reason), HaveField("Message", ContainSubstring(says)))))
	return object
}
