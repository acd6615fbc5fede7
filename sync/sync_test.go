package sync_test

import (
	"strings"
	"testing"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

const queueLabel = "kueue.x-k8s.io/queue-name"

func hubJob() *trainerv1.TrainJob {
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{
		Namespace: "team", Name: "job", UID: "uid", Finalizers: []string{"example.com/keep"}, OwnerReferences: []metav1.OwnerReference{{Name: "owner"}},
		Labels: map[string]string{
			"team": "vision", queueLabel: "q", "kueue.x-k8s.io/priority-class": "high", "kueue.x-k8s.io/max-exec-time-seconds": "5",
			"kustomize.toolkit.fluxcd.io/name": "apps",
		},
		Annotations: map[string]string{
			"note": "hello", "argocd.argoproj.io/tracking-id": "x", "kubectl.kubernetes.io/last-applied-configuration": "{}", api.AnnotationReschedule: "true",
		},
	}}
	job.Spec.TTLSecondsAfterFinished, job.Spec.ActiveDeadlineSeconds, job.Spec.Suspend = new(int32(5)), 6, new(true)
	job.Spec.Trainer = &upstream.Trainer{Image: new("image")}
	job.Spec.RuntimePatches = []upstream.RuntimePatch{{Manager: patches.KueueManager}, {Manager: "example.com/mine"}}
	return job
}

// This is also the stored format of a copy, which every later release must read.
func TestCopyOf(t *testing.T) {
	g := NewWithT(t)
	jobCopy := jobsync.CopyOf(hubJob(), jobsync.Target{Hub: "hub", Attempt: 2, Runtime: "abc.torch", Kueue: true, DefaultQueue: "other", FenceAfter: time.Minute})
	g.Expect(jobCopy.ObjectMeta).To(Equal(metav1.ObjectMeta{
		Namespace: "team", Name: "job",
		Labels: map[string]string{"team": "vision", queueLabel: "q", "kueue.x-k8s.io/priority-class": "high", "trainyard.dev/hub": "hub"},
		Annotations: map[string]string{
			"note": "hello", "trainyard.dev/job-uid": "uid", "trainyard.dev/attempt": "2", "trainyard.dev/hold": "dispatch", "trainyard.dev/fence-after": "1m0s",
			"trainyard.dev/hub-patches": `[{"manager":"example.com/mine","digest":"38e0b9de817f645c"}]`,
		},
	}))
	g.Expect(jobCopy.Spec).To(Equal(trainerv1.TrainJobSpec{TrainJobSpec: upstream.TrainJobSpec{
		RuntimeRef: upstream.RuntimeRef{Name: "abc.torch", Kind: new("TrainingRuntime")}, Trainer: &upstream.Trainer{Image: new("image")},
		RuntimePatches: []upstream.RuntimePatch{{Manager: "example.com/mine"}},
	}}))
	g.Expect(jobsync.MarksOf(jobCopy)).To(Equal(jobsync.Marks{Hub: "hub", Job: "uid", Attempt: 2, Hold: api.HoldDispatch, FenceAfter: time.Minute}))

	g.Expect(jobsync.CopyOf(hubJob(), jobsync.Target{DefaultQueue: "other"}).Labels).NotTo(HaveKey(queueLabel))
	g.Expect(jobsync.CopyOf(&trainerv1.TrainJob{}, jobsync.Target{Kueue: true, DefaultQueue: "other"}).Labels).To(HaveKeyWithValue(queueLabel, "other"))
}

func TestFollowLeavesTheWorkersKueueItsFields(t *testing.T) {
	g, job := NewWithT(t), hubJob()
	jobCopy := jobsync.CopyOf(job, jobsync.Target{Hub: "hub", Kueue: true})
	flavor := upstream.RuntimePatch{Manager: patches.KueueManager, TrainingRuntimeSpec: &upstream.TrainingRuntimeSpecPatch{}}
	jobCopy.Spec.RuntimePatches[0].Time = lifecycle.Stamp(time.Now())
	jobCopy.Spec.RuntimePatches = append(jobCopy.Spec.RuntimePatches, flavor)
	job.Labels[queueLabel] = "changed"
	_, changed := jobsync.Follow(job, jobCopy, api.HoldDispatch, 0)
	g.Expect(changed).To(BeFalse())

	job.Spec.RuntimePatches[1].Manager, jobCopy.Spec.Suspend = "example.com/new", new(true)
	next, changed := jobsync.Follow(job, jobCopy, "", 0)
	g.Expect(changed).To(BeTrue())
	g.Expect(next.Spec.RuntimePatches).To(Equal([]upstream.RuntimePatch{{Manager: "example.com/new"}, flavor}))
	g.Expect(next.Labels).To(HaveKeyWithValue(queueLabel, "changed"))
	g.Expect(next.Annotations).NotTo(HaveKey(api.AnnotationHold))
	g.Expect(jobCopy.Annotations).To(HaveKey(api.AnnotationHold))
}

