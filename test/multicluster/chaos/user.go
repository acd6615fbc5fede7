package chaos

import (
	"context"
	"fmt"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// incarnationLabel tells a recreated job from the one before it, which may still be terminating.
const incarnationLabel = "example.com/incarnation"

// submit creates a job on the hub, and fills it in.
func (t *trial) submit(ctx context.Context, job *trainerv1.TrainJob, incarnation int) error {
	metav1.SetMetaDataLabel(&job.ObjectMeta, incarnationLabel, strconv.Itoa(incarnation))
	return insist(ctx, "submitting "+job.Name, func(ctx context.Context) error {
		err := t.Hub.Client.Create(ctx, job)
		if apierrors.IsAlreadyExists(err) {
			// An earlier try may have been stored just as the API server died.
			var existing trainerv1.TrainJob
			if t.Hub.Client.Get(ctx, client.ObjectKeyFromObject(job), &existing) == nil && existing.Labels[incarnationLabel] == job.Labels[incarnationLabel] {
				*job, err = existing, nil
			}
		}
		return err
	})
}

// editJob changes a job unless its TTL has taken it.
func (t *trial) editJob(ctx context.Context, job *trainerv1.TrainJob, change func(*trainerv1.TrainJob)) error {
	return insist(ctx, "editing "+job.Name, func(ctx context.Context) error {
		patch := client.MergeFrom(job.DeepCopy())
		changed := job.DeepCopy()
		change(changed)
		err := t.Hub.Client.Patch(ctx, changed, patch)
		if err == nil {
			*job = *changed
		}
		return client.IgnoreNotFound(err)
	})
}

func (t *trial) deleteJob(ctx context.Context, job *trainerv1.TrainJob, policy metav1.DeletionPropagation) error {
	t.remember(job.UID, t.script.Deleted)
	return insist(ctx, "deleting "+job.Name, func(ctx context.Context) error {
		return client.IgnoreNotFound(t.Hub.Client.Delete(ctx, job, client.PropagationPolicy(policy)))
	})
}

func (t *trial) editCluster(ctx context.Context, worker *fleet.Cluster, change func(*yardv1.WorkerClusterSpec)) error {
	return insist(ctx, fmt.Sprintf("editing WorkerCluster %s", worker.Name), func(ctx context.Context) error {
		var object yardv1.WorkerCluster
		if err := t.Hub.Client.Get(ctx, client.ObjectKey{Name: worker.Name}, &object); err != nil {
			return err
		}
		patch := client.MergeFrom(object.DeepCopy())
		change(&object.Spec)
		return t.Hub.Client.Patch(ctx, &object, patch)
	})
}
