package dispatch

import (
	"context"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	testingclock "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/hub/internal/queue"
	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/status"
	"github.com/trainyard-dev/trainyard/test/apiserver"
)

var server *apiserver.Server

func TestMain(m *testing.M) { apiserver.Main(m, &server, "hub") }

// rig is a controller whose hub and two workers are three namespaces of one API server. Each
// worker has room for one pod.
type rig struct {
	*WithT
	t     *testing.T
	ns    string
	c     *Controller
	clock *testingclock.FakePassiveClock
	// workers are the test's own clients, which no fault touches.
	workers map[string]client.WithWatch
	members []*clusters.Member
	woken   chan client.ObjectKey
}

func newRig(t *testing.T, faults *apiserver.Faults) *rig {
	r := &rig{
		WithT: apiserver.Expectations(t), t: t, ns: server.Namespace(t, "").Name, clock: testingclock.NewFakePassiveClock(time.Now()),
		workers: map[string]client.WithWatch{}, woken: make(chan client.ObjectKey, 1000),
	}
	for _, name := range []string{"east", "west"} {
		r.workers[name] = within(server.Namespace(t, r.ns+"-"+name).Name, r.ns)
		onePod := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}
		r.members = append(r.members, &clusters.Member{
			Object: &yardv1.WorkerCluster{
				ObjectMeta: metav1.ObjectMeta{Name: name, Finalizers: []string{api.FinalizerCopies}}, Status: yardv1.WorkerClusterStatus{Identity: types.UID(name)},
			},
			Identity: types.UID(name), Health: clusters.Finding{Reason: api.ReasonConnected}, LastHeard: r.clock.Now(),
			Connection: &clusters.Connection{Client: faults.Wrap(r.workers[name])},
			Report: &yardv1.WorkerReportStatus{Room: yardv1.Room{
				Namespaces: []string{r.ns}, NodeShapes: []yardv1.NodeShape{{Allocatable: onePod, Free: []yardv1.FreeNodes{{Nodes: 1, Resources: onePod}}}},
			}},
		})
	}
	r.start(faults.Wrap(server.Client), queueing.Kueue{})
	return r
}

// start replaces the controller with one that remembers nothing.
func (r *rig) start(hub client.Client, kueue queueing.Kueue) {
	renderer, err := render.New(r.t.Context(), hub.Scheme(), nil)
	r.Expect(err).NotTo(HaveOccurred())
	r.c = &Controller{
		Client: hub, Live: hub, propagatedCache: hub, Renderer: renderer, Fleet: &clusters.Fleet{Hub: "hub"}, Kueue: kueue,
		clock: r.clock, fleet: r, status: &status.Writer{Client: hub, Events: status.Events{&record.FakeRecorder{}}},
		// The warm-up would wait for the jobs of other tests.
		queue: queue.New(client.NewNamespacedClient(hub, metav1.NamespaceSystem), kueue, placement.Policy{}, func(job client.ObjectKey) { r.woken <- job }),
	}
	r.c.queue.Open(r.t.Context(), r.Members)
	for _, m := range r.members {
		r.c.queue.SetWorker(nil, m)
	}
}

// within returns a client to which the namespace actual looks like the namespace shown.
func within(actual, shown string) client.WithWatch {
	writer := apiserver.AroundWrites(server.Client, func(_ string, object client.Object, write func() error) error {
		if object.GetNamespace() != "" {
			object.SetNamespace(actual)
			defer object.SetNamespace(shown)
		}
		return write()
	})
	return interceptor.NewClient(writer, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
			err := c.Get(ctx, client.ObjectKey{Namespace: actual, Name: key.Name}, object)
			if err == nil {
				object.SetNamespace(shown)
			}
			return err
		},
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, options ...client.ListOption) error {
			return c.List(ctx, list, append(options, client.InNamespace(actual))...)
		},
	})
}

func (r *rig) Loaded(context.Context) error    { return nil }
func (r *rig) Members() []*clusters.Member     { return r.members }
func (r *rig) LastRenewal(types.UID) time.Time { return r.clock.Now() }

func (r *rig) CopyOn(_ context.Context, m *clusters.Member, key client.ObjectKey) *trainerv1.TrainJob {
	return r.get(r.workers[m.Name()], key.Name)
}

func (r *rig) key(name string) client.ObjectKey { return client.ObjectKey{Namespace: r.ns, Name: name} }

// get returns a job or a copy, or nil.
func (r *rig) get(from client.Client, name string) *trainerv1.TrainJob {
	job := &trainerv1.TrainJob{}
	if err := from.Get(r.t.Context(), r.key(name), job); err != nil {
		r.Expect(client.IgnoreNotFound(err)).To(Succeed())
		return nil
	}
	return job
}

func (r *rig) submit(name string, changes ...func(*trainerv1.TrainJob)) *trainerv1.TrainJob {
	job := server.Job(r.t, r.ns, name)
	for _, change := range changes {
		change(job)
	}
	r.Expect(server.Client.Create(r.t.Context(), job)).To(Succeed())
	return job
}

// reconcile returns the job's state after a reconcile that must succeed.
func (r *rig) reconcile(name string) lifecycle.State {
	r.t.Helper()
	r.Expect(r.c.Reconcile(r.t.Context(), requestFor(r.key(name)))).Error().NotTo(HaveOccurred())
	if job := r.get(server.Client, name); job != nil {
		return lifecycle.Current(job)
	}
	return lifecycle.State{}
}

// change changes what the hub knows of a worker.
func (r *rig) change(cluster string, change func(*clusters.Member)) {
	i := slices.IndexFunc(r.members, func(m *clusters.Member) bool { return m.Name() == cluster })
	m, report := *r.members[i], *r.members[i].Report
	m.Object, m.Report = m.Object.DeepCopy(), &report
	change(&m)
	r.members[i] = &m
	r.c.queue.SetWorker(nil, &m)
}

// report writes a copy's status, as its worker would.
func (r *rig) report(cluster, name string, state lifecycle.State, execution trainerv1.Execution) {
	jobCopy := r.get(r.workers[cluster], name)
	lifecycle.Enter(jobCopy, state, r.clock.Now())
	jobCopy.Status.Execution = &execution
	r.Expect(r.workers[cluster].Status().Update(r.t.Context(), jobCopy)).To(Succeed())
}

// collectGarbage ends a deletion in the foreground, as the controller manager would.
func (r *rig) collectGarbage(in client.Client, object *trainerv1.TrainJob) {
	object.Finalizers = nil
	r.Expect(in.Update(r.t.Context(), object)).To(Succeed())
}

func (r *rig) wait(d time.Duration) { r.clock.SetTime(r.clock.Now().Add(d)) }

func usesSecret(job *trainerv1.TrainJob) {
	job.Spec.Trainer.Env = []corev1.EnvVar{{Name: "TOKEN", ValueFrom: &corev1.EnvVarSource{
		SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "token"}, Key: "key"},
	}}}
}

func (r *rig) createSecret(secretType corev1.SecretType, value string) *corev1.Secret {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: r.ns, Name: "token", Labels: map[string]string{api.LabelPropagate: "true"}},
		Type:       secretType, StringData: map[string]string{"key": value},
	}
	r.Expect(server.Client.Create(r.t.Context(), secret)).To(Succeed())
	return secret
}

func (r *rig) secretOn(cluster string) string {
	var secret corev1.Secret
	r.Expect(client.IgnoreNotFound(r.workers[cluster].Get(r.t.Context(), r.key("token"), &secret))).To(Succeed())
	return string(secret.Data["key"])
}
