package snapshot

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/scheme"
)

// The fixtures are formats that running jobs hold, so every release must read them. Add to them,
// and never edit one. Trainer's was written by the runtime framework of Trainer v2.3.0.
const ours, trainers = "trainyard.yaml", "trainer-v2.3.yaml"

func newJob() *trainerv1.TrainJob {
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "job", UID: "uid"}}
	job.Spec.RuntimeRef.Name = "torch"
	return job
}

func fixture(g *WithT, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	g.Expect(err).NotTo(HaveOccurred())
	return string(text)
}

func holding(text string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "job-runtime-snapshot", OwnerReferences: []metav1.OwnerReference{{UID: "uid", Controller: new(true)}}},
		Data:       map[string]string{"runtime": text},
	}
}

func decoded(g *WithT, name string) *trainerv1.TrainingRuntime {
	runtime, err := Decode(newJob(), holding(fixture(g, name)))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(runtime.TypeMeta).To(Equal(metav1.TypeMeta{APIVersion: "trainer.kubeflow.org/v1alpha1", Kind: "ClusterTrainingRuntime"}))
	g.Expect(runtime.Spec.MLPolicy.NumNodes).To(HaveValue(BeEquivalentTo(2)))
	g.Expect(runtime.Spec.Template.Spec.ReplicatedJobs[0].Template.Spec.Template.Spec.Containers[0].Image).To(Equal("img"))
	return runtime.DeepCopy()
}

func TestTodaysFormat(t *testing.T) {
	g := NewWithT(t)
	runtime := decoded(g, ours)
	g.Expect(runtime.Spec.RunPolicy).To(Equal(&trainerv1.RunPolicy{TTLSecondsAfterFinished: new(int32(0)), ActiveDeadlineSeconds: new(int64(3600))}))

	runtime.ResourceVersion, runtime.Annotations[corev1.LastAppliedConfigAnnotation] = "7", "{}"
	configMap, err := Encode(newJob(), runtime)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(configMap.Data["runtime"]).To(MatchYAML(fixture(g, ours)))
	g.Expect(configMap).To(And(
		HaveField("Name", "job-runtime-snapshot"), HaveField("Immutable", HaveValue(BeTrue())), HaveField("Labels", HaveKey(api.LabelSnapshot))))
	g.Expect(metav1.IsControlledBy(configMap, newJob())).To(BeTrue())
}

func TestTrainersFormat(t *testing.T) {
	g := NewWithT(t)
	runtime := decoded(g, trainers)
	g.Expect(runtime.Spec.RunPolicy).To(BeNil())
	g.Expect(runtime.Spec.Template.Spec.TTLSecondsAfterFinished).To(HaveValue(BeEquivalentTo(600)))
}

func TestDecodeRepairsOrRefuses(t *testing.T) {
	g := NewWithT(t)
	text := fixture(g, ours)
	g.Expect(Decode(newJob(), holding(text[strings.Index(text, "metadata:"):]))).To(Equal(decoded(g, ours)))

	foreign := holding(text)
	foreign.OwnerReferences[0].UID = "another"
	for why, configMap := range map[string]*corev1.ConfigMap{
		"belongs to something else":            foreign,
		"has no key runtime":                   holding(""),
		"yaml":                                 holding("{"),
		`holds ClusterTrainingRuntime "other"`: holding(strings.Replace(text, "name: torch", "name: other", 1)),
		`holds TrainingRuntime "torch"`:        holding(strings.Replace(text, "kind: Cluster", "kind: ", 1)),
		"of example.com/v1alpha1":              holding(strings.Replace(text, "trainer.kubeflow.org", "example.com", 1)),
	} {
		_, err := Decode(newJob(), configMap)
		g.Expect(err).To(MatchError(ContainSubstring(why)))
		g.Expect(lifecycle.StateAfter(err).Type).To(Equal(api.ConditionPending))
	}
}

func TestEnsure(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	cluster := fake.NewClientBuilder().WithScheme(scheme.New()).Build()
	store := Store{Client: cluster, Live: cluster}
	job, finished := newJob(), newJob()
	finished.Name = "finished"
	lifecycle.Enter(finished, lifecycle.Failed("Why", ""), time.Now())

	_, err := store.Ensure(ctx, job)
	g.Expect(errors.Is(err, ErrNoRuntime)).To(BeTrue())
	g.Expect(lifecycle.StateAfter(err).Reason).To(Equal(api.ReasonMissingDependency))

	runtime := (*trainerv1.ClusterTrainingRuntime)(decoded(g, ours))
	g.Expect(cluster.Create(ctx, runtime)).To(Succeed())
	g.Expect(store.Ensure(ctx, finished)).To(BeNil())
	g.Expect(store.Ensure(ctx, job)).To(HaveField("Spec", runtime.Spec))
	g.Expect(cluster.Delete(ctx, runtime)).To(Succeed())
	g.Expect(store.Ensure(ctx, job)).To(HaveField("Spec", runtime.Spec))

	job.Spec.RuntimeRef.Kind = new("Other")
	_, err = Runtime(ctx, cluster, job)
	g.Expect(lifecycle.StateAfter(err).Is(api.ConditionFailed, api.ReasonRuntimeNotSupported)).To(BeTrue())
}

func TestEnsureReplacesOnlyTheSnapshotOfADeletedNamesake(t *testing.T) {
	for name, test := range map[string]struct {
		owner    func(*trainerv1.TrainJob)
		stale    bool
		replaced bool
	}{
		"an earlier job of this name": {owner: func(job *trainerv1.TrainJob) { job.UID = "earlier" }, replaced: true},
		"a later job of this name":    {owner: func(job *trainerv1.TrainJob) { job.UID = "later" }, stale: true},
		"another job":                 {owner: func(job *trainerv1.TrainJob) { job.Name, job.UID = "other", "other" }},
	} {
		t.Run(name, func(t *testing.T) {
			g, job, owner := NewWithT(t), newJob(), newJob()
			test.owner(owner)
			runtime, stored := decoded(g, ours), job
			if test.stale {
				stored = owner
			}
			snapshot, err := Encode(owner, runtime)
			g.Expect(err).NotTo(HaveOccurred())
			snapshot.Name = Name(job)
			cluster := fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(stored, snapshot, (*trainerv1.ClusterTrainingRuntime)(runtime)).Build()

			_, err = Store{Client: cluster, Live: cluster}.Ensure(t.Context(), job)
			g.Expect(cluster.Get(t.Context(), client.ObjectKeyFromObject(snapshot), snapshot)).To(Succeed())
			g.Expect(metav1.IsControlledBy(snapshot, job)).To(Equal(test.replaced))
			if test.replaced {
				g.Expect(err).NotTo(HaveOccurred())
			} else {
				g.Expect(lifecycle.StateAfter(err).Reason).To(Equal(api.ReasonNameInUse))
			}
		})
	}
}
