package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

const (
	// endless is the run time, in seconds, of a pod that runs until the faults are over.
	endless     = 3600
	mostPending = 40
)

func jobName(i int) string { return fmt.Sprintf("job-%d", i) }

// work plays the users. Every choice is drawn before the first is acted on.
func (t *trial) work(ctx context.Context) error {
	random := t.random(workStream)
	stories := make([]action, t.Jobs)
	for i := range stories {
		stories[i] = inTurn(pause(between(random, 0, t.Window)), t.story(random, jobName(i)))
	}
	return steps.Together(ctx, stories...)
}

// story is all that one user does with one name.
func (t *trial) story(random *rand.Rand, name string) action {
	job := t.drawJob(random, name)
	submit := func(ctx context.Context) error { return t.submitInTurn(ctx, job) }
	// Many of these pauses are short enough to land in the middle of dispatch.
	think := func() action { return pause(between(random, 0, 4*time.Second) >> random.IntN(6)) }
	suspend := func(suspend bool) action {
		return func(ctx context.Context) error { return t.editJob(ctx, job, kit.Suspend(suspend)) }
	}
	policy := pick(random, metav1.DeletePropagationBackground, metav1.DeletePropagationForeground)
	remove := func(ctx context.Context) error {
		t.remember(job.UID, t.script.Abandoned)
		return t.deleteJob(ctx, job, policy)
	}

	switch draw := random.IntN(100); {
	case draw < 15:
		return inTurn(submit, think(), suspend(true), think(), suspend(false), t.counting(Suspensions))
	case draw < 20:
		kit.Suspend(true)(job)
		return inTurn(submit, think(), suspend(false), t.counting(Suspensions))
	case draw < 28:
		return inTurn(submit, think(), remove, t.counting(Deletions))
	case draw < 40:
		successor := t.drawJob(random, name)
		resubmit := func(ctx context.Context) error { return t.submit(ctx, successor, 2) }
		return inTurn(submit, think(), remove, t.counting(Deletions), resubmit, t.counting(Recreations))
	case draw < 50 && t.Wide:
		return inTurn(submit, think(), think(), t.askToMove(job))
	}
	return submit
}

// submitInTurn slows the users down on a slow machine, where a backlog would starve the faults' probes.
func (t *trial) submitInTurn(ctx context.Context, job *trainerv1.TrainJob) error {
	t.turnstile.Lock()
	defer t.turnstile.Unlock()
	if err := insist(ctx, "waiting to submit "+job.Name, func(context.Context) error {
		waiting := slices.DeleteFunc(t.jobs(), func(job *trainerv1.TrainJob) bool {
			return len(job.Status.Conditions) > 0 && !meta.IsStatusConditionTrue(job.Status.Conditions, api.ConditionPending)
		})
		if len(waiting) >= mostPending {
			return fmt.Errorf("%d jobs are pending, such as %s: %+v", len(waiting), waiting[0].Name, waiting[0].Status.Conditions)
		}
		return nil
	}); err != nil {
		return err
	}
	return t.submit(ctx, job, 1)
}

func (t *trial) counting(counter Counter) action {
	return func(context.Context) error {
		t.count(counter)
		return nil
	}
}

func (t *trial) drawJob(random *rand.Rand, name string) *trainerv1.TrainJob {
	job := kit.Job(t.namespace, name, kit.RunFor(pick(random, 0.1, 0.5, 1, 1, 2, 4, 8, endless)))
	type trait struct {
		percent int
		option  kit.Option
	}
	traits := []trait{
		{40, kit.Reschedule()},
		{15, kit.Env(fleet.EnvExitCode, "1")},
		// Within the runtime's grace period, on which the fence relies.
		{30, kit.Env(fleet.EnvStopSeconds, "1")},
		{50, kit.TTL(pick[int32](random, 0, 0, 2, 10))},
		{15, kit.Deadline(pick[int64](random, 1, 3, 10))},
		{15, usesSecret},
	}
	if t.Wide {
		traits = append(traits, trait{20, kit.Nodes(2, 0)}, trait{30, kit.Labelled(kueueconstants.QueueLabel, fleet.QueueName)}, trait{15, kit.Runtime(trainerv1.TrainingRuntimeKind, volumeRuntime)})
	}
	for _, trait := range traits {
		if random.IntN(100) < trait.percent {
			trait.option(job)
		}
	}
	return job
}

func usesSecret(job *trainerv1.TrainJob) {
	job.Spec.Trainer.Env = append(job.Spec.Trainer.Env, corev1.EnvVar{Name: "TOKEN", ValueFrom: &corev1.EnvVarSource{
		SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: secretName}, Key: secretKey},
	}})
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
