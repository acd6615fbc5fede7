package snapshot

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

// ErrNoRuntime is wrapped by the error for a runtime that does not exist, or cannot be read.
var ErrNoRuntime = errors.New("no such runtime")

// Store reads and takes snapshots.
type Store struct {
	// Client's cache need only hold ConfigMaps with api.LabelSnapshot.
	Client client.Client
	// Live finds snapshots that are too new for the cache, and Trainer's, which have no label.
	Live client.Reader
}

// Ensure returns the job's snapshot, taking one if the job is unfinished. A finished job that has
// none, or an unusable one, gives nil.
func (s Store) Ensure(ctx context.Context, job *trainerv1.TrainJob) (*trainerv1.TrainingRuntime, error) {
	runtime, err := s.readOrTake(ctx, job)
	if err == nil || lifecycle.StateAfter(err).Reason != api.ReasonNameInUse {
		return runtime, err
	}
	if err := s.removeLeftover(ctx, job); err != nil {
		return nil, fmt.Errorf("removing the runtime snapshot of an earlier job of this name: %w", err)
	}
	return s.readOrTake(ctx, job)
}

// Claim gives a restored job the snapshot that was restored with it, which has lost its owner.
func (s Store) Claim(ctx context.Context, job *trainerv1.TrainJob) error {
	var snapshot corev1.ConfigMap
	err := s.Client.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: Name(job)}, &snapshot)
	if err != nil || len(snapshot.OwnerReferences) > 0 || snapshot.Labels[api.LabelSnapshot] == "" {
		return client.IgnoreNotFound(err)
	}
	snapshot.OwnerReferences = ownerOf(job)
	return s.Client.Update(ctx, &snapshot)
}

// removeLeftover deletes the snapshot of a deleted job of the same name. Kubernetes' garbage
// collector never does if its watch was broken while the job was replaced.
func (s Store) removeLeftover(ctx context.Context, job *trainerv1.TrainJob) error {
	var snapshot corev1.ConfigMap
	if err := s.Live.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: Name(job)}, &snapshot); err != nil {
		return client.IgnoreNotFound(err)
	}
	owner := metav1.GetControllerOfNoCopy(&snapshot)
	if owner == nil || len(snapshot.OwnerReferences) > 1 ||
		owner.APIVersion != trainerv1.GroupVersion.String() || owner.Kind != trainerv1.TrainJobKind || owner.Name != job.Name {
		return nil
	}
	// The job in hand may itself be the earlier one, from a stale cache.
	var current trainerv1.TrainJob
	if err := s.Live.Get(ctx, client.ObjectKeyFromObject(job), &current); err != nil || current.UID == owner.UID {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(s.Client.Delete(ctx, &snapshot, client.Preconditions{UID: &snapshot.UID, ResourceVersion: &snapshot.ResourceVersion}))
}

func (s Store) readOrTake(ctx context.Context, job *trainerv1.TrainJob) (*trainerv1.TrainingRuntime, error) {
	// A job without status is new, so looking for its snapshot live would be a wasted call.
	runtime, err := s.read(ctx, job, len(job.Status.Conditions) > 0 || len(job.Status.JobsStatus) > 0)
	if lifecycle.Finished(job) {
		if _, refused := errors.AsType[*lifecycle.StateError](err); refused {
			return nil, nil
		}
		return runtime, err
	}
	if runtime != nil || err != nil {
		return runtime, err
	}

	// Live, so that a job applied together with a change to its runtime gets that change.
	if runtime, err = Runtime(ctx, s.Live, job); err == nil {
		err = s.take(ctx, job, runtime)
	}
	if apierrors.IsAlreadyExists(err) || errors.Is(err, ErrNoRuntime) {
		if earlier, readErr := s.read(ctx, job, true); earlier != nil || readErr != nil {
			return earlier, readErr
		}
	}
	if err != nil {
		return nil, err
	}
	return runtime, nil
}

// Read returns the job's snapshot, or nil if it has none.
func (s Store) Read(ctx context.Context, job *trainerv1.TrainJob) (*trainerv1.TrainingRuntime, error) {
	return s.read(ctx, job, true)
}

func (s Store) read(ctx context.Context, job *trainerv1.TrainJob, orLive bool) (*trainerv1.TrainingRuntime, error) {
	key := client.ObjectKey{Namespace: job.Namespace, Name: Name(job)}
	var cached, live corev1.ConfigMap
	if s.Client.Get(ctx, key, &cached) == nil {
		if runtime, err := Decode(job, &cached); err == nil {
			return runtime, nil
		}
	} else if !orLive {
		return nil, nil
	}
	if err := s.Live.Get(ctx, key, &live); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return Decode(job, &live)
}

func (s Store) take(ctx context.Context, job *trainerv1.TrainJob, runtime *trainerv1.TrainingRuntime) error {
	configMap, err := Encode(job, runtime)
	if err != nil {
		return lifecycle.Permanent(err)
	}
	if err := s.Client.Create(ctx, configMap); err != nil {
		return fmt.Errorf("creating the runtime snapshot: %w", err)
	}
	return nil
}

// Find is Runtime from a cache, or live if the cache does not have it yet.
func Find(ctx context.Context, cached, live client.Reader, job *trainerv1.TrainJob) (*trainerv1.TrainingRuntime, error) {
	if runtime, err := Runtime(ctx, cached, job); err == nil {
		return runtime, nil
	}
	return Runtime(ctx, live, job)
}

// Runtime reads the runtime that the job refers to, as it is now.
func Runtime(ctx context.Context, reader client.Reader, job *trainerv1.TrainJob) (*trainerv1.TrainingRuntime, error) {
	kind, err := Kind(job)
	if err != nil {
		return nil, err
	}
	var runtime trainerv1.TrainingRuntime
	name := job.Spec.RuntimeRef.Name
	if kind == trainerv1.TrainingRuntimeKind {
		err = reader.Get(ctx, client.ObjectKey{Namespace: job.Namespace, Name: name}, &runtime)
	} else {
		var clusterRuntime trainerv1.ClusterTrainingRuntime
		err = reader.Get(ctx, client.ObjectKey{Name: name}, &clusterRuntime)
		runtime = trainerv1.TrainingRuntime(clusterRuntime)
	}
	if apierrors.IsNotFound(err) {
		return nil, errors.Join(ErrNoRuntime, lifecycle.Blocked(lifecycle.Pending(api.ReasonMissingDependency,
			fmt.Sprintf("%s %q does not exist; the job starts once it is created", kind, name))))
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s %q: %w", kind, name, err)
	}
	if runtime.Spec.Unreadable != "" {
		return nil, errors.Join(ErrNoRuntime, lifecycle.Blocked(lifecycle.Pending(api.ReasonMissingDependency,
			fmt.Sprintf("in %s %q, %s; the job starts once that is corrected", kind, name, runtime.Spec.Unreadable))))
	}
	runtime.SetGroupVersionKind(trainerv1.GroupVersion.WithKind(kind))
	return &runtime, nil
}
