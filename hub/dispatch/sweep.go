package dispatch

import (
	"context"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// sweep deletes this hub's copies that the job, if any, does not name and never can.
func (p *pass) sweep(ctx context.Context) (errs error) {
	for _, found := range p.copies {
		if found.DeletionTimestamp != nil || !isStray(p.job, found.TrainJob, p.Fleet.Hub, found.member.Forced()) || p.copyWrites.Stale(p.key, found) {
			continue
		}
		if _, err := p.worker(found.member); err != nil {
			errs = errors.Join(errs, err)
			continue
		}
		// If the job has changed, its event brings another pass.
		if current, err := p.isCurrent(ctx); !current {
			return errors.Join(errs, err)
		}
		errs = errors.Join(errs, p.remove(ctx, found, false))
	}
	return errs
}

// isStray tells whether a copy is this hub's to delete. Job is nil if it is gone. What it says of
// one version of a job holds for every later one.
func isStray(job, jobCopy *trainerv1.TrainJob, hub types.UID, forced bool) bool {
	switch marks := jobsync.MarksOf(jobCopy); {
	case marks.Hub != hub:
		return false
	case job == nil || job.UID != marks.Job:
		return true
	case isPlaced(job) && job.Status.Placement.CopyUID == jobCopy.UID:
		state := lifecycle.Current(job)
		return state.Is(api.ConditionFailed, api.ReasonDeadlineExceeded) || state.Is(api.ConditionFailed, api.ReasonWorkerLost) || state.Final() && forced
	case isPlaced(job):
		return marks.Attempt <= attemptOf(job)
	default:
		return marks.Attempt < attemptOf(job) || lifecycle.Finished(job)
	}
}

// remove deletes a copy in the foreground, so that once it is gone its pods are too. With asRead it
// does so only if the copy has not changed, and so has no result that the hub has not seen.
func (p *pass) remove(ctx context.Context, found located, asRead bool) error {
	worker, err := p.worker(found.member)
	if err != nil {
		return err
	}
	target := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{Namespace: found.Namespace, Name: found.Name}}
	preconditions := client.Preconditions{UID: &found.UID}
	if asRead {
		preconditions.ResourceVersion = &found.ResourceVersion
	}
	if err := worker.Delete(ctx, target, preconditions, client.PropagationPolicy(metav1.DeletePropagationForeground)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting the copy on %s: %w", found.member.Name(), err)
	}
	p.copyWrites.Deleted(p.key, found)
	log.FromContext(ctx).V(1).Info("Deleted a copy", "cluster", found.member.Name())
	return nil
}
