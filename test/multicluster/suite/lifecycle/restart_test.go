package lifecycle

import (
	"context"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	"sigs.k8s.io/yaml"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

// outage is a scenario that goes on while the controllers are down, and after they are back.
type outage func(ctx context.Context, s *site) (during, after func())

var _ = It("catches up after a restart, and adopts what Trainer left", func(ctx SpecContext) {
	var before, during, after []func()
	add := func(s *site, play outage) {
		// A scenario whose first part fails has no others.
		down, up := func() {}, func() {}
		before = append(before, s.step(func() {
			s.open(ctx)
			s.uncheck(ctx)
			down, up = play(ctx, s)
		}))
		during = append(during, s.step(func() { down() }))
		after = append(after, s.step(func() {
			up()
			s.close(ctx)
		}))
	}
	for name, play := range map[string]outage{"overdue clocks": overdueClocks, "jobs without a snapshot": withoutSnapshots} {
		for _, s := range newSites(name) {
			add(s, play)
		}
	}
	add(newSites("adoption")[1], adoption)

	kit.Together(before...)
	startHub, startWorker := kit.StopFor(f.Hub.Controller()), kit.StopFor(worker.Controller())
	kit.Together(during...)
	kit.Together(func() { startHub(ctx) }, func() { startWorker(ctx) })
	kit.Together(after...)
})

var _ = It("leaves Pending and Running off standalone jobs for the Kubeflow SDK", func(ctx SpecContext) {
	Expect(worker.Controller().Restart(ctx, "--sdk-status=true")).To(Succeed())
	DeferCleanup(func(ctx SpecContext) error { return worker.Controller().Restart(ctx) })
	sideBySide(ctx, map[string]scenario{"--sdk-status": func(ctx context.Context, s *site) {
		history := kit.Record[*trainerv1.TrainJob](&trainerv1.TrainJobList{}, s.Name, s.Home)
		job := s.Submit(ctx, "job")
		trainerIn(ctx, runningPod(ctx, job)).report(ctx, 5, 1)
		if s.isHub() {
			kit.Await(ctx, s.Home, job, api.ConditionRunning, api.ReasonTraining)
		} else {
			Eventually(history.Changes).Should(ContainElement(HaveField("Object", atStep(1))))
			Expect(history.Changes()).To(HaveEach(HaveField("Object.Status.Conditions", BeEmpty())))
		}
		kit.Finish(ctx, worker, job)
		s.complete(ctx, job)
	}})
})

func overdueClocks(ctx context.Context, s *site) (during, after func()) {
	late, expired, kept := s.Submit(ctx, "late", kit.Deadline(hour)), s.Submit(ctx, "expired", quick, kit.TTL(hour)), s.Submit(ctx, "kept", quick, kit.TTL(hour))
	done := s.Submit(ctx, "done", kit.Deadline(hour))
	late, expired, kept, done = s.running(ctx, late), s.complete(ctx, expired), s.complete(ctx, kept), s.running(ctx, done)
	if s.isHub() {
		Expect(kit.Get[trainerv1.TrainJob](ctx, worker, late).Spec.ActiveDeadlineSeconds).To(BeZero())
		Expect(kit.Get[trainerv1.TrainJob](ctx, worker, kept).Spec.TTLSecondsAfterFinished).To(BeNil())
	}
	during = func() {
		s.setStatus(ctx, late, backdate)
		s.setStatus(ctx, expired, completedAt(time.Now().Add(-2*time.Hour)))
		s.setStatus(ctx, done, backdate)
		kit.Finish(ctx, worker, done)
		kit.Until(ctx, worker, &jobset.JobSet{ObjectMeta: s.meta(done.Name)}, func(g Gomega, set *jobset.JobSet) {
			g.Expect(set.Status.TerminalState).To(BeEquivalentTo(jobset.JobSetCompleted))
		})
	}
	return during, func() {
		s.stopped(ctx, s.overdue(ctx, late))
		s.collected(ctx, expired)
		// A result that was there before anyone saw the deadline pass wins.
		s.stays(ctx, time.Second, kept, s.complete(ctx, done))
	}
}

func withoutSnapshots(ctx context.Context, s *site) (during, after func()) {
	runtime := s.runtime(ctx, "strict", runPolicy(new(int32(0)), new(int64(hour))))
	var unfinished, finished, explicit *trainerv1.TrainJob
	during = func() {
		longAgo := completedAt(time.Now().Add(-time.Hour))
		unfinished = s.setStatus(ctx, s.Submit(ctx, "unfinished", runtime, kit.TTL(hour)), backdate)
		finished = s.setStatus(ctx, s.Submit(ctx, "finished", runtime), longAgo)
		explicit = s.setStatus(ctx, s.Submit(ctx, "explicit", runtime, kit.TTL(60)), longAgo)
	}
	return during, func() {
		s.overdue(ctx, unfinished, "runPolicy")
		s.collected(ctx, explicit)
		s.stays(ctx, 2*time.Second, finished)
		var snapshots []bool
		for _, job := range []*trainerv1.TrainJob{unfinished, finished} {
			snapshots = append(snapshots, kit.Exists[corev1.ConfigMap](ctx, s.Home, &corev1.ConfigMap{ObjectMeta: s.meta(job.Name + "-runtime-snapshot")}))
		}
		Expect(snapshots).To(Equal([]bool{true, false}))
		Expect(kit.Exists[jobset.JobSet](ctx, worker, finished)).To(BeFalse())
	}
}

func controlledBy(job *trainerv1.TrainJob) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(job, trainerv1.GroupVersion.WithKind(trainerv1.TrainJobKind))}
}

