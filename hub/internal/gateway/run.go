package gateway

import (
	"context"
	"fmt"
	"path"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/pods"
)

// run is a job's current attempt: its recorded copy, on the worker that holds it.
type run struct {
	worker *worker
	// job is the hub's name for the job. Paths are built from it, never from what the worker says.
	job  client.ObjectKey
	copy *trainerv1.TrainJob
}

// findRun returns nil, and no error, for a job that has no copy now.
func (h *handler) findRun(ctx context.Context, key client.ObjectKey) (*run, error) {
	var job trainerv1.TrainJob
	if err := h.hub.Get(ctx, key, &job); apierrors.IsNotFound(err) {
		return nil, notFound(fmt.Sprintf("the namespace %s has no TrainJob %s", key.Namespace, key.Name))
	} else if err != nil {
		return nil, fmt.Errorf("reading the job: %w", err)
	}
	if lifecycle.RoleOf(&job) == lifecycle.RoleMultiKueue {
		return nil, apierrors.NewBadRequest(fmt.Sprintf(
			"MultiKueue dispatches %s, so the hub cannot reach its pods; use kubectl on the cluster named in its Workload's status", key.Name))
	}
	if !lifecycle.IsPlaced(&job) {
		return nil, nil
	}
	return h.runOf(ctx, &job)
}

// runOf does the same for a job that is placed.
func (h *handler) runOf(ctx context.Context, job *trainerv1.TrainJob) (*run, error) {
	placement, key := job.Status.Placement, client.ObjectKeyFromObject(job)
	worker, err := h.workers.connect(ctx, placement)
	if err != nil {
		return nil, err
	}
	copies := worker.endpoint.Copies.Resource
	copyPath := path.Join("/apis", copies.Group, copies.Version, "namespaces", key.Namespace, copies.Resource, key.Name)
	jobCopy, err := get[trainerv1.TrainJob](ctx, worker, copyPath, nil)
	if err != nil || jobCopy.UID != placement.CopyUID {
		return nil, client.IgnoreNotFound(err)
	}
	return &run{worker: worker, job: key, copy: jobCopy}, nil
}

// jobSetUID is empty until the worker has made the JobSet.
func (r *run) jobSetUID() types.UID {
	return lifecycle.ExecutionOf(r.copy).JobSetUID
}

func (r *run) owns(pod *corev1.Pod) bool {
	return pods.OfJobSet(pod, r.jobSetUID())
}

// corePath returns the path of a core resource in the job's namespace.
func (r *run) corePath(parts ...string) string {
	return path.Join("/api/v1/namespaces", r.job.Namespace, path.Join(parts...))
}
