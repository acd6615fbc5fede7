package dispatch

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	jobsync "github.com/trainyard-dev/trainyard/sync"
	"github.com/trainyard-dev/trainyard/test/apiserver"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

var complete = lifecycle.State{Type: api.ConditionComplete, Reason: "Done"}

func cordon(m *clusters.Member) { m.Object.Spec.Unschedulable = true }

// The job is sent to east, drained from there before it starts, run on west, and collected. A
// controller whose write fails is replaced, as if it had died of that.
func TestAJobRunsOnceWhicheverWriteFails(t *testing.T) {
	server.InstallCRDs(t, tools.JobSet, "jobsets")
	faults := &apiserver.Faults{}
	faults.EachWrite(t, func(t *testing.T) {
		r := newRig(t, faults)
		r.createSecret(corev1.SecretTypeOpaque, "x")
		r.submit("job", usesSecret, func(job *trainerv1.TrainJob) { job.Spec.TTLSecondsAfterFinished = new(int32(0)) })
		var ran []string
		var last *trainerv1.TrainJob
		for range 20 {
			if _, err := r.c.Reconcile(t.Context(), requestFor(r.key("job"))); err != nil {
				r.Expect(err).To(MatchError(apiserver.ErrInjected))
				r.start(r.c.Client, queueing.Kueue{})
			}
			job, left := r.get(server.Client, "job"), 0
			if job != nil {
				if last, left = job, 1; job.DeletionTimestamp != nil {
					r.collectGarbage(server.Client, job)
				}
			}
			for cluster, worker := range r.workers {
				jobCopy := r.get(worker, "job")
				if jobCopy == nil {
					continue
				}
				switch left++; {
				case jobCopy.DeletionTimestamp != nil:
					r.collectGarbage(worker, jobCopy)
				case jobsync.MarksOf(jobCopy).HeldForMove():
					r.report(cluster, "job", lifecycle.State{}, trainerv1.Execution{StoppedFor: jobsync.MarksOf(jobCopy).Hold})
				case jobsync.MarksOf(jobCopy).Hold != "" || lifecycle.Finished(jobCopy):
				case cluster == "east":
					r.change(cluster, func(m *clusters.Member) { m.Object.Spec.Drain = true })
				default:
					r.Expect(last.Status.Placement.CopyUID).To(Equal(jobCopy.UID), "a copy was released before it was recorded")
					r.Expect(r.secretOn(cluster)).To(Equal("x"))
					ran = append(ran, cluster)
					r.report(cluster, "job", complete, trainerv1.Execution{Scheduled: true})
				}
			}
			if left == 0 {
				r.Expect(ran).To(ConsistOf("west"))
				r.Expect(lifecycle.Current(last).Type).To(Equal(api.ConditionComplete))
				r.Expect(last.Status.Placement.Departures).To(ConsistOf(HaveField("Reason", api.MoveDrain)))
				return
			}
		}
		t.Fatalf("the job is stuck: %+v", last.Status)
	})
}

func TestADispatchTakesOneReconcileAndNoSpareWrite(t *testing.T) {
	faults := &apiserver.Faults{}
	r := newRig(t, faults)
	r.submit("job")
	r.reconcile("job")
	r.Expect(r.get(r.workers["east"], "job").Annotations).NotTo(HaveKey(api.AnnotationHold))
	r.reconcile("job")
	r.Expect(strings.Join(faults.Writes(), ", ")).To(Equal(
		"create *v1.ConfigMap, create *v1alpha1.TrainingRuntime, create *v1alpha1.TrainJob, status *v1alpha1.TrainJob, patch *v1alpha1.TrainJob"))
}

func TestTheDeadlineYieldsToAResultThatOnlyTheJobSetHas(t *testing.T) {
	server.InstallCRDs(t, tools.JobSet, "jobsets")
	r := newRig(t, &apiserver.Faults{})
	for _, name := range []string{"done", "late"} {
		r.submit(name, func(job *trainerv1.TrainJob) { job.Spec.ActiveDeadlineSeconds = 60 })
		r.Expect(r.c.Reconcile(t.Context(), requestFor(r.key(name)))).To(HaveField("RequeueAfter", BeNumerically("~", time.Minute, time.Second)))
	}
	set := &jobset.JobSet{ObjectMeta: metav1.ObjectMeta{
		Namespace: r.ns, Name: "done", Annotations: map[string]string{api.AnnotationMadeFor: string(r.get(r.workers["east"], "done").UID)},
	}}
	r.Expect(r.workers["east"].Create(t.Context(), set)).To(Succeed())
	set.Status.Conditions = []metav1.Condition{{Type: string(jobset.JobSetCompleted), Status: metav1.ConditionTrue, Reason: "Done", LastTransitionTime: metav1.Now()}}
	r.Expect(r.workers["east"].Status().Update(t.Context(), set)).To(Succeed())

	r.wait(time.Minute)
	r.Expect(r.reconcile("done").Type).To(Equal(api.ConditionComplete))
	r.Expect(r.reconcile("late").Reason).To(Equal(api.ReasonDeadlineExceeded))
	r.Expect(r.get(r.workers["east"], "done").DeletionTimestamp).To(BeNil())
	r.Expect(r.get(r.workers["west"], "late").DeletionTimestamp).NotTo(BeNil())
}

