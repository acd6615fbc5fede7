// Package queueing holds what hub and worker know of Kueue, which either may run beside.
package queueing

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// PatchManager is the manager of the runtime patch in which Kueue puts a flavor's selectors.
const PatchManager = "kueue.x-k8s.io/manager"

const byJob = "trainJobUID"

// IsKueuePatch tells whether a runtime patch is Kueue's.
func IsKueuePatch(patch upstream.RuntimePatch) bool { return patch.Manager == PatchManager }

// UserPatches returns the job's runtime patches without Kueue's.
func UserPatches(job *trainerv1.TrainJob) []upstream.RuntimePatch {
	return slices.DeleteFunc(slices.Clone(job.Spec.RuntimePatches), IsKueuePatch)
}

// Queue returns the LocalQueue that the job names, if any.
func Queue(job *trainerv1.TrainJob) string { return job.Labels[constants.QueueLabel] }

// Kueue follows this cluster's Kueue, which may be installed at any time.
type Kueue struct{ *watch.Optional }

// Watch starts following Kueue's API.
func Watch(mgr manager.Manager) (Kueue, error) {
	optional, err := watch.NewOptional(mgr, kueue.GroupVersion.WithResource("workloads"), func() cache.Options {
		return cache.Options{ByObject: map[client.Object]cache.ByObject{
			&kueue.Workload{}: {Transform: watch.Trim(func(w *kueue.Workload) {
				w.Spec.PodSets, w.Status.ResourceRequests, w.Status.Admission = nil, nil, nil
			})},
		}}
	})
	return Kueue{optional}, err
}

// WakeJobs calls wake for a job whose Workload changed, and for every queued job when Kueue comes
// or goes. It also makes Observe work.
func (k Kueue) WakeJobs(jobs client.Reader, wake func(client.ObjectKey)) {
	k.Setup(func(ctx context.Context, workloads cache.Cache) error {
		if err := workloads.IndexField(ctx, &kueue.Workload{}, byJob, func(workload client.Object) []string {
			if owner := metav1.GetControllerOfNoCopy(workload); owner != nil {
				return []string{string(owner.UID)}
			}
			return nil
		}); err != nil {
			return err
		}
		return watch.OnChange(ctx, workloads, &kueue.Workload{}, func(workload *kueue.Workload) {
			if owner := metav1.GetControllerOfNoCopy(workload); owner != nil && owner.Kind == trainerv1.TrainJobKind {
				wake(client.ObjectKey{Namespace: workload.Namespace, Name: owner.Name})
			}
		})
	})
	k.OnToggle(func(ctx context.Context) {
		watch.EachJob(ctx, jobs, func(job *trainerv1.TrainJob) { wake(client.ObjectKeyFromObject(job)) })
	})
}

// Standing is how this cluster's Kueue sees a job.
type Standing struct {
	Installed bool
	// Workload is nil if Kueue has made none for the job.
	Workload *kueue.Workload
}

// Observe returns the job's standing.
func (k Kueue) Observe(ctx context.Context, job *trainerv1.TrainJob) (Standing, error) {
	reader, err := k.Reader(ctx)
	if reader == nil {
		return Standing{}, err
	}
	var workloads kueue.WorkloadList
	if err := reader.List(ctx, &workloads, client.InNamespace(job.Namespace), client.MatchingFields{byJob: string(job.UID)}); err != nil {
		return Standing{}, fmt.Errorf("finding the job's Workload: %w", err)
	}
	standing := Standing{Installed: true}
	for i := range workloads.Items {
		if workloads.Items[i].DeletionTimestamp == nil {
			standing.Workload = &workloads.Items[i]
		}
	}
	return standing, nil
}

// WhySuspended returns the state of a job whose spec.suspend is true.
func (s Standing) WhySuspended(job *trainerv1.TrainJob) lifecycle.State {
	queue, workload := Queue(job), s.Workload
	switch {
	case workload == nil && queue == "":
		return lifecycle.Suspended(api.ReasonSuspended, "the job is suspended; set spec.suspend to false to resume it")
	case !s.Installed:
		return lifecycle.Suspended(api.ReasonSuspended, fmt.Sprintf(
			"the job is suspended and names queue %q, but Kueue is not installed in this cluster, so nothing will resume it; set spec.suspend to false", queue))
	case workload == nil && !slices.ContainsFunc(job.Spec.RuntimePatches, IsKueuePatch):
		return lifecycle.Suspended(api.ReasonSuspended, fmt.Sprintf(
			"the job is suspended and names queue %q, but Kueue did not see it created, so nothing will resume it; enable Kueue's TrainJob integration and submit the job again", queue))
	case workload == nil:
		return lifecycle.Suspended(api.ReasonWaitingForQuota, fmt.Sprintf("waiting in queue %s", queue))
	case !ptr.Deref(workload.Spec.Active, true) && workload.Annotations[api.AnnotationDeactivated] == "":
		return lifecycle.Suspended(api.ReasonSuspended, fmt.Sprintf(
			"Kueue's Workload %s is deactivated%s; set its spec.active to true to queue the job again", workload.Name, explain(workload)))
	}
	return lifecycle.Suspended(api.ReasonWaitingForQuota, fmt.Sprintf("waiting in queue %s%s", cmp.Or(string(workload.Spec.QueueName), queue), explain(workload)))
}

// explain passes Kueue's own words on, as its reasons differ between releases.
func explain(workload *kueue.Workload) (why string) {
	conditions := workload.Status.Conditions
	evicted := meta.FindStatusCondition(conditions, kueue.WorkloadEvicted)
	if evicted != nil && evicted.Status == metav1.ConditionTrue {
		why = fmt.Sprintf(": evicted (%s): %s", evicted.Reason, evicted.Message)
	}
	switch reserved := meta.FindStatusCondition(conditions, kueue.WorkloadQuotaReserved); {
	case reserved == nil || why != "" && reserved.Message == evicted.Message:
	case reserved.Status == metav1.ConditionFalse:
		why += ": " + reserved.Message
	default:
		for _, check := range workload.Status.AdmissionChecks {
			if check.State != kueue.CheckStateReady {
				why += fmt.Sprintf(": admission check %s is %s %s", check.Name, check.State, check.Message)
			}
		}
	}
	return why
}
