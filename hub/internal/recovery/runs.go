package recovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/hub/internal/protocol"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/text"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

const maxOtherHubs = 16

// settleRuns returns a worker's runs that have no job, having brought back or deleted those that
// the administrator has named.
func (c *Controller) settleRuns(ctx context.Context, s State, m *clusters.Member, found *yardv1.RecoveryCluster) (runs []yardv1.OrphanedRun) {
	if m.Connection == nil || s.Spec.Restoring {
		return nil
	}
	// Otherwise the hub's own copies without a job are those of jobs that were deleted a moment ago.
	listsOwn, others := s.Spec.Paused || slices.Contains(s.Spec.Unanswered, m.Name()), sets.New[types.UID]()
	m.Connection.EachCopy(ctx, func(jobCopy *trainerv1.TrainJob) {
		switch hub := jobsync.MarksOf(jobCopy).Hub; {
		case hub == c.Fleet.Hub && !listsOwn:
			return
		case hub != c.Fleet.Hub && !slices.Contains(found.TakenOver, hub):
			others.Insert(line(hub))
			return
		}
		job := &trainerv1.TrainJob{}
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(jobCopy), job, client.UnsafeDisableDeepCopy); err != nil {
			job = nil
		}
		if !protocol.IsOrphan(job, jobCopy) {
			return
		}
		run := yardv1.OrphanedRun{
			Cluster: m.Name(), Namespace: line(jobCopy.Namespace), Name: line(jobCopy.Name), CopyUID: line(jobCopy.UID), State: lifecycle.Current(jobCopy).Type,
		}
		var err error
		if slices.Contains(s.Spec.Delete, run.CopyUID) {
			err = m.Connection.Client.Delete(ctx, jobCopy.DeepCopy(), client.Preconditions{UID: &jobCopy.UID}, client.PropagationPolicy(metav1.DeletePropagationForeground))
		} else if slices.Contains(s.Spec.BringBack, run.CopyUID) {
			err = c.bringBack(ctx, m.Connection.Client, jobCopy, job)
		}
		if err != nil {
			run.Problem = describe(m, err)
		}
		runs = append(runs, run)
	})
	found.OtherHubs = sets.List(others)[:min(others.Len(), maxOtherHubs)]
	slices.SortFunc(runs, func(a, b yardv1.OrphanedRun) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return runs
}

func line[S ~string](s S) S { return S(text.Line(string(s), 63)) }

// bringBack makes a restored job from a copy, and a runtime from the copy's. The job then adopts the copy.
func (c *Controller) bringBack(ctx context.Context, worker client.Reader, cached, namesake *trainerv1.TrainJob) error {
	if namesake != nil {
		return errors.New("the hub has another job of this name; delete that job, or this run")
	}
	var jobCopy trainerv1.TrainJob
	var theirs trainerv1.TrainingRuntime
	if err := errors.Join(
		worker.Get(ctx, client.ObjectKeyFromObject(cached), &jobCopy),
		worker.Get(ctx, client.ObjectKey{Namespace: cached.Namespace, Name: cached.Spec.RuntimeRef.Name}, &theirs),
	); err != nil {
		return fmt.Errorf("reading the run: %w", err)
	}
	runtime := &trainerv1.TrainingRuntime{
		ObjectMeta: metav1.ObjectMeta{Namespace: cached.Namespace, Name: cached.Spec.RuntimeRef.Name, Labels: jobsync.Portable(theirs.Labels)}, Spec: theirs.Spec,
	}
	if err := c.Client.Create(ctx, runtime); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating its runtime: %w", err)
	}
	return client.IgnoreAlreadyExists(c.Client.Create(ctx, jobOf(client.ObjectKeyFromObject(cached), &jobCopy)))
}

// jobOf returns as much of a job as its copy knows, which is neither its deadline nor its TTL.
func jobOf(key client.ObjectKey, jobCopy *trainerv1.TrainJob) *trainerv1.TrainJob {
	job := &trainerv1.TrainJob{ObjectMeta: metav1.ObjectMeta{
		Namespace: key.Namespace, Name: key.Name, Labels: jobsync.Portable(jobCopy.Labels), Annotations: jobsync.Portable(jobCopy.Annotations),
	}}
	marks := jobsync.MarksOf(jobCopy)
	delete(job.Labels, api.LabelRestoreName)
	job.Labels[api.LabelRestore] = "run-" + utilrand.String(8)
	if marks.FenceAfter > 0 {
		job.Annotations[api.AnnotationReschedule] = "true"
	}
	if timeout := jobCopy.Annotations[api.AnnotationStallTimeout]; timeout != "" {
		job.Annotations[api.AnnotationStallTimeout] = timeout
	}
	job.Spec.RuntimeRef, job.Spec.Trainer, job.Spec.Initializer = jobCopy.Spec.RuntimeRef, jobCopy.Spec.Trainer, jobCopy.Spec.Initializer
	job.Spec.RuntimePatches, job.Spec.Suspend = patches.UserPatches(jobCopy), new(marks.Hold == api.HoldSuspend)
	return job
}
