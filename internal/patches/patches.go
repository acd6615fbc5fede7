// Package patches tells a job's runtime patches apart.
package patches

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// KueueManager is the manager of the runtime patch in which Kueue puts a flavor's selectors.
const KueueManager = "kueue.x-k8s.io/manager"

// IsKueue tells whether a runtime patch is Kueue's.
func IsKueue(patch upstream.RuntimePatch) bool { return patch.Manager == KueueManager }

// UserPatches returns the job's runtime patches without Kueue's.
func UserPatches(job *trainerv1.TrainJob) []upstream.RuntimePatch {
	return slices.DeleteFunc(slices.Clone(job.Spec.RuntimePatches), IsKueue)
}

// Same compares runtime patches but for their time, which each cluster's webhook stamps.
func Same(a, b []upstream.RuntimePatch) bool {
	return slices.EqualFunc(a, b, func(a, b upstream.RuntimePatch) bool {
		return a.Manager == b.Manager && equality.Semantic.DeepEqual(a.TrainingRuntimeSpec, b.TrainingRuntimeSpec)
	})
}

// Part is what one patch says of one replicated job.
type Part struct {
	Name string
	// Pod is the patch's own, or a new one if it has none.
	Pod *upstream.PodSpecPatch
}

// Parts has an entry for each replicated job that a patch names.
func Parts(patch upstream.RuntimePatch) (parts []Part) {
	template := ptr.Deref(ptr.Deref(patch.TrainingRuntimeSpec, upstream.TrainingRuntimeSpecPatch{}).Template, upstream.JobSetTemplatePatch{})
	for _, replicated := range ptr.Deref(template.Spec, upstream.JobSetSpecPatch{}).ReplicatedJobs {
		job := ptr.Deref(replicated.Template, upstream.JobTemplatePatch{})
		pod := ptr.Deref(ptr.Deref(job.Spec, upstream.JobSpecPatch{}).Template, upstream.PodTemplatePatch{})
		parts = append(parts, Part{replicated.Name, cmp.Or(pod.Spec, &upstream.PodSpecPatch{})})
	}
	return parts
}

// ConfigMaps returns those that a job's patches add as volumes, alone or projected.
func ConfigMaps(job *trainerv1.TrainJob) (names []string) {
	for _, patch := range job.Spec.RuntimePatches {
		for _, part := range Parts(patch) {
			for _, volume := range part.Pod.Volumes {
				if volume.ConfigMap != nil {
					names = append(names, volume.ConfigMap.Name)
				}
				for _, source := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
					if source.ConfigMap != nil {
						names = append(names, source.ConfigMap.Name)
					}
				}
			}
		}
	}
	return names
}

// Digest identifies what patches say. JobSets and copies keep it in annotations, so it must give
// the same answer in every release: a change would restart running jobs.
func Digest(patches ...upstream.RuntimePatch) string {
	hash := sha256.New()
	for _, patch := range patches {
		// These types hold nothing that JSON cannot encode.
		_ = json.NewEncoder(hash).Encode(patch.TrainingRuntimeSpec)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// Index returns where a manager's patch is, or -1.
func Index(patches []upstream.RuntimePatch, manager string) int {
	return slices.IndexFunc(patches, func(patch upstream.RuntimePatch) bool { return patch.Manager == manager })
}
