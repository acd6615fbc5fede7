package dispatch

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
)

// look reads the copy and its JobSet live.
func (p *pass) look(ctx context.Context, f *facts, member *clusters.Member, seen *observation) error {
	worker, err := p.worker(member)
	if err != nil {
		return err
	}
	copyUID, live, set := p.job.Status.Placement.CopyUID, &trainerv1.TrainJob{}, &jobset.JobSet{}
	if err := worker.Get(ctx, p.key, live); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the copy on %s: %w", member.Name(), err)
	}
	if seen.copy, seen.look = nil, (&look{}); live.UID == copyUID {
		seen.copy, f.missingSince = live, time.Time{}
	} else if f.missingSince.IsZero() {
		f.missingSince = p.alarm.Now
	}
	p.note(member, seen.copy)
	p.fresh = false

	err = worker.Get(ctx, p.key, set)
	if seen.look.remains = err == nil && madeFor(set, copyUID); seen.look.remains {
		if seen.look.result = jobsets.Result(set); seen.look.result.Final() && seen.copy != nil {
			seen.copy.Status.JobsStatus = jobsets.JobsStatus(set)
		}
	} else if client.IgnoreNotFound(err) == nil && seen.copy == nil {
		// Any JobSet that has the name now is someone else's, and so are its pods.
		var pods corev1.PodList
		err = worker.List(ctx, &pods, client.InNamespace(p.key.Namespace), client.MatchingLabels{jobset.JobSetNameKey: p.key.Name})
		seen.look.remains = slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool {
			foreign := set.UID != "" && pod.Labels[jobset.JobSetUIDKey] == string(set.UID)
			return !foreign && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed
		})
	}
	if apierrors.IsForbidden(err) {
		// The namespace was closed or deleted, so time is all that can show that the pods are gone.
		seen.look.remains = seen.copy == nil && !p.alarm.Passed(f.missingSince.Add(f.gracePeriod+p.FenceMargin))
	} else if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("looking for the job's result on %s: %w", member.Name(), err)
	}
	return nil
}

// madeFor tells whether a JobSet is, or until it was orphaned was, this copy's.
func madeFor(set *jobset.JobSet, copyUID types.UID) bool {
	if owner := metav1.GetControllerOfNoCopy(set); owner != nil {
		return owner.UID == copyUID
	}
	return set.Annotations[api.AnnotationMadeFor] == string(copyUID)
}
