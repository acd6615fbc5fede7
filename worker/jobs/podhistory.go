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

// maxFailures bounds the failures kept for one job. A reconcile picks one of them long before
// that many more arrive.
const maxFailures = 32

// podHistory sees every version of every pod, including those that come and go between two reconciles.
type podHistory struct {
	mu   sync.Mutex
	jobs map[client.ObjectKey]map[types.UID]podFacts
}

// podFacts are what the pods of one JobSet have shown.
type podFacts struct {
	scheduled bool
	failures  []trainerv1.PodFailure
}

func (h *podHistory) see(job client.ObjectKey, pod *corev1.Pod) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.jobs == nil {
		h.jobs = map[client.ObjectKey]map[types.UID]podFacts{}
	}
	if h.jobs[job] == nil {
		h.jobs[job] = map[types.UID]podFacts{}
	}
	jobSet := types.UID(pod.Labels[jobset.JobSetUIDKey])
	seen := h.jobs[job][jobSet]
	seen.scheduled = seen.scheduled || pod.Spec.NodeName != ""
	if failure := diagnosis.FailureOf(pod); failure != nil && !slices.Contains(seen.failures, *failure) {
		seen.failures = append(seen.failures[max(0, len(seen.failures)-maxFailures+1):], *failure)
	}
	h.jobs[job][jobSet] = seen
}

func (h *podHistory) recall(job client.ObjectKey, jobSet types.UID) podFacts {
	h.mu.Lock()
	defer h.mu.Unlock()
	seen := h.jobs[job][jobSet]
	seen.failures = slices.Clone(seen.failures)
	return seen
}

func (h *podHistory) forget(job client.ObjectKey) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.jobs, job)
}