func TestFollowKeepsWhatTheWorkerAdded(t *testing.T) {
	// A name in capitals is a patch with another content.
	list := func(names string) (all []upstream.RuntimePatch) {
		for name := range strings.FieldsSeq(names) {
			patch := upstream.RuntimePatch{Manager: strings.ToLower(name)}
			if name != patch.Manager {
				patch.TrainingRuntimeSpec = &upstream.TrainingRuntimeSpecPatch{}
			}
			all = append(all, patch)
		}
		return all
	}
	for _, c := range []struct{ sent, onWorker, wanted, result string }{
		{"", "site", "", "site"},
		{"", "site", "a", "a site"},
		{"a", "A site", "a", "A site"},
		{"a b", "A b site", "a B", "A B site"},
		{"a b", "first a b site", "b", "first b site"},
		{"a b", "a b site", "b a", "b a site"},
		{"a", "a site", "", "site"},
	} {
		g, job := NewWithT(t), hubJob()
		job.Spec.RuntimePatches = list(c.sent)
		jobCopy := jobsync.CopyOf(job, jobsync.Target{Hub: "hub"})
		jobCopy.Spec.RuntimePatches, job.Spec.RuntimePatches = list(c.onWorker), list(c.wanted)
		next, changed := jobsync.Follow(job, jobCopy, api.HoldDispatch, 0)
		g.Expect(next.Spec.RuntimePatches).To(Equal(list(c.result)), "%v", c)
		g.Expect(changed).To(Equal(c.sent != c.wanted), "%v", c)
		_, changed = jobsync.Follow(job, next, api.HoldDispatch, 0)
		g.Expect(changed).To(BeFalse(), "%v", c)
	}
}

func TestFollowReadsACopyWithoutTheMarkOfItsPatches(t *testing.T) {
	g, job := NewWithT(t), hubJob()
	jobCopy := jobsync.CopyOf(job, jobsync.Target{Hub: "hub"})
	delete(jobCopy.Annotations, api.AnnotationHubPatches)
	_, changed := jobsync.Follow(job, jobCopy, api.HoldDispatch, 0)
	g.Expect(changed).To(BeFalse())
	job.Spec.RuntimePatches = nil
	next, _ := jobsync.Follow(job, jobCopy, api.HoldDispatch, 0)
	g.Expect(next.Spec.RuntimePatches).To(BeEmpty())
}

func TestRuntimeForDependsOnlyOnWhatRuns(t *testing.T) {
	g := NewWithT(t)
	nameOf := func(change func(*trainerv1.TrainingRuntime)) string {
		snapshot := &trainerv1.TrainingRuntime{ObjectMeta: metav1.ObjectMeta{Name: "torchtune-llama3.2-1b"}}
		change(snapshot)
		runtime, err := jobsync.RuntimeFor("team", snapshot)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(runtime.Spec.RunPolicy).To(BeNil())
		g.Expect(runtime.Spec.Template.Spec.TTLSecondsAfterFinished).To(BeNil())
		g.Expect(validation.IsDNS1123Subdomain(runtime.Name)).To(BeEmpty())
		return runtime.Name
	}
	plain := nameOf(func(*trainerv1.TrainingRuntime) {})
	g.Expect(plain).To(MatchRegexp(`^[0-9a-f]{16}\.torchtune-llama3\.2-1b$`))
	g.Expect(nameOf(func(r *trainerv1.TrainingRuntime) {
		r.Spec.RunPolicy, r.Spec.Template.Spec.TTLSecondsAfterFinished = &trainerv1.RunPolicy{}, new(int32(1))
	})).To(Equal(plain))
	g.Expect(nameOf(func(r *trainerv1.TrainingRuntime) { r.Spec.MLPolicy = &upstream.MLPolicy{} })).NotTo(Equal(plain))
	g.Expect(nameOf(func(r *trainerv1.TrainingRuntime) { r.Name = strings.Repeat("a-", 126) + "a" })).To(HaveLen(252))
}

func TestStateOf(t *testing.T) {
	for _, c := range []struct{ copy, want lifecycle.State }{
		{lifecycle.State{}, lifecycle.Pending(api.ReasonStarting, "on east: starting the pods")},
		{lifecycle.Suspended(api.ReasonSuspended, jobsync.HeldMessage), lifecycle.Pending(api.ReasonStarting, "on east: starting the pods")},
		{lifecycle.Suspended(api.ReasonWaitingForQuota, "no room"), lifecycle.Pending(api.ReasonWaitingForQuota, "on east: no room")},
		{lifecycle.Failed("not a reason!", "x"), lifecycle.Failed("Unknown", "on east: x")},
	} {
		jobCopy := &trainerv1.TrainJob{}
		lifecycle.Enter(jobCopy, c.copy, time.Now())
		NewWithT(t).Expect(jobsync.StateOf(jobCopy, "east")).To(Equal(c.want))
	}
}

