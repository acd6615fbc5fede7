// Package patches tells a job's runtime patches apart.
package patches

import (
	"slices"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"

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
