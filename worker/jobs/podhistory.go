package jobs

import (
	"slices"
	"sync"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/podfailure"
	"github.com/trainyard-dev/trainyard/internal/pods"
)

// maxFailures bounds the failures kept for one job.
const maxFailures = 32

// podHistory sees every version of every pod, including those that come and go between two reconciles.
type podHistory struct {
	mu   sync.Mutex
	jobs map[client.ObjectKey]map[types.UID]podFacts
}

// podFacts are what the pods of one JobSet have shown.
type podFacts struct {
	scheduled, ran      bool
	failures, deletions []trainerv1.PodFailure
	// countedDeletions are those that can fail a Job.
	countedDeletions []trainerv1.PodFailure
	// unstarted are the pods that failed before any had run.
	unstarted []unstartedPod
}

type unstartedPod struct {
	uid, job types.UID
	restarts int32
	rejected bool
}

// maxUnstarted bounds those. Past it, a failure counts as a run.
const maxUnstarted = 1000

// with returns the facts with those of one more version of a pod. It changes neither.
func (f podFacts) with(pod *corev1.Pod) podFacts {
	f.scheduled, f.ran = f.scheduled || pod.Spec.NodeName != "", f.ran || pods.MayHaveRun(pod)
	failure, deletion := f.failureOf(pod), podfailure.DeletionOf(pod)
	f.failures, f.deletions = withFailure(f.failures, failure), withFailure(f.deletions, deletion)
	// The Job controller first takes its finalizer off a pod that it does not want, such as a duplicate.
	if slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer) {
		f.countedDeletions = withFailure(f.countedDeletions, deletion)
	}
	switch owner := metav1.GetControllerOfNoCopy(pod); {
	case f.ran:
		f.unstarted = nil
	case owner != nil && pod.Status.Phase == corev1.PodFailed && len(f.unstarted) < maxUnstarted &&
		!slices.ContainsFunc(f.unstarted, func(known unstartedPod) bool { return known.uid == pod.UID }):
		f.unstarted = append(slices.Clip(f.unstarted), unstartedPod{pod.UID, owner.UID, ptr.Deref(failure, trainerv1.PodFailure{}).Restarts, pods.Rejected(pod)})
	}
	return f
}

// failureOf is nil for an exit that followed the pod's deletion. The pod alone cannot tell: the
// kubelet's last step moves its deletionTimestamp to after the exit.
func (f podFacts) failureOf(pod *corev1.Pod) *trainerv1.PodFailure {
	failure := podfailure.Of(pod)
	if failure != nil && failure.Container != "" && slices.ContainsFunc(f.deletions, func(deletion trainerv1.PodFailure) bool {
		return deletion.Pod == pod.Name && !failure.Time.Before(&deletion.Time)
	}) {
		return nil
	}
	return failure
}

// failuresWith returns those that were seen, and those that these pods show.
func (f podFacts) failuresWith(all []corev1.Pod) []trainerv1.PodFailure {
	failures := slices.Clone(f.failures)
	for i := range all {
		if failure := f.failureOf(&all[i]); failure != nil {
			failures = append(failures, *failure)
		}
	}
	return failures
}

// withFailure keeps the first failure of a burst, however many follow it.
func withFailure(known []trainerv1.PodFailure, failure *trainerv1.PodFailure) []trainerv1.PodFailure {
	if failure == nil || slices.Contains(known, *failure) {
		return known
	}
	if len(known) == maxFailures {
		known = append([]trainerv1.PodFailure{*podfailure.Cause(nil, known)}, known[2:]...)
	}
	return append(slices.Clip(known), *failure)
}

func (f podFacts) failedUnstarted(job types.UID) (count int) {
	for _, pod := range f.unstarted {
		if pod.job == job {
			count++
		}
	}
	return count
}

func (f podFacts) restartsWithRejections() int {
	restarts := sets.New[int32]()
	for _, pod := range f.unstarted {
		if pod.rejected {
			restarts.Insert(pod.restarts)
		}
	}
	return restarts.Len()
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
	h.jobs[job][jobSet] = h.jobs[job][jobSet].with(pod)
}

func (h *podHistory) recall(job client.ObjectKey, jobSet types.UID) podFacts {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.jobs[job][jobSet]
}

func (h *podHistory) forget(job client.ObjectKey) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.jobs, job)
}