func TestAStuckMoveGivesItsRoomBack(t *testing.T) {
	r := newRig(t, &apiserver.Faults{})
	r.submit("stuck")
	r.reconcile("stuck")
	r.report("east", "stuck", lifecycle.Pending(api.ReasonNameInUse, "taken"), trainerv1.Execution{})
	r.Expect(r.reconcile("stuck").Message).To(HavePrefix("leaving east"))
	r.submit("next", func(job *trainerv1.TrainJob) {
		job.Annotations = map[string]string{api.AnnotationClusterSelector: api.LabelClusterName + "=west"}
	})
	r.Expect(r.reconcile("next").Message).To(ContainSubstring("west: not enough free room"))
	r.Expect(r.get(server.Client, "next").Status.Refusals).To(HaveExactElements(HaveField("Cluster", "west"), HaveField("Cluster", "east")))

	r.change("east", func(m *clusters.Member) { m.Connection, m.Health.Reason = nil, api.ReasonUnreachable })
	r.reconcile("stuck")
	r.Expect(r.reconcile("next").Message).To(HavePrefix("on west"))
	r.Expect(r.get(server.Client, "next").Status.Refusals).To(BeEmpty())
}

func TestAPriorityClassCountsOnceItExists(t *testing.T) {
	server.InstallCRDs(t, tools.Kueue, "workloads", "workloadpriorityclasses")
	r := newRig(t, &apiserver.Faults{})
	server.Run(t, func(ctx context.Context, mgr manager.Manager) error {
		watched, err := queueing.Watch(mgr)
		r.start(server.Client, watched)
		watched.WakeJobs(server.Client, func(client.ObjectKey) {})
		return errors.Join(err, r.c.queue.WatchPriorities(ctx, mgr.GetCache()))
	})
	r.change("east", cordon)
	r.change("west", cordon)
	r.submit("a-older")
	r.submit("urgent", func(job *trainerv1.TrainJob) {
		job.Labels = map[string]string{kueueconstants.WorkloadPriorityClassLabel: r.ns}
	})
	r.reconcile("a-older")
	r.reconcile("urgent")

	r.Expect(server.Client.Create(t.Context(), &kueue.WorkloadPriorityClass{ObjectMeta: metav1.ObjectMeta{Name: r.ns}, Value: 10})).To(Succeed())
	r.Eventually(func() error {
		classes, err := r.c.Kueue.Reader(t.Context())
		return errors.Join(err, classes.Get(t.Context(), client.ObjectKey{Name: r.ns}, &kueue.WorkloadPriorityClass{}))
	}).Should(Succeed())
	r.Eventually(r.woken).Should(Receive(Equal(r.key("urgent"))))
	r.reconcile("urgent")
	r.change("west", func(m *clusters.Member) { m.Object.Spec.Unschedulable = false })
	r.Expect(r.reconcile("a-older").Reason).To(Equal(api.ReasonWaitingForCluster))
	r.Expect(r.reconcile("urgent").Reason).To(Equal(api.ReasonStarting))
}

func TestANewNamespaceIsNotSaidToLackItsLabel(t *testing.T) {
	r := newRig(t, &apiserver.Faults{})
	m, name := r.members[0], r.ns+"-new"
	m.Report.NewNamespaceLabels = map[string]string{api.LabelHubAccess: "true"}
	r.Expect(ensureNamespace(t.Context(), m, name)).To(MatchError("namespace " + name + " was just created there, and the worker has yet to open it to the hub"))
	r.Expect(ensureNamespace(t.Context(), m, name)).To(MatchError(ContainSubstring("is not open to the hub; if this lasts")))
	m.Report.Namespaces = []string{name}
	r.Expect(ensureNamespace(t.Context(), m, name)).To(Succeed())
}

