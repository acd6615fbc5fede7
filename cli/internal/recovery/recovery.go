// Package recovery reads and edits a hub's Recovery.
package recovery

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/text"
)

const (
	// patience bounds the wait for workers that are expected to answer. It outlasts a dead hub's Lease.
	patience = 90 * time.Second
	// quietAfter is how long restored jobs are waited for once no more of them find their runs.
	quietAfter = 10 * time.Second
)

// Errors that callers tell apart.
var (
	ErrOldHub = errors.New("this cluster has no Recovery API; upgrade the hub chart, or name the hub with --context")
	ErrAlive  = errors.New("refusing to take over from a hub that is alive")
)

// Get returns the hub's Recovery, which has no UID if it does not exist.
func Get(ctx context.Context, hub *remote.Cluster) (*yardv1.Recovery, error) {
	state := &yardv1.Recovery{ObjectMeta: metav1.ObjectMeta{Name: yardv1.RecoveryName}}
	err := hub.Get(ctx, client.ObjectKeyFromObject(state), state)
	if meta.IsNoMatchError(err) {
		err = ErrOldHub
	}
	return state, client.IgnoreNotFound(err)
}

// Edit changes the Recovery, and returns it once the hub has acted on that.
func Edit(ctx context.Context, hub *remote.Cluster, change func(*yardv1.RecoverySpec)) (*yardv1.Recovery, error) {
	if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		state, err := Get(ctx, hub)
		if change(&state.Spec); err != nil {
			return err
		} else if state.UID == "" {
			return hub.Create(ctx, state)
		}
		return hub.Update(ctx, state)
	}); err != nil {
		return nil, err
	}
	return Await(ctx, hub, func(*yardv1.Recovery) string { return "" })
}

// Await returns the Recovery once its status is current, and waitingFor names nothing.
func Await(ctx context.Context, hub *remote.Cluster, waitingFor func(*yardv1.Recovery) string) (state *yardv1.Recovery, _ error) {
	err := remote.Await(ctx, func() (_ string, err error) {
		if state, err = Get(ctx, hub); err != nil || state.Status.ObservedGeneration < state.Generation {
			return "the hub to act on the change, which is stored; check the pods of Deployment " + api.HubName, err
		}
		return waitingFor(state), nil
	})
	return state, err
}

// TakeOver has the hub take over from others, and waits for the workers that are about to answer.
// With ErrAlive it has withdrawn the order.
func TakeOver(ctx context.Context, hub *remote.Cluster, others []types.UID, force bool, notes io.Writer) error {
	if len(others) == 0 {
		return nil
	}
	var before []yardv1.Predecessor
	var fleet yardv1.WorkerClusterList
	_, err := Edit(ctx, hub, func(spec *yardv1.RecoverySpec) {
		before = slices.Clone(spec.TakeOver)
		spec.TakeOver = slices.DeleteFunc(spec.TakeOver, func(p yardv1.Predecessor) bool { return slices.Contains(others, p.Hub) })
		for _, other := range others {
			spec.TakeOver = append(spec.TakeOver, yardv1.Predecessor{Hub: other, Force: force})
		}
	})
	if err := errors.Join(err, hub.List(ctx, &fleet)); err != nil {
		return err
	}
	term.Say(notes, "Taking over from hub %s, which can take four of the workers' heartbeats.", others[0])
	var alive *yardv1.RecoveryCluster
	began := time.Now()
	if _, err := Await(ctx, hub, func(state *yardv1.Recovery) string {
		clusters := state.Status.Clusters
		if i := slices.IndexFunc(clusters, func(c yardv1.RecoveryCluster) bool { return len(c.Alive) > 0 }); i >= 0 {
			alive = &clusters[i]
		} else if time.Since(began) < patience && (len(clusters) < len(fleet.Items) || slices.ContainsFunc(clusters, isPending)) {
			return "the workers to answer"
		}
		return ""
	}); err != nil || alive == nil {
		return err
	}
	_, err = Edit(ctx, hub, func(spec *yardv1.RecoverySpec) { spec.TakeOver = before })
	return errors.Join(fmt.Errorf("%w (on %s: %s); shut it down and try again, or give --force", ErrAlive, alive.Name, alive.Message), err)
}

func isPending(cluster yardv1.RecoveryCluster) bool { return cluster.Pending }

// Settle returns the Recovery once the hub has done what it can by itself.
func Settle(ctx context.Context, hub *remote.Cluster) (*yardv1.Recovery, error) {
	waiting, since := int32(0), time.Now()
	return Await(ctx, hub, func(state *yardv1.Recovery) string {
		if state.Status.RestoredJobsWaiting != waiting {
			waiting, since = state.Status.RestoredJobsWaiting, time.Now()
		}
		if time.Since(since) < quietAfter && (waiting > 0 || slices.ContainsFunc(state.Status.Clusters, isPending) || listsRestored(ctx, hub, state)) {
			return "the restored jobs to find their runs"
		}
		return ""
	})
}

// listsRestored tells whether a run has a job of its name, which may be newer than the status.
func listsRestored(ctx context.Context, hub *remote.Cluster, state *yardv1.Recovery) bool {
	return slices.ContainsFunc(state.Status.Runs, func(run yardv1.OrphanedRun) bool {
		return run.Problem == "" && hub.Get(ctx, client.ObjectKey{Namespace: run.Namespace, Name: run.Name}, &trainerv1.TrainJob{}) == nil
	})
}

// Obstacle says why a recovery may not end, if it is to go on without these clusters.
func Obstacle(state *yardv1.Recovery, without []string) error {
	if state.Spec.Restoring {
		return errors.New("a restore is under way or was interrupted; run it again")
	}
	for _, cluster := range state.Status.Clusters {
		if !cluster.Answered && !slices.Contains(without, cluster.Name) && !slices.Contains(state.Spec.Unanswered, cluster.Name) {
			return fmt.Errorf("%s has not answered (%s); mend it, or give --without %[1]s, which may run its jobs a second time", cluster.Name, cluster.Message)
		}
	}
	if runs := len(state.Status.Runs) + int(state.Status.OmittedRuns); runs > 0 && state.Spec.Paused {
		return fmt.Errorf("the workers have %s without a job; use kubectl trainyard recovery bring-back or delete on each", text.Count(runs, "run"))
	}
	return nil
}
