package clusters

import (
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/multicluster-runtime/pkg/multicluster"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

func TestAKubeconfigIsReplacedOnlyByOneThatWorks(t *testing.T) {
	r := newRig(t)
	first := r.connect()
	r.revoked.Store(r.ns+".revoked", true)
	for token, reason := range map[string]string{
		"not a token": api.ReasonKubeconfigRefused, r.ns + ".revoked": api.ReasonUnauthorized, metav1.NamespaceDefault: api.ReasonIdentityChanged,
	} {
		r.store(token)
		kept := r.await("east", api.ConditionKubeconfigAccepted, reason, "still using the earlier kubeconfig")
		r.Expect(kept.Status.KubeconfigVersion).To(And(Not(BeEmpty()), Equal(first.Status.KubeconfigVersion)))
	}

	version := r.store(r.ns + ".second")
	rotated := r.await("east", api.ConditionKubeconfigAccepted, api.ReasonConnected, "using version "+version+" of Secret east")
	r.Expect(rotated.Status.KubeconfigVersion).To(Equal(version))
	r.Expect(rotated.Status.Conditions[0]).To(Equal(first.Status.Conditions[0]), "Ready changed")

	r.revoked.Store(r.ns+".second", true)
	r.await("east", api.ConditionReady, api.ReasonUnauthorized, "join again", r.ticking, r.beating)
}

func TestAClusterMustBeAWorkerAndHaveOneName(t *testing.T) {
	r := newRig(t)
	r.register("east")
	r.await("east", api.ConditionReady, api.ReasonKubeconfigMissing, "does not exist")
	r.store(metav1.NamespaceSystem)
	r.await("east", api.ConditionReady, api.ReasonWorkerNotInstalled, "the hub itself")
	r.report.JobSet = false
	r.store(r.ns)
	r.await("east", api.ConditionReady, api.ReasonJobSetMissing, "", r.beating)
	r.register("a-twin")
	r.await("a-twin", api.ConditionReady, api.ReasonDuplicateCluster, "already registered as east")
	r.report.Protocol++
	r.await("east", api.ConditionReady, api.ReasonVersionSkew, "upgrade the hub", r.beating)
}

func TestASilenceIsBlamedOnItsCause(t *testing.T) {
	r := newRig(t)
	r.connect()
	r.await("east", api.ConditionReady, api.ReasonNoHeartbeat, "its controller", func() { r.clock.Step(time.Second) })
	r.await("east", api.ConditionReady, api.ReasonConnected, "", r.beating)

	stalled := r.fleet.Member("east").Connection
	r.stalled.Store(true)
	r.Eventually(func() *Connection {
		r.beat()
		r.clock.Step(time.Second)
		return r.fleet.Member("east").Connection
	}).ShouldNot(BeIdenticalTo(stalled))
	r.Expect(r.fleet.Member("east").Health).To(Equal(watchStalled))
	r.stalled.Store(false)
	r.await("east", api.ConditionReady, api.ReasonConnected, "", r.ticking, r.beating)

	r.down.Store(true)
	r.await("east", api.ConditionReady, api.ReasonUnreachable, "no backend for <token>", func() { r.clock.Step(time.Second) })
}

func TestShortSilencesDoNotAddUp(t *testing.T) {
	r := newRig(t)
	identity := r.connect().Status.Identity
	connection, lease := r.fleet.Member("east").Connection, &coordinationv1.Lease{}
	for range 10 {
		// A heartbeat still on its way would take the one renewal that the step allows.
		last := r.beat()
		r.Eventually(func() time.Time { return r.fleet.Member("east").Report.HeartbeatTime.Time }).Should(BeTemporally("==", last))
		r.clock.Step(20 * time.Second)
		began := time.Now().Truncate(time.Microsecond)
		r.Eventually(func() (time.Time, error) {
			r.beat()
			err := server.Client.Get(t.Context(), client.ObjectKey{Namespace: r.ns, Name: api.HubLeaseName(string(r.fleet.Hub))}, lease)
			return lease.Spec.RenewTime.Time, err
		}).Should(BeTemporally(">=", began))
		r.Expect(r.fleet.LastRenewal(identity)).To(Equal(r.clock.Now()))
		r.Expect(r.fleet.Member("east")).To(And(HaveField("LastHeard", r.clock.Now()), HaveField("Connection", BeIdenticalTo(connection)), HaveField("NotReady()", "")))
	}
}

func (r *rig) createCopy() *trainerv1.TrainJob {
	jobCopy := server.Job(r.t, r.ns, "job")
	jobCopy.Labels = map[string]string{api.LabelHub: string(r.fleet.Hub)}
	r.Expect(server.Client.Create(r.t.Context(), jobCopy)).To(Succeed())
	return jobCopy
}

func TestDeletionWaitsForCopiesAndTakesASlotToAsk(t *testing.T) {
	r := newRig(t)
	east, jobCopy := r.connect(), r.createCopy()
	r.Expect(server.Client.Delete(t.Context(), east)).To(Succeed())
	r.await("east", api.ConditionDeleting, api.ReasonCopiesRemain, r.ns+"/job")

	m := r.fleet.Member("east")
	for range MaxCallers {
		r.Eventually(m.Connection.Enter).WithArguments(client.ObjectKey{}, func(client.ObjectKey) {}).Should(Succeed())
	}
	r.Expect((&Controller{Fleet: r.fleet}).liveCopies(t.Context(), m)).Error().To(MatchError(ErrBusy))
	m.Connection.Leave()

	r.Expect(server.Client.Delete(t.Context(), jobCopy)).To(Succeed())
	r.Eventually(func() error {
		r.ticking()
		r.beat()
		return server.Client.Get(t.Context(), client.ObjectKeyFromObject(east), east)
	}).Should(Satisfy(apierrors.IsNotFound))
	r.Eventually(r.fleet.Members).Should(BeEmpty())
}

func TestCopiesAreCachedAndIndexed(t *testing.T) {
	r := newRig(t)
	index := func(field string) {
		r.Expect(r.fleet.IndexField(t.Context(), &trainerv1.TrainJob{}, field, func(job client.Object) []string { return []string{job.GetNamespace()} })).To(Succeed())
	}
	r.Expect(r.fleet.Get(t.Context(), "east")).Error().To(MatchError(multicluster.ErrClusterNotFound))
	index("early")
	r.connect()
	index("late")
	key := client.ObjectKeyFromObject(r.createCopy())
	r.Eventually(r.fleet.Member("east").Connection.Copy).WithArguments(t.Context(), key).Should(HaveValue(HaveField("Spec.Trainer", BeNil())))

	east, err := r.fleet.Get(t.Context(), "east")
	r.Expect(err).NotTo(HaveOccurred())
	for _, field := range []string{"early", "late"} {
		var copies trainerv1.TrainJobList
		r.Expect(east.GetCache().List(t.Context(), &copies, client.MatchingFields{field: r.ns})).To(Succeed())
		r.Expect(copies.Items).To(HaveLen(1), field)
	}
}

func TestRoomReachesStatusAndMetrics(t *testing.T) {
	r := newRig(t)
	gpus := func(n string) corev1.ResourceList {
		return corev1.ResourceList{"nvidia.com/gpu": resource.MustParse(n), "not a name": resource.MustParse(n)}
	}
	r.report.NodeShapes = []yardv1.NodeShape{{Allocatable: gpus("8"), Free: []yardv1.FreeNodes{{Nodes: 2, Resources: gpus("3")}}}}
	r.Expect(r.connect().Status).To(And(HaveField("GPUs", int64(16)), HaveField("FreeGPUs", int64(6)), HaveField("Capacity", HaveLen(1))))

	registry, values := prometheus.NewPedanticRegistry(), map[string]float64{}
	registry.MustRegister(r.fleet)
	families, err := registry.Gather()
	r.Expect(err).NotTo(HaveOccurred())
	for _, family := range families {
		values[family.GetName()] = family.Metric[0].Gauge.GetValue()
	}
	r.Expect(values).To(Equal(map[string]float64{"trainyard_cluster_archive_failing": 0, "trainyard_cluster_ready": 1, "trainyard_cluster_capacity": 16, "trainyard_cluster_free": 6}))
}

func TestEveryBrokenWatchShowsInReady(t *testing.T) {
	r := newRig(t)
	r.connect()
	for _, c := range []struct {
		resource  string
		onlyWatch bool
		says      string
	}{{"/trainjobs", false, ""}, {"/trainjobs", true, "watch of TrainJobs"}, {"/workerreports", true, "watch of WorkerReports"}} {
		r.denied.Store(new(func(request *http.Request) bool {
			return strings.HasSuffix(request.URL.Path, c.resource) && (!c.onlyWatch || request.URL.Query().Has("watch"))
		}))
		r.proxy.CloseClientConnections()
		r.await("east", api.ConditionReady, api.ReasonForbidden, c.says, r.beating, r.ticking)
		r.denied.Store(nil)
		r.await("east", api.ConditionReady, api.ReasonConnected, "", r.beating, r.ticking)
	}
}

func TestWhatAReportLacksOrAdmitsShowsInReady(t *testing.T) {
	r := newRig(t)
	r.connect()
	r.report.Omitted = []string{"some node labels"}
	r.await("east", api.ConditionReady, api.ReasonConnected, "leaves out some node labels", r.beating)
	r.report.Stalled = "no reconcile has ended"
	r.await("east", api.ConditionReady, api.ReasonControllerStalled, "no reconcile has ended", r.beating)
}