func TestAQueuedCopyWaitsForQuotaBeforeItsWorkerSaysSo(t *testing.T) {
	g, jobCopy := NewWithT(t), &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"kueue.x-k8s.io/queue-name": "q"}}}
	g.Expect(jobsync.StateOf(jobCopy, "east").Reason).To(Equal(api.ReasonStarting))
	jobCopy.Spec.Suspend = new(true)
	g.Expect(jobsync.StateOf(jobCopy, "east")).To(Equal(lifecycle.Pending(api.ReasonWaitingForQuota, "on east: waiting in queue q")))
}

func TestWhatAWorkerReportsIsBounded(t *testing.T) {
	g, job, jobCopy := NewWithT(t), &trainerv1.TrainJob{}, &trainerv1.TrainJob{}
	jobCopy.Status.JobsStatus = []upstream.JobStatus{{Name: "node", Active: new(int32(-1))}, {Name: "node"}, {}}
	jobCopy.Status.TrainerStatus = &upstream.TrainerStatus{LastUpdatedTime: metav1.Now(), ProgressPercentage: new(int32(400))}
	for range 1000 {
		jobCopy.Status.TrainerStatus.Metrics = append(jobCopy.Status.TrainerStatus.Metrics, upstream.Metric{Name: strings.Repeat("é", 100), Value: "\x1b[2J"})
	}
	jobsync.FoldDetails(job, jobCopy)
	zero := new(int32(0))
	g.Expect(job.Status.JobsStatus).To(Equal([]upstream.JobStatus{{Name: "node", Active: zero, Ready: zero, Succeeded: zero, Failed: zero, Suspended: zero}}))
	g.Expect(job.Status.TrainerStatus.ProgressPercentage).To(HaveValue(BeEquivalentTo(100)))
	g.Expect(job.Status.TrainerStatus.Metrics).To(And(HaveLen(256), HaveEach(upstream.Metric{Name: strings.Repeat("é", 64), Value: " [2J"})))
}

func TestALiftedHoldIsNotTakenForSomeoneElsesSuspension(t *testing.T) {
	for _, c := range []struct {
		message, want string
		held          bool
	}{
		{"in any words", lifecycle.StartingMessage, true},
		{jobsync.HeldMessage, lifecycle.StartingMessage, false},
		{"set spec.suspend to false", "set spec.suspend to false", false},
	} {
		jobCopy := hubJob()
		jobCopy.Labels = nil
		jobCopy.Status.Execution = &trainerv1.Execution{Held: c.held}
		lifecycle.Enter(jobCopy, lifecycle.Suspended(api.ReasonSuspended, c.message), time.Time{})
		NewWithT(t).Expect(jobsync.StateOf(jobCopy, "east")).To(Equal(lifecycle.Pending(api.ReasonStarting, "on east: "+c.want)))
	}
}

func TestEachCopyOwnsAPropagatedObjectOnce(t *testing.T) {
	g, named := NewWithT(t), metav1.ObjectMeta{Namespace: "team", Name: "x", Labels: map[string]string{"team": "a", api.LabelPropagate: "true"}}
	first, second := jobsync.CopyOf(hubJob(), jobsync.Target{Hub: "hub"}), jobsync.CopyOf(hubJob(), jobsync.Target{Hub: "hub"})
	first.UID, second.UID = "first", "second"
	secret := &corev1.Secret{ObjectMeta: named, Type: corev1.SecretTypeTLS, Data: map[string][]byte{"key": {1}}}
	sent := jobsync.Propagated(secret, &corev1.Secret{}, first)
	for _, jobCopy := range []*trainerv1.TrainJob{second, first} {
		sent = jobsync.Propagated(secret, sent, jobCopy)
	}
	g.Expect(sent).To(And(HaveField("Type", secret.Type), HaveField("Data", secret.Data), HaveField("Labels", map[string]string{"team": "a", api.LabelHub: "hub"})))
	g.Expect(sent.GetOwnerReferences()).To(HaveExactElements(HaveField("UID", first.UID), HaveField("UID", second.UID)))

	config := &corev1.ConfigMap{ObjectMeta: named, Data: map[string]string{"rate": "1"}}
	g.Expect(jobsync.Propagated(config, &corev1.ConfigMap{Data: map[string]string{"old": "x"}}, first)).To(HaveField("Data", config.Data))
}

func TestAClaimedCopyChangesOnlyItsMarks(t *testing.T) {
	g := NewWithT(t)
	old := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{UID: "old", Labels: map[string]string{api.LabelRestoreName: "monday", "team": "a"}}}
	current := jobsync.CopyOf(old, jobsync.Target{Hub: "first", Attempt: 3})
	before := current.DeepCopy()
	claimed := jobsync.Claimed(&trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{UID: "new", Labels: map[string]string{api.LabelRestore: "r"}}}, current, "second")
	g.Expect(jobsync.MarksOf(claimed)).To(Equal(jobsync.Marks{Hub: "second", Job: "new", Attempt: 3, Hold: api.HoldDispatch}))
	g.Expect(claimed.Labels).To(Equal(map[string]string{api.LabelHub: "second", api.LabelRestore: "r", "team": "a"}))
	g.Expect(current).To(Equal(before))
}
