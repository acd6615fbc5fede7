package lifecycle

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

var _ = It("keeps deadlines and TTLs", func(ctx SpecContext) {
	sideBySide(ctx, map[string]scenario{
		"the TTL fires on time, in the foreground":     ttlFires,
		"the TTL is mutable after finishing":           ttlChanges,
		"a TTL raised during the deletion wins":        raisedJustInTime,
		"jobs that get no TTL, or no default":          exemptJobs,
		"the deadline runs over the active window":     activeWindow,
		"a failed cleanup is retried":                  cleanupRetries,
		"cleanup spares a JobSet of someone else's":    foreignJobSet,
		"the largest values do not overflow":           largestValues,
		"runPolicy gives defaults, field by field":     defaultsByField,
		"a runtime's edit or deletion reaches no job":  frozenRuntime,
		"snapshots are repaired or refused on reading": foundSnapshots,
	})
})

// quick makes a job's pods succeed at once.
var quick = kit.RunFor(0.1)

func noTTL(job *trainerv1.TrainJob) { job.Spec.TTLSecondsAfterFinished = nil }

func ttlFires(ctx context.Context, s *site) {
	history := kit.Record[*trainerv1.TrainJob](&trainerv1.TrainJobList{}, s.Name, s.Home)
	for _, job := range []*trainerv1.TrainJob{s.Submit(ctx, "at-once", quick, kit.TTL(0)), s.Submit(ctx, "later", quick, kit.TTL(4))} {
		s.collected(ctx, job)
		var deletions []kit.Change[*trainerv1.TrainJob]
		Eventually(history.Changes).Should(ContainElement(And(
			HaveField("Object.UID", job.UID), HaveField("Object.Finalizers", ConsistOf(metav1.FinalizerDeleteDependents))), &deletions))
		deleted := deletions[0].Object
		Expect(lifecycle.Current(deleted).Type).To(Equal(api.ConditionComplete))
		Expect(deleted.DeletionTimestamp.Sub(deleted.Status.CompletionTime.Time).Seconds()).To(BeNumerically(">=", *job.Spec.TTLSecondsAfterFinished))
	}
}

func ttlChanges(ctx context.Context, s *site) {
	raised, removed := s.Submit(ctx, "raised", quick, kit.TTL(hour)), s.Submit(ctx, "removed", quick)
	raised, removed = s.complete(ctx, raised), s.complete(ctx, removed)
	const margin = 8 * time.Second
	soon := time.Now().Add(margin)
	for job, change := range map[*trainerv1.TrainJob]kit.Option{raised: kit.TTL(hour), removed: noTTL} {
		kit.Edit(ctx, s.Home, job, kit.TTL(int32(soon.Sub(job.Status.CompletionTime.Time).Seconds())))
		kit.Edit(ctx, s.Home, job, change)
	}
	s.stays(ctx, margin+time.Second, raised, removed)
	Expect(kit.Pods(ctx, worker, raised)).To(HaveLen(1))

	kit.Edit(ctx, s.Home, raised, kit.TTL(1))
	kit.Edit(ctx, s.Home, removed, kit.TTL(0))
	s.collected(ctx, raised)
	s.collected(ctx, removed)
}

func raisedJustInTime(ctx context.Context, s *site) {
	job := s.complete(ctx, s.Submit(ctx, "job", quick))
	var raised atomic.Bool
	s.intercept(ctx, s.Home, admissionregistrationv1.Delete, "trainjobs", func(admission.Request) admission.Response {
		defer GinkgoRecover()
		if !raised.Load() {
			kit.Edit(ctx, s.Home, job, kit.TTL(hour))
			raised.Store(true)
		}
		return admission.Allowed("")
	})
	kit.Edit(ctx, s.Home, job, kit.TTL(0))
	Eventually(raised.Load).Should(BeTrue())
	s.stays(ctx, 3*time.Second, job)
}

func completedAt(at time.Time) func(*trainerv1.TrainJob) {
	return func(job *trainerv1.TrainJob) {
		job.Status.Conditions = []metav1.Condition{{
			Type: api.ConditionComplete, Status: metav1.ConditionTrue, Reason: "AllJobsCompleted", LastTransitionTime: metav1.NewTime(at),
		}}
	}
}

