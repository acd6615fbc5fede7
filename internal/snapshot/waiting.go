package snapshot

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

const byAwaitedRuntime = "awaitedRuntime"

// WakeJobs calls wake for each job whose runtime arrives or whose snapshot is deleted.
func WakeJobs(ctx context.Context, mgr manager.Manager, wake func(client.ObjectKey)) error {
	cached := mgr.GetCache()
	if err := cached.IndexField(ctx, &trainerv1.TrainJob{}, byAwaitedRuntime, func(object client.Object) []string {
		job := object.(*trainerv1.TrainJob)
		pending := meta.FindStatusCondition(job.Status.Conditions, api.ConditionPending)
		if len(job.Status.Conditions) == 0 || pending != nil && pending.Reason == api.ReasonMissingDependency ||
			meta.IsStatusConditionTrue(job.Status.Conditions, api.ConditionSuspended) {
			return []string{job.Spec.RuntimeRef.Name}
		}
		return nil
	}); err != nil {
		return err
	}
	for _, kind := range []client.Object{&trainerv1.TrainingRuntime{}, &trainerv1.ClusterTrainingRuntime{}} {
		if err := watch.OnChange(ctx, cached, kind, func(runtime client.Object) {
			watch.EachJob(ctx, cached, func(job *trainerv1.TrainJob) { wake(client.ObjectKeyFromObject(job)) },
				client.InNamespace(runtime.GetNamespace()), client.MatchingFields{byAwaitedRuntime: runtime.GetName()})
		}); err != nil {
			return err
		}
	}
	snapshots, err := cached.GetInformer(ctx, &corev1.ConfigMap{})
	if err != nil {
		return err
	}
	_, err = snapshots.AddEventHandler(toolscache.ResourceEventHandlerFuncs{DeleteFunc: func(object any) {
		if snapshot, ok := object.(*corev1.ConfigMap); ok {
			if owner := metav1.GetControllerOfNoCopy(snapshot); owner != nil {
				wake(client.ObjectKey{Namespace: snapshot.Namespace, Name: owner.Name})
			}
		}
	}})
	return err
}
