package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// cleanUp deletes every job, and waits until nothing is left and the fleet is whole again.
func (t *trial) cleanUp(ctx context.Context) error {
	for _, job := range t.jobs() {
		if err := t.deleteJob(ctx, job.DeepCopy(), metav1.DeletePropagationBackground); err != nil {
			return err
		}
	}
	if err := insist(ctx, "waiting for the clusters to be clean", t.nothingLeft); err != nil {
		return err
	}
	for _, worker := range t.Workers() {
		if err := t.Hub.AwaitReady(ctx, worker.Name); err != nil {
			return err
		}
	}
	return nil
}

// finishJobs lets the endless pods succeed, and returns an error while any job has no result.
func (t *trial) finishJobs(ctx context.Context) (errs error) {
	for _, worker := range t.Workers() {
		for _, pod := range present[*corev1.Pod](t.recorderOf(worker)) {
			isEndless := slices.Contains(pod.Spec.Containers[0].Env, corev1.EnvVar{Name: fleet.EnvRunSeconds, Value: strconv.Itoa(endless)})
			if isEndless && pod.Status.Phase == corev1.PodRunning && pod.DeletionTimestamp == nil {
				done := pod.DeepCopy()
				done.Status.Phase = corev1.PodSucceeded
				errs = errors.Join(errs, client.IgnoreNotFound(worker.Client.Status().Patch(ctx, done, client.MergeFrom(pod))))
			}
		}
	}
	if _, err := t.recorderOf(t.Hub).history(ctx); err != nil {
		return err
	}
	for _, job := range t.jobs() {
		if !finished(job) && job.DeletionTimestamp == nil {
			errs = errors.Join(errs, fmt.Errorf("%s has none", job.Name))
		}
	}
	return errs
}

func (t *trial) nothingLeft(ctx context.Context) error {
	history, err := t.history(ctx)
	if err != nil {
		return err
	}
	violations, _ := Check(history, t.script)
	if i := slices.IndexFunc(violations, func(v Violation) bool { return v.Rule == LeftBehind }); i >= 0 {
		return errors.New(violations[i].String())
	}
	return nil
}

// jobs returns the hub's jobs as they were last seen.
func (t *trial) jobs() []*trainerv1.TrainJob {
	return slices.DeleteFunc(present[*trainerv1.TrainJob](t.recorderOf(t.Hub)), func(job *trainerv1.TrainJob) bool { return job.Kind == yardv1.TrainJobCopyKind })
}

func (t *trial) recorderOf(cluster *fleet.Cluster) *recorder {
	if cluster.BesideHub() {
		cluster = t.Hub
	}
	return t.recorders[slices.IndexFunc(t.recorders, func(r *recorder) bool { return r.cluster == cluster.Name })]
}

// present returns the objects of type T as they were last seen. They must not be changed.
func present[T client.Object](r *recorder) (objects []T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, stored := range r.stored {
		if object, ok := stored.(T); ok {
			objects = append(objects, object)
		}
	}
	return objects
}
