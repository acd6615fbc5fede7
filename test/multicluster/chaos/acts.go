package chaos

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

// askToMove does as a user would, who cannot know whether the job has a cluster just now.
func (t *trial) askToMove(job *trainerv1.TrainJob) action {
	return func(ctx context.Context) error {
		t.remember(job.UID, t.script.Moved)
		_, _ = t.Hub.Kubectl(ctx, "trainyard", "move", job.Name, "-n", job.Namespace)
		return nil
	}
}

// move makes sure of one move of a running job, by request, with the hub killed as it goes on.
func (t *trial) move(ctx context.Context) error {
	random := t.random(actStream)
	from := pick(random, t.Workers()...)
	job := t.newProbe(kit.On(from.Name), kit.Nodes(2, 0))
	return steps.InOrder(ctx, t.startOn(job), t.askToMove(job), pause(between(random, 0, time.Second)), t.restart(t.Hub, fleet.Controller, 0, HubKills), t.awaitRunning(job, from.Name))
}

// removeAndRejoin takes a worker away from under a job that may move and one that may not.
func (t *trial) removeAndRejoin(ctx context.Context) error {
	worker := apart(t.Workers())[t.seed%2]
	mobile, rooted := t.newProbe(kit.On(worker.Name), kit.Reschedule()), t.newProbe(kit.On(worker.Name))
	if err := steps.Together(ctx, t.startOn(mobile), t.startOn(rooted)); err != nil {
		return err
	}
	t.script.Removed, t.script.RemovedAt = worker.Name, time.Now()
	t.announce(Removals, worker.Name)
	if _, err := t.Hub.Kubectl(ctx, "trainyard", "leave", worker.Name, "--force"); err != nil {
		return err
	}
	if err := errors.Join(t.awaitRunning(mobile, worker.Name)(ctx), t.Hub.Register(ctx, worker)); err != nil {
		return err
	}
	return errors.Join(t.configure(worker, ctx), t.Hub.AwaitReady(ctx, worker.Name))
}

// crowd gives one idle worker a job for all its GPUs that can never start, a stream of small jobs
// that would keep it busy for ever, and then a large one.
func (t *trial) crowd(ctx context.Context) error {
	// The first small job outlasts the time from which no other may pass the large one.
	const gap, longest, stream = 1500 * time.Millisecond, reserveAfter + holdMargin + 5*time.Second, 30 * time.Second
	on := kit.On(pick(t.random(actStream), t.Workers()...).Name)
	blocked, large := t.newProbe(on, kit.Nodes(2, 4), lacksSecret), t.newProbe(on, kit.Nodes(2, 4), kit.RunFor(0.1))
	small := func(ctx context.Context, runs time.Duration) (*trainerv1.TrainJob, error) {
		job := t.newProbe(on, kit.Nodes(1, 1), kit.RunFor(runs.Seconds()))
		err := t.submit(ctx, job, 1)
		t.remember(job.UID, t.script.Small)
		return job, err
	}
	if err := inTurn(func(ctx context.Context) error { return t.submit(ctx, blocked, 1) }, t.awaitState(blocked, api.ConditionPending, api.ReasonMissingDependency))(ctx); err != nil {
		return err
	}
	first, err := small(ctx, longest)
	if err != nil {
		return err
	}
	// If it never runs, the checker says so.
	waiting, stop := context.WithTimeout(ctx, stream)
	defer stop()
	_ = t.awaitRunning(first, "")(waiting)
	err = t.submit(ctx, large, 1)
	t.script.Blocked, t.script.Large = blocked.UID, large.UID
	for began := time.Now(); err == nil && time.Since(began) < stream && large.Status.Placement == nil; {
		_, err = small(ctx, time.Second)
		err = errors.Join(err, steps.Pause(ctx, gap), t.Hub.Client.Get(ctx, client.ObjectKeyFromObject(large), large))
	}
	t.remember(blocked.UID, t.script.Abandoned)
	return errors.Join(err, t.deleteJob(ctx, blocked, metav1.DeletePropagationBackground), insist(ctx, "waiting for the crowd's results", t.finishJobs))
}

func lacksSecret(job *trainerv1.TrainJob) {
	usesSecret(job)
	job.Spec.Trainer.Env[len(job.Spec.Trainer.Env)-1].ValueFrom.SecretKeyRef.Name = "missing"
}

func (t *trial) awaitState(job *trainerv1.TrainJob, state, reason string) action {
	return func(ctx context.Context) error {
		return insist(ctx, "waiting for "+job.Name+" to show "+reason, func(ctx context.Context) error {
			var now trainerv1.TrainJob
			err := t.Hub.Client.Get(ctx, client.ObjectKeyFromObject(job), &now)
			if found := meta.FindStatusCondition(now.Status.Conditions, state); err == nil && (found == nil || found.Reason != reason) {
				err = fmt.Errorf("it has conditions %+v", now.Status.Conditions)
			}
			return err
		})
	}
}
