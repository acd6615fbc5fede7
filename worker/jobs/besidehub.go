package jobs

import (
	"context"
	"fmt"

	"gomodules.xyz/jsonpatch/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/status"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// Beside the hub, a job's copy is a TrainJobCopy, and the hub's job itself owns what is made for it.
// Only then does Kueue see the JobSet as part of a job that it has admitted, and not queue it again.

// ownerOf returns the job as what is made for it refers to it.
func (c *Controller) ownerOf(job *trainerv1.TrainJob) *trainerv1.TrainJob {
	if !c.BesideHub {
		return job
	}
	owner := *job
	owner.TypeMeta, owner.UID = metav1.TypeMeta{}, jobsync.MarksOf(job).Job
	return &owner
}

// owns tells whether an object was made for the job. A JobSet of an earlier attempt has the same owner.
func (c *Controller) owns(job *trainerv1.TrainJob, object metav1.Object) bool {
	madeFor, isJobSet := object.GetAnnotations()[api.AnnotationMadeFor]
	return metav1.IsControlledBy(object, c.ownerOf(job)) && (!c.BesideHub || !isJobSet || madeFor == string(job.UID))
}

// prepareBesideHub tells whether the copy, which is nil if there is none, is ready to be run as any other.
func (c *Controller) prepareBesideHub(ctx context.Context, key client.ObjectKey, jobCopy *trainerv1.TrainJob) (ready bool, err error) {
	if jobCopy != nil && jobCopy.Annotations[api.AnnotationInheritedJobSet] != "" && !lifecycle.HadJobSet(jobCopy) {
		return false, c.inherit(ctx, jobCopy)
	}
	cached, err := c.JobSets.Reader(ctx)
	if cached == nil {
		return err == nil, err
	}
	var set jobset.JobSet
	if err := cached.Get(ctx, key, &set); err != nil {
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	}
	owner, madeFor := metav1.GetControllerOfNoCopy(&set), jobsets.MadeFor(&set)
	if owner == nil || owner.Kind != trainerv1.TrainJobKind || owner.UID == madeFor || jobCopy != nil && jobCopy.UID == madeFor {
		return true, nil
	}
	// The garbage collector will not take the JobSet of a copy that has gone.
	var live trainerv1.TrainJob
	if err := c.Live.Get(ctx, key, &live); client.IgnoreNotFound(err) != nil || live.UID == madeFor && live.DeletionTimestamp == nil || set.DeletionTimestamp != nil {
		return false, client.IgnoreNotFound(err)
	}
	return false, client.IgnoreNotFound(status.DeleteExactly(ctx, c.Client, &set))
}

// inherit gives a recorded copy the JobSet that its job had as a standalone job. If that is gone, the copy fails for it.
func (c *Controller) inherit(ctx context.Context, before *trainerv1.TrainJob) error {
	if jobsync.MarksOf(before).Hold == api.HoldDispatch {
		return nil
	}
	var set jobset.JobSet
	uid := types.UID(before.Annotations[api.AnnotationInheritedJobSet])
	if err := c.Live.Get(ctx, client.ObjectKeyFromObject(before), &set); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the JobSet: %w", err)
	}
	if set.UID == uid {
		marks := merged(set.Annotations, map[string]string{api.AnnotationMadeFor: string(before.UID)})
		if err := c.patchJobSet(ctx, &set, jsonpatch.NewOperation("add", "/metadata/annotations", marks)); err != nil {
			return err
		}
	}
	jobCopy := before.DeepCopy()
	jobCopy.Status.Execution = &trainerv1.Execution{JobSetUID: uid, Scheduled: true}
	return c.status.Write(ctx, before, jobCopy)
}