func exemptJobs(ctx context.Context, s *site) {
	atOnce := s.runtime(ctx, "at-once", runPolicy(new(int32(0)), nil))
	// The owner's kind is not served here, so the garbage collector leaves the job alone.
	trial := s.Submit(ctx, "trial", quick, kit.TTL(0), func(job *trainerv1.TrainJob) {
		job.OwnerReferences = []metav1.OwnerReference{{
			APIVersion: trainerv1.GroupVersion.String(), Kind: "OptimizationJob", Name: "search", UID: "1", Controller: new(true),
		}}
	})
	tracked := s.Submit(ctx, "tracked", quick, atOnce, kit.Labelled("kustomize.toolkit.fluxcd.io/name", "apps"))
	multiKueue := s.Submit(ctx, "multikueue", atOnce, func(job *trainerv1.TrainJob) { job.Spec.ManagedBy = new(kueue.MultiKueueControllerName) })
	multiKueue = s.setStatus(ctx, multiKueue, completedAt(time.Now().Add(-time.Hour)))

	s.stays(ctx, 3*time.Second, s.complete(ctx, trial), s.complete(ctx, tracked), multiKueue)
	for _, job := range []*trainerv1.TrainJob{tracked, multiKueue} {
		kit.Edit(ctx, s.Home, job, kit.TTL(1))
		s.collected(ctx, job)
	}
}

func (s *site) overdue(ctx context.Context, job *trainerv1.TrainJob, fragments ...string) *trainerv1.TrainJob {
	GinkgoHelper()
	return kit.Await(ctx, s.Home, job, api.ConditionFailed, api.ReasonDeadlineExceeded, fragments...)
}

// backdate moves a job's start two hours into the past, in place of waiting.
func backdate(job *trainerv1.TrainJob) {
	job.Status.StartTime = lifecycle.Stamp(time.Now().Add(-2 * time.Hour))
}

func activeWindow(ctx context.Context, s *site) {
	short, long := s.Submit(ctx, "short", kit.Deadline(3), kit.Suspend(true)), s.Submit(ctx, "long", kit.Deadline(hour))
	first := s.running(ctx, long).Status.StartTime
	Expect(first).NotTo(BeNil())
	kit.Edit(ctx, s.Home, long, kit.Suspend(true))
	for _, job := range []*trainerv1.TrainJob{short, long} {
		Expect(kit.Await(ctx, s.Home, job, api.ConditionSuspended, api.ReasonSuspended).Status.StartTime).To(BeNil())
	}
	s.stays(ctx, 4*time.Second, short)

	resumed := time.Now().Truncate(time.Second)
	kit.Edit(ctx, s.Home, short, kit.Suspend(false))
	kit.Edit(ctx, s.Home, long, kit.Suspend(false))
	Expect(s.running(ctx, long).Status.StartTime.Time).To(BeTemporally(">=", resumed))
	short = s.overdue(ctx, short, "3s, set by the job")
	Expect(short.Status.StartTime.Time).To(BeTemporally(">=", resumed))
	Expect(short.Status.CompletionTime.Time).To(BeTemporally(">=", short.Status.StartTime.Add(3*time.Second)))
	s.stopped(ctx, short)
}

func cleanupRetries(ctx context.Context, s *site) {
	var tries atomic.Int32
	var relented atomic.Bool
	target := "jobsets"
	if s.isHub() {
		target = "trainjobs"
	}
	s.intercept(ctx, worker, admissionregistrationv1.Delete, target, func(admission.Request) admission.Response {
		tries.Add(1)
		return admission.ValidationResponse(relented.Load(), "not now")
	})
	job := s.running(ctx, s.Submit(ctx, "job", kit.Deadline(hour)))
	s.setStatus(ctx, job, backdate)
	job = s.overdue(ctx, job)
	Expect(job.Status.JobsStatus).To(ConsistOf(HaveField("Active", HaveValue(BeZero()))))
	Eventually(tries.Load).Should(BeNumerically(">=", 3))
	s.stays(ctx, 2*time.Second, job)
	Expect(kit.Pods(ctx, worker, job)).To(HaveLen(1))

	relented.Store(true)
	s.stopped(ctx, job)
	s.stays(ctx, time.Second, job)
}

func foreignJobSet(ctx context.Context, s *site) {
	foreign := &jobset.JobSet{ObjectMeta: s.meta("job"), Spec: s.NewRuntime(ctx, "").Spec.Template.Spec}
	foreign.Spec.Suspend = new(true)
	kit.Create(ctx, worker, foreign)
	job := s.Submit(ctx, "job", kit.Deadline(hour))
	s.pending(ctx, job, api.ReasonNameInUse, "JobSet job")
	s.setStatus(ctx, job, backdate)
	s.overdue(ctx, job)
	kit.Edit(ctx, s.Home, job, kit.TTL(0))
	kit.AwaitGone[trainerv1.TrainJob](ctx, s.Home, job)
	kit.AwaitGone[trainerv1.TrainJob](ctx, worker, job)
	Expect(kit.Get[jobset.JobSet](ctx, worker, foreign)).To(And(HaveField("DeletionTimestamp", BeNil()), HaveField("Generation", foreign.Generation)))
}

