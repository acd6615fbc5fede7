package chaos

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// burst is how many jobs are on their way when the hub is lost.
const burst = 8

// loseAndRestore kills the hub amid a burst of jobs, backs it up, deletes every job, and restores
// them. The workers run on meanwhile, and the next hub is killed too, as it takes the runs back.
func (t *trial) loseAndRestore(ctx context.Context) error {
	random, file := t.random(restoreStream), filepath.Join(t.Dir(), t.namespace+".backup")
	defer os.Remove(file)
	for i := range burst {
		if err := t.submit(ctx, t.drawJob(random, fmt.Sprint("last-", i)), 1); err != nil {
			return err
		}
	}
	trainyard := func(args ...string) action {
		return func(ctx context.Context) error {
			return insist(ctx, "running "+args[0], func(ctx context.Context) error {
				_, err := t.Hub.Kubectl(ctx, append([]string{"trainyard"}, args...)...)
				return err
			})
		}
	}
	finish := func(ctx context.Context) error {
		return insist(ctx, "ending the recovery", func(ctx context.Context) error {
			// The runs without a job are those of jobs that their users had deleted.
			_, deleteErr := t.Hub.Kubectl(ctx, "trainyard", "recovery", "delete", "--all")
			_, err := t.Hub.Kubectl(ctx, "trainyard", "recovery", "finish")
			return errors.Join(deleteErr, err)
		})
	}
	return inTurn(
		pause(between(random, 0, 300*time.Millisecond)), trainyard("recovery", "start"),
		func(context.Context) error {
			t.announce(Restores, t.namespace)
			t.Hub.Controller().Stop()
			return nil
		},
		trainyard("backup", file), t.loseJobs, t.Hub.ReplaceController,
		trainyard("restore", file), t.restart(t.Hub, fleet.Controller, 0, HubKills), finish,
	)(ctx)
}

func (t *trial) loseJobs(ctx context.Context) error {
	var jobs trainerv1.TrainJobList
	if err := t.Hub.Client.List(ctx, &jobs, client.InNamespace(t.namespace)); err != nil {
		return err
	}
	for _, job := range jobs.Items {
		// Whoever really loses the hub loses the runs beside it too, so those jobs stay.
		if placed := job.Status.Placement; job.DeletionTimestamp != nil || placed != nil && placed.Cluster == fleet.LocalName {
			continue
		}
		t.remember(job.UID, t.script.Lost)
		if err := t.Hub.Client.Delete(ctx, &job); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