// trainersSnapshot is a snapshot as Trainer makes it: mutable, and without a label.
func trainersSnapshot(job *trainerv1.TrainJob, runtime *trainerv1.TrainingRuntime) *corev1.ConfigMap {
	GinkgoHelper()
	text, err := yaml.Marshal(runtime)
	Expect(err).NotTo(HaveOccurred())
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: job.Namespace, Name: job.Name + "-runtime-snapshot", OwnerReferences: controlledBy(job)},
		Data:       map[string]string{"runtime": string(text)},
	}
}

// legacy is a running job as Trainer leaves it, with lifecycle fields in its snapshot and JobSet.
type legacy struct {
	job      *trainerv1.TrainJob
	snapshot *corev1.ConfigMap
	set      *jobset.JobSet
	pod      *corev1.Pod
}

func (s *site) leftByTrainer(ctx context.Context, name string, deadline int64, conditions ...metav1.Condition) legacy {
	runtime := s.NewRuntime(ctx, "legacy")
	runtime.Spec.Template.Spec.TTLSecondsAfterFinished = new(int32(hour))
	node := nodeJob(&runtime.Spec)
	node.TTLSecondsAfterFinished, node.ActiveDeadlineSeconds, node.Template.Spec.ActiveDeadlineSeconds = new(int32(hour)), new(int64(hour)), new(int64(hour))
	node.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: fleet.EnvRunSeconds, Value: "3600"}}

	job := s.setStatus(ctx, s.Submit(ctx, name, uses(runtime.Name), kit.Deadline(deadline)), func(job *trainerv1.TrainJob) { job.Status.Conditions = conditions })
	set := &jobset.JobSet{ObjectMeta: s.meta(name), Spec: *runtime.Spec.Template.Spec.DeepCopy()}
	set.OwnerReferences = controlledBy(job)
	return legacy{job, kit.Create(ctx, worker, trainersSnapshot(job, runtime)), kit.Create(ctx, worker, set), runningPod(ctx, job)}
}

func adoption(ctx context.Context, s *site) (during, after func()) {
	resumed := metav1.Condition{
		Type: api.ConditionSuspended, Status: metav1.ConditionFalse, Reason: api.ReasonResumed, LastTransitionTime: *lifecycle.Stamp(time.Now().Add(-time.Hour)),
	}
	var fresh, old, late legacy
	during = func() {
		fresh, old, late = s.leftByTrainer(ctx, "fresh", hour), s.leftByTrainer(ctx, "old", 2*hour, resumed), s.leftByTrainer(ctx, "late", hour/2, resumed)
	}
	return during, func() {
		for left, started := range map[legacy]metav1.Time{fresh: fresh.job.CreationTimestamp, old: resumed.LastTransitionTime} {
			Expect(s.running(ctx, left.job).Status.StartTime.Time).To(BeTemporally("==", started.Time))
			Expect(kit.Get[jobset.JobSet](ctx, worker, left.set)).To(And(
				HaveField("UID", left.set.UID), HaveField("Spec", left.set.Spec), HaveField("Annotations", BeEmpty()), HaveField("Labels", BeEmpty())))
			Expect(kit.Get[corev1.ConfigMap](ctx, worker, left.snapshot).ResourceVersion).To(Equal(left.snapshot.ResourceVersion))
			Expect(kit.Pods(ctx, worker, left.job)).To(ConsistOf(HaveField("UID", left.pod.UID)))
		}
		s.stopped(ctx, s.overdue(ctx, late.job))

		// An adopted job can be suspended and resumed from its snapshot, and ends like any other.
		kit.Edit(ctx, worker, old.job, kit.Suspend(true))
		kit.AwaitGone[corev1.Pod](ctx, worker, old.pod)
		kit.Edit(ctx, worker, old.job, kit.Suspend(false))
		s.running(ctx, old.job)
		kit.Finish(ctx, worker, fresh.job)
		s.complete(ctx, fresh.job)
	}
}
