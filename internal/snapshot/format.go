// Package snapshot freezes a job's runtime in Trainer's ConfigMap, so that later edits to the
// runtime do not reach the job. Both runtime kinds are held as a TrainingRuntime whose Kind says
// which it was.
package snapshot

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

const dataKey = "runtime"

// parsed shares one runtime between the many jobs whose snapshots have the same text.
var parsed = lru.New(256)

// Name returns the name of the job's snapshot.
func Name(job *trainerv1.TrainJob) string { return job.Name + "-runtime-snapshot" }

// Kind returns the kind of runtime that the job refers to.
func Kind(job *trainerv1.TrainJob) (string, error) {
	ref := job.Spec.RuntimeRef
	group, kind := ptr.Deref(ref.APIGroup, trainerv1.GroupVersion.Group), ptr.Deref(ref.Kind, trainerv1.ClusterTrainingRuntimeKind)
	if group != trainerv1.GroupVersion.Group || kind != trainerv1.TrainingRuntimeKind && kind != trainerv1.ClusterTrainingRuntimeKind {
		return "", lifecycle.Blocked(lifecycle.Failed(api.ReasonRuntimeNotSupported, fmt.Sprintf(
			"unsupported runtime: %s.%s; spec.runtimeRef must name a TrainingRuntime or a ClusterTrainingRuntime of %s",
			kind, group, trainerv1.GroupVersion.Group)))
	}
	return kind, nil
}

func ownerOf(job *trainerv1.TrainJob) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(job, trainerv1.GroupVersion.WithKind(trainerv1.TrainJobKind))}
}

// Encode returns the snapshot of a runtime for a job.
func Encode(job *trainerv1.TrainJob, runtime *trainerv1.TrainingRuntime) (*corev1.ConfigMap, error) {
	annotations := maps.Clone(runtime.Annotations)
	delete(annotations, corev1.LastAppliedConfigAnnotation)
	text, err := yaml.Marshal(&trainerv1.TrainingRuntime{
		TypeMeta:   runtime.TypeMeta,
		ObjectMeta: metav1.ObjectMeta{Namespace: runtime.Namespace, Name: runtime.Name, Labels: runtime.Labels, Annotations: annotations},
		Spec:       runtime.Spec,
	})
	if err != nil {
		return nil, err
	}
	return ConfigMapOf(job, map[string]string{dataKey: string(text)}), nil
}

// ConfigMapOf returns the job's snapshot with this data.
func ConfigMapOf(job *trainerv1.TrainJob, data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: job.Namespace, Name: Name(job),
			Labels:          map[string]string{api.LabelSnapshot: "true"},
			OwnerReferences: ownerOf(job),
		},
		Immutable: new(true),
		Data:      data,
	}
}

// Decode returns the runtime in a job's snapshot. What it refers to is shared: do not change it.
func Decode(job *trainerv1.TrainJob, configMap *corev1.ConfigMap) (*trainerv1.TrainingRuntime, error) {
	if !metav1.IsControlledBy(configMap, job) {
		return nil, lifecycle.Blocked(lifecycle.Pending(api.ReasonNameInUse, fmt.Sprintf(
			"ConfigMap %s, the name of this job's runtime snapshot, belongs to something else; delete it or rename the job", configMap.Name)))
	}
	runtime, err := decode(job, configMap.Data[dataKey])
	if err != nil {
		return nil, lifecycle.Blocked(lifecycle.Pending(api.ReasonResourcesCreationFailed, fmt.Sprintf(
			"invalid runtime snapshot in ConfigMap %s: %v; delete it to take a new one", configMap.Name, err)))
	}
	return runtime, nil
}

func decode(job *trainerv1.TrainJob, text string) (*trainerv1.TrainingRuntime, error) {
	kind, err := Kind(job)
	if err != nil {
		return nil, err
	}
	if text == "" {
		return nil, errors.New("it has no key " + dataKey)
	}
	cached, _ := parsed.Get(text)
	runtime, found := cached.(trainerv1.TrainingRuntime)
	if !found {
		if err := yaml.Unmarshal([]byte(text), &runtime); err != nil {
			return nil, err
		}
		if runtime.Spec.Unreadable != "" {
			return nil, errors.New(runtime.Spec.Unreadable)
		}
		parsed.Add(text, runtime)
	}
	// Typed clients drop these two, so some of Trainer's snapshots lack them.
	runtime.APIVersion, runtime.Kind = cmp.Or(runtime.APIVersion, trainerv1.GroupVersion.String()), cmp.Or(runtime.Kind, kind)
	if runtime.GroupVersionKind().Group != trainerv1.GroupVersion.Group || runtime.Kind != kind || runtime.Name != job.Spec.RuntimeRef.Name {
		return nil, fmt.Errorf("it holds %s %q of %s, not %s %q", runtime.Kind, runtime.Name, runtime.APIVersion, kind, job.Spec.RuntimeRef.Name)
	}
	return &runtime, nil
}
