package dispatch

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/hub/internal/protocol"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/podfailure"
	"github.com/trainyard-dev/trainyard/internal/pods"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// createCopy returns the new copy, or what has its name already.
func (c *Controller) createCopy(ctx context.Context, s *scope, m *clusters.Member, in protocol.Input, step protocol.Create) (*trainerv1.TrainJob, error) {
	if err := ensureNamespace(ctx, m, s.key.Namespace); err != nil {
		return nil, err
	}
	job, runtime, err := forWorker(in.Job, s.runtime)
	if err == nil {
		_, err = c.ensureRuntime(ctx, m, runtime, step.Recheck)
	}
	if err != nil {
		return nil, err
	}
	created := jobsync.CopyOf(job, jobsync.Target{
		Hub: in.Info.Hub, Attempt: step.Attempt, Runtime: runtime.Name, FenceAfter: step.FenceAfter, HideOutput: c.HideOutput,
		BesideHub: m.Report.BesideHub, Kueue: m.Report.Kueue, DefaultQueue: m.Object.Spec.DefaultQueue, StallTimeout: in.Info.Settings.StallTimeout,
	})
	if owners := sharedOwnersOf(s.needs.References); m.Report.SharedOwners && owners != "" {
		created.Annotations[api.AnnotationSharedOwners] = owners
	}
	if err = m.Connection.Client.Create(ctx, created); apierrors.IsAlreadyExists(err) {
		created = &trainerv1.TrainJob{}
		err = m.Connection.Client.Get(ctx, s.key, created)
	}
	if err != nil {
		return nil, fmt.Errorf("creating the job's copy: %w", err)
	}
	return created, nil
}

func (c *Controller) patchCopy(ctx context.Context, m *clusters.Member, memory protocol.Memory, step protocol.Patch) (*trainerv1.TrainJob, error) {
	patched := step.To.DeepCopy()
	// Nobody applies a copy. One empty entry ends field tracking, which makes each later write cheaper.
	patched.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	if err := m.Connection.Client.Patch(ctx, patched, client.MergeFromWithOptions(step.From.TrainJob, client.MergeFromWithOptimisticLock{})); err != nil {
		return nil, fmt.Errorf("updating the job's copy: %w", err)
	}
	c.copyWrites.Wrote(copyKey{m.Name(), client.ObjectKeyFromObject(patched)}, patched)
	if jobsync.MarksOf(patched).Hold == "" && !memory.Eligible.IsZero() {
		dispatchLatency.Observe(c.clock.Since(memory.Eligible).Seconds())
	}
	return patched, nil
}

// deleteCopy deletes in the foreground, so that once a copy is gone its pods are too.
func (c *Controller) deleteCopy(ctx context.Context, m *clusters.Member, step protocol.Delete) error {
	found := step.Copy.TrainJob
	preconditions := client.Preconditions{UID: &found.UID}
	if step.AsRead {
		preconditions.ResourceVersion = &found.ResourceVersion
	}
	target := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: found.Namespace, Name: found.Name}}
	if err := m.Connection.Client.Delete(ctx, target, preconditions, client.PropagationPolicy(metav1.DeletePropagationForeground)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the copy on %s: %w", m.Name(), err)
	}
	c.copyWrites.Deleted(copyKey{m.Name(), client.ObjectKeyFromObject(found)}, found)
	log.FromContext(ctx).V(1).Info("Deleted a copy", "cluster", m.Name())
	return nil
}

// readLive returns the copy with this UID, or nil, and the state of its JobSet.
func (c *Controller) readLive(ctx context.Context, m *clusters.Member, key client.ObjectKey, copyUID types.UID) (*trainerv1.TrainJob, protocol.JobSet, error) {
	worker, live, set := m.Connection.Client, &trainerv1.TrainJob{}, &jobset.JobSet{}
	var state protocol.JobSet
	if err := worker.Get(ctx, key, live); client.IgnoreNotFound(err) != nil {
		return nil, state, fmt.Errorf("reading the copy on %s: %w", m.Name(), err)
	} else if live.UID != copyUID {
		live = nil
	}

	err := getSafely(ctx, worker, key, set)
	if state.Remains = err == nil && jobsets.MadeFor(set) == copyUID; state.Remains {
		if state.Result = jobsets.Result(set); state.Result.Final() && live != nil {
			live.Status.JobsStatus = jobsets.JobsStatus(set)
		}
		if state.Result.Type == api.ConditionFailed && (live == nil || !lifecycle.Finished(live)) {
			state.Failure = c.readFailure(ctx, m, set, live)
			state.Result.Message = podfailure.Explain(state.Failure, state.Result.Message)
		}
	} else if client.IgnoreNotFound(err) == nil && live == nil {
		// Any JobSet that has the name now is someone else's, and so are its pods.
		var unended metav1.PartialObjectMetadataList
		unended.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("PodList"))
		err = worker.List(ctx, &unended, client.InNamespace(key.Namespace), client.MatchingLabels{jobset.JobSetNameKey: key.Name}, client.MatchingFieldsSelector{
			Selector: fields.AndSelectors(
				fields.OneTermNotEqualSelector("status.phase", string(corev1.PodSucceeded)), fields.OneTermNotEqualSelector("status.phase", string(corev1.PodFailed))),
		})
		state.Remains = slices.ContainsFunc(unended.Items, func(pod metav1.PartialObjectMetadata) bool {
			return !pods.OfJobSet(&corev1.Pod{ObjectMeta: pod.ObjectMeta}, set.UID)
		})
	}
	if state.Hidden = apierrors.IsForbidden(err); !state.Hidden && client.IgnoreNotFound(err) != nil {
		return nil, state, fmt.Errorf("looking for the job's result on %s: %w", m.Name(), err)
	}
	return live, state, nil
}

// getSafely reads a JobSet without its spec, where a worker could put a quantity that takes hours to parse.
func getSafely(ctx context.Context, worker client.Reader, key client.ObjectKey, set *jobset.JobSet) error {
	raw := &unstructured.Unstructured{}
	raw.SetGroupVersionKind(jobset.GroupVersion.WithKind("JobSet"))
	if err := worker.Get(ctx, key, raw); err != nil {
		return err
	}
	delete(raw.Object, "spec")
	return runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, set)
}