func TestARestoredJobKeepsItsRun(t *testing.T) {
	r := newRig(t, &apiserver.Faults{})
	job := r.submit("job")
	r.reconcile("job")
	r.report("east", "job", lifecycle.Running(api.ReasonPodsReady, ""), trainerv1.Execution{Scheduled: true})
	run := r.get(r.workers["east"], "job").UID
	createAgain := func() {
		r.Expect(server.Client.Delete(t.Context(), job)).To(Succeed())
		job.UID, job.ResourceVersion, job.Labels = "", "", map[string]string{api.LabelRestoreName: "monday"}
		r.Expect(server.Client.Create(t.Context(), job)).To(Succeed())
	}

	createAgain()
	r.Expect(r.reconcile("job").Reason).To(Equal(api.ReasonPodsReady))
	r.Expect(r.get(r.workers["east"], "job")).To(And(HaveField("UID", run), HaveField("DeletionTimestamp", BeNil())))
	r.Expect(r.get(r.workers["west"], "job")).To(BeNil())

	// A user who deletes the restored job and applies its YAML wants another run.
	createAgain()
	r.wait(time.Hour)
	r.Expect(r.reconcile("job").Message).To(HavePrefix("on west"))
	r.Expect(r.get(r.workers["east"], "job").DeletionTimestamp).NotTo(BeNil())
}

func TestASecretFollowsItsSourceAndTheRuntimeIsWrittenAgain(t *testing.T) {
	r := newRig(t, &apiserver.Faults{})
	r.change("west", cordon)
	secret := r.createSecret(corev1.SecretTypeOpaque, "one")
	r.submit("job", usesSecret)
	r.reconcile("job")
	for i, value := range []string{"two", "three"} {
		r.Expect(server.Client.Delete(t.Context(), secret)).To(Succeed())
		secret = r.createSecret([]corev1.SecretType{corev1.SecretTypeOpaque, "example.com/other"}[i], value)
		r.reconcile("job")
		r.Expect(r.secretOn("east")).To(Equal(value))
	}

	east, runtime := r.workers["east"], &trainerv1.TrainingRuntime{}
	name := r.key(r.get(east, "job").Spec.RuntimeRef.Name)
	r.Expect(errors.Join(east.Get(t.Context(), name, runtime), east.Delete(t.Context(), runtime), east.Delete(t.Context(), secret))).To(Succeed())
	r.report("east", "job", lifecycle.Pending(api.ReasonMissingDependency, "missing"), trainerv1.Execution{})
	r.reconcile("job")
	r.Expect(east.Get(t.Context(), name, runtime)).To(Succeed())
	r.Expect(r.secretOn("east")).To(Equal("three"))
}

func TestABusyWorkerIsNotCalled(t *testing.T) {
	r := newRig(t, &apiserver.Faults{})
	r.change("west", cordon)
	east := r.members[0].Connection
	for range clusters.MaxCallers {
		r.Expect(east.Enter(r.key("other"), nil)).To(Succeed())
	}
	r.submit("job")
	r.Expect(r.reconcile("job")).To(BeZero())
	r.Expect(r.get(r.workers["east"], "job")).To(BeNil())
	east.Leave()
	r.Expect(r.reconcile("job").Reason).To(Equal(api.ReasonStarting))
}

func TestOnlyTheLeaderCountsJobs(t *testing.T) {
	r := newRig(t, &apiserver.Faults{})
	r.submit("job")
	r.reconcile("job")
	elected, registry := make(chan struct{}), prometheus.NewPedanticRegistry()
	registry.MustRegister(JobMetrics{Client: client.NewNamespacedClient(server.Client, r.ns), Elected: elected})
	r.Expect(registry.Gather()).To(BeEmpty())
	close(elected)
	families, err := registry.Gather()
	r.Expect(err).NotTo(HaveOccurred())
	r.Expect(families).To(HaveExactElements(HaveField("GetName()", "trainyard_jobs"), HaveField("GetName()", "trainyard_oldest_pending_seconds")))
	r.Expect(families[0].Metric).To(ConsistOf(And(HaveField("Gauge.GetValue()", 1.0), HaveField("Label", HaveExactElements(
		HaveField("GetValue()", "east"), HaveField("GetValue()", api.ReasonStarting), HaveField("GetValue()", api.ConditionPending))))))
}

func TestTheLabelsOfACopyDoNotFreeAHubsJob(t *testing.T) {
	r := newRig(t, &apiserver.Faults{})
	for i, label := range lifecycle.CopyLabels {
		job := r.submit(fmt.Sprint("job-", i), func(job *trainerv1.TrainJob) {
			job.Labels, job.Spec.ActiveDeadlineSeconds = map[string]string{label: "x"}, 60
		})
		r.Expect(r.reconcile(job.Name).Reason).To(Equal(api.ReasonStarting))
		r.wait(2 * time.Minute)
		r.Expect(r.reconcile(job.Name).Reason).To(Equal(api.ReasonDeadlineExceeded))
	}
}
