package jobs

import (
	"context"
	"fmt"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/podfailure"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/settings"
	"github.com/trainyard-dev/trainyard/internal/snapshot"
	jobsync "github.com/trainyard-dev/trainyard/sync"
	"github.com/trainyard-dev/trainyard/worker/diagnosis"
)

// observation is everything that a decision about one job rests on.
type observation struct {
	// Evidence has a nil JobSet if the job has none of its own.
	diagnosis.Evidence
	podFacts  podFacts
	jobSetAPI bool
	// newFailure is set if the job's last failure is no longer the stored one.
	newFailure *trainerv1.PodFailure
	// namespaceDeleted is when the deletion of the job's namespace began, or nil.
	namespaceDeleted *metav1.Time

	// runtime is nil if runtimeErr says why, or if the job is finished.
	runtime    *trainerv1.TrainingRuntime
	runtimeErr error
	policy     lifecycle.Policy
	settings   settings.Settings

	marks jobsync.Marks
	// hubSilent is true once the hub has been out of touch for the copy's fence time.
	hubSilent bool
	kueue     queueing.Admission
}

func (c *Controller) observe(ctx context.Context, job *trainerv1.TrainJob, alarm *lifecycle.Alarm) (*observation, error) {
	seen := &observation{marks: jobsync.MarksOf(job)}
	jobSets, err := c.JobSets.Reader(ctx)
	if err != nil {
		return nil, err
	}
	if seen.jobSetAPI = jobSets != nil; seen.jobSetAPI {
		if seen.JobSet, err = c.ownJobSet(ctx, jobSets, job); err != nil {
			return nil, err
		}
	}

	if lifecycle.RoleOf(job) != lifecycle.RoleCopy {
		seen.runtime, seen.runtimeErr = snapshot.Store{Client: c.Client, Live: c.Live}.Ensure(ctx, job)
	} else if !lifecycle.Finished(job) {
		// A copy's runtime is already immutable, and so needs no snapshot.
		seen.runtime, seen.runtimeErr = snapshot.Find(ctx, c.Client, c.Live, job)
	}
	seen.policy = lifecycle.PolicyOf(job, seen.runtime)
	// Admission refuses a malformed setting, and here the only effect of one is no stall timeout.
	seen.settings, _ = settings.Of(job, seen.runtime)

	if lifecycle.Finished(job) {
		return seen, seen.runtimeErr
	}

	if seen.kueue, err = c.Kueue.Observe(ctx, c.ownerOf(job)); err != nil {
		return nil, err
	}
	// A missing JobSet and a passed deadline both fail the job for good, so neither may rest on a cache.
	if seen.JobSet == nil && lifecycle.HadJobSet(job) || seen.policy.Overdue(withTimes(job, seen, alarm.Now), alarm) {
		if seen.JobSet, err = c.ownJobSet(ctx, c.Live, job); err != nil {
			return nil, err
		}
	}
	if seen.hubSilent, err = c.hubSilent(ctx, job, seen.marks, alarm); err != nil || seen.JobSet == nil {
		return seen, err
	}
	seen.podFacts = c.podHistory.recall(client.ObjectKeyFromObject(job), seen.JobSet.UID)
	if err := c.observeChildren(ctx, &seen.Evidence); err != nil {
		return nil, err
	}
	stored := lifecycle.ExecutionOf(job).LastFailure
	// A result is explained from live pods.
	if cause := podfailure.Cause(stored, seen.podFacts.failuresWith(seen.Pods)); cause != nil && (stored == nil || *cause != *stored) &&
		jobsets.Result(seen.JobSet).Type != api.ConditionFailed {
		failure, _ := c.outputOf(job, seen.Pods).WithOutput(ctx, *cause)
		seen.newFailure = &failure
	}
	seen.namespaceDeleted, err = c.namespaceDeleted(ctx, seen.JobSet)
	return seen, err
}

func (c *Controller) namespaceDeleted(ctx context.Context, set *jobset.JobSet) (*metav1.Time, error) {
	var reader client.Reader = c.Client
	if jobsets.Result(set).Type == api.ConditionFailed {
		reader = c.Live
	}
	var namespace corev1.Namespace
	err := reader.Get(ctx, client.ObjectKey{Name: set.Namespace}, &namespace)
	return namespace.DeletionTimestamp, client.IgnoreNotFound(err)
}

// ownJobSet returns the job's JobSet, or nil if there is none or it is someone else's.
func (c *Controller) ownJobSet(ctx context.Context, reader client.Reader, job *trainerv1.TrainJob) (*jobset.JobSet, error) {
	set := &jobset.JobSet{}
	switch err := reader.Get(ctx, client.ObjectKeyFromObject(job), set); {
	case apierrors.IsNotFound(err), meta.IsNoMatchError(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading the JobSet: %w", err)
	}
	recorded := job.Status.Execution
	if !c.owns(job, set) || recorded != nil && recorded.JobSetUID != "" && recorded.JobSetUID != set.UID {
		return nil, nil
	}
	return set, nil
}

// observeChildren reads the caches' own objects, which nothing here changes. It keeps to the
// job's namespace, as anyone can give a pod these labels or write an event about any UID.
func (c *Controller) observeChildren(ctx context.Context, e *diagnosis.Evidence) error {
	var jobs batchv1.JobList
	var pods corev1.PodList
	for _, list := range []client.ObjectList{&jobs, &pods} {
		if err := c.Client.List(ctx, list, client.InNamespace(e.JobSet.Namespace), client.MatchingFields{byJobSet: string(e.JobSet.UID)}, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
	}
	e.Jobs, e.Pods = jobs.Items, pods.Items

	about := []types.UID{e.JobSet.UID}
	for i := range e.Jobs {
		about = append(about, e.Jobs[i].UID)
	}
	for i := range e.Pods {
		if e.Pods[i].Status.Phase == corev1.PodPending {
			about = append(about, e.Pods[i].UID)
		}
	}
	for _, uid := range about {
		var events corev1.EventList
		if err := c.Client.List(ctx, &events, client.InNamespace(e.JobSet.Namespace), client.MatchingFields{bySubject: string(uid)}, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
		e.Warnings = append(e.Warnings, events.Items...)
	}
	return nil
}

// liveChildren lists a JobSet's Jobs or pods from the API server.
func (c *Controller) liveChildren(ctx context.Context, set *jobset.JobSet, list client.ObjectList) error {
	if err := c.Live.List(ctx, list, client.InNamespace(set.Namespace), client.MatchingLabels{jobset.JobSetUIDKey: string(set.UID)}); err != nil {
		return fmt.Errorf("listing what the JobSet runs: %w", err)
	}
	return nil
}