func largestValues(ctx context.Context, s *site) {
	own := s.Submit(ctx, "own", quick, kit.TTL(math.MaxInt32), kit.Deadline(math.MaxInt64))
	inherited := s.Submit(ctx, "inherited", quick, s.runtime(ctx, "endless", runPolicy(new(int32(math.MaxInt32)), new(int64(math.MaxInt64)))))
	s.stays(ctx, 2*time.Second, s.complete(ctx, own), s.complete(ctx, inherited))
}

func defaultsByField(ctx context.Context, s *site) {
	brief := &trainerv1.ClusterTrainingRuntime{ObjectMeta: metav1.ObjectMeta{Name: s.Name}, Spec: s.NewRuntime(ctx, "").Spec}
	runPolicy(new(int32(0)), new(int64(2)))(&brief.Spec)
	kit.Create(ctx, s.Home, brief)
	for name, runtime := range map[string]kit.Option{
		"namespaced": s.runtime(ctx, "brief", runPolicy(new(int32(0)), new(int64(2)))),
		"cluster":    kit.Runtime(trainerv1.ClusterTrainingRuntimeKind, brief.Name),
	} {
		ownTTL, ownDeadline := s.Submit(ctx, name+"-ttl", runtime, kit.TTL(hour)), s.Submit(ctx, name+"-deadline", runtime, kit.Deadline(hour))
		ownTTL = s.overdue(ctx, ownTTL, "2s, set by the runtime's runPolicy")
		Expect(ownTTL.Spec.ActiveDeadlineSeconds).To(BeZero())
		Expect(s.running(ctx, ownDeadline).Spec.TTLSecondsAfterFinished).To(BeNil())
		s.stays(ctx, time.Second, ownTTL, ownDeadline)
		kit.Finish(ctx, worker, ownDeadline)
		s.collected(ctx, ownDeadline)
	}
}

func frozenRuntime(ctx context.Context, s *site) {
	job := s.Submit(ctx, "job", kit.Suspend(true), s.runtime(ctx, "changing", runPolicy(new(int32(1)), nil)))
	kit.Await(ctx, s.Home, job, api.ConditionSuspended, "")
	Expect(kit.Get[corev1.ConfigMap](ctx, s.Home, &corev1.ConfigMap{ObjectMeta: s.meta("job-runtime-snapshot")}).Immutable).To(HaveValue(BeTrue()))
	runtime := &trainerv1.TrainingRuntime{ObjectMeta: s.meta("changing")}
	kit.Edit(ctx, s.Home, runtime, func(runtime *trainerv1.TrainingRuntime) {
		runPolicy(nil, new(int64(1)))(&runtime.Spec)
		nodeJob(&runtime.Spec).Template.Spec.Containers[0].Image = "edited"
	})
	kit.Edit(ctx, s.Home, job, kit.Suspend(false))
	s.stays(ctx, 2*time.Second, s.running(ctx, job))
	Expect(runningPod(ctx, job).Spec.Containers[0].Image).To(HavePrefix("pytorch/"))

	Expect(s.Home.Client.Delete(ctx, runtime)).To(Succeed())
	kit.Finish(ctx, worker, job)
	s.collected(ctx, job)
}

func foundSnapshots(ctx context.Context, s *site) {
	// Each job waits for a runtime that never comes, and is then given a snapshot.
	given := func(name string, change func(*trainerv1.TrainingRuntime), owner *trainerv1.TrainJob) *trainerv1.TrainJob {
		job := s.pending(ctx, s.Submit(ctx, name, uses("gone")), api.ReasonMissingDependency, `"gone" does not exist`)
		runtime := s.NewRuntime(ctx, "gone")
		change(runtime)
		snapshot := trainersSnapshot(job, runtime)
		if owner != nil {
			snapshot.OwnerReferences = controlledBy(owner)
		}
		kit.Create(ctx, s.Home, snapshot)
		return job
	}
	asIs := func(*trainerv1.TrainingRuntime) {}
	untyped := given("untyped", asIs, nil)
	name := given("name", func(r *trainerv1.TrainingRuntime) { r.Name = "other" }, nil)
	kind := given("kind", func(r *trainerv1.TrainingRuntime) { r.Kind = trainerv1.ClusterTrainingRuntimeKind }, nil)
	owner := given("owner", asIs, untyped)

	s.running(ctx, untyped)
	s.pending(ctx, name, api.ReasonResourcesCreationFailed, "invalid runtime snapshot", `"other"`)
	s.pending(ctx, kind, api.ReasonResourcesCreationFailed, "invalid runtime snapshot", "holds ClusterTrainingRuntime")
	s.pending(ctx, owner, api.ReasonNameInUse, "belongs to something else")
	var sets jobset.JobSetList
	Expect(worker.Client.List(ctx, &sets, client.InNamespace(s.Name))).To(Succeed())
	Expect(sets.Items).To(ConsistOf(HaveField("Name", untyped.Name)))
}
