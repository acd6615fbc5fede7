// Package queueing holds what hub and worker know of Kueue, which either may run beside.
package queueing

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/controller/constants"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

const byJob = "trainJobUID"

// Queue returns the LocalQueue that the job names, if any.
func Queue(job *trainerv1.TrainJob) string { return job.Labels[constants.QueueLabel] }

// Queued tells whether the job names a queue, and a Kueue saw it created.
func Queued(job *trainerv1.TrainJob) bool {
	return Queue(job) != "" && slices.ContainsFunc(job.Spec.RuntimePatches, patches.IsKueue)
}

// Kueue follows this cluster's Kueue, which may be installed at any time. The zero value sees none.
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

// Observe returns how Kueue sees the job.
func (k Kueue) Observe(ctx context.Context, job *trainerv1.TrainJob) (Admission, error) {
	if k.Optional == nil {
		return Admission{}, nil
	}
	reader, err := k.Reader(ctx)
	if reader == nil {
		return Admission{}, err
	}
	var workloads kueue.WorkloadList
	if err := reader.List(ctx, &workloads, client.InNamespace(job.Namespace), client.MatchingFields{byJob: string(job.UID)}); err != nil {
		return Admission{}, fmt.Errorf("finding the job's Workload: %w", err)
	}
	admission := Admission{Installed: true}
	for i := range workloads.Items {
		if workloads.Items[i].DeletionTimestamp == nil {
			admission.Workload = &workloads.Items[i]
		}
	}
	return admission, nil
}
