package jobs

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/worker/diagnosis"
)

// maxSightings bounds the failures kept for one job. A reconcile picks one of them long before
// that many more arrive.
const maxSightings = 32

// witness sees every version of every pod, including those that come and go between two reconciles.
type witness struct {
	mu   sync.Mutex
	jobs map[client.ObjectKey]map[types.UID]sightings
}

// sightings are what the pods of one JobSet have shown.
type sightings struct {
	scheduled bool
	failures  []trainerv1.PodFailure
}

func (w *witness) see(job client.ObjectKey, pod *corev1.Pod) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.jobs == nil {
		w.jobs = map[client.ObjectKey]map[types.UID]sightings{}
	}
	if w.jobs[job] == nil {
		w.jobs[job] = map[types.UID]sightings{}
	}
	jobSet := types.UID(pod.Labels[jobset.JobSetUIDKey])
	seen := w.jobs[job][jobSet]
	seen.scheduled = seen.scheduled || pod.Spec.NodeName != ""
	if failure := diagnosis.FailureOf(pod); failure != nil && !slices.Contains(seen.failures, *failure) {
		seen.failures = append(seen.failures[max(0, len(seen.failures)-maxSightings+1):], *failure)
	}
	w.jobs[job][jobSet] = seen
}

func (w *witness) recall(job client.ObjectKey, jobSet types.UID) sightings {
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := w.jobs[job][jobSet]
	seen.failures = slices.Clone(seen.failures)
	return seen
}

func (w *witness) forget(job client.ObjectKey) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.jobs, job)
}
