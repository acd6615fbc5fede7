package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/join"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/text"
)

func newLeave(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "leave CLUSTER",
		Short: "Remove a cluster from the fleet",
		Long: `Remove a cluster once the hub has no job left on it, finished jobs included. Until then it takes no new jobs.
This cannot be taken back, so look first with: kubectl trainyard drain CLUSTER --dry-run

With --force, jobs that may be rescheduled move, other unfinished jobs fail, and the logs of all are lost.`,
		Args:              arguments("CLUSTER"),
		ValidArgsFunction: firstOnly(s.completeClusters),
	}
	var worker workerFlags
	worker.addTo(s, command, "to revoke the hub's token there too")
	force := command.Flags().Bool("force", false, "Give up the cluster's jobs instead of waiting for them")
	timeout := addTimeout(command, 2*time.Minute, "How long to wait for the removal, which goes on afterwards")

	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		hub, cluster, err := s.cluster(ctx, args[0])
		if err != nil {
			return err
		}
		var tokens join.Tokens
		if worker.given() {
			workerClient, err := worker.connect(s)
			if err != nil {
				return err
			}
			if tokens, err = join.TokensOf(ctx, hub, workerClient, cluster); err != nil {
				return err
			}
		}
		if err := s.remove(ctx, hub, cluster, *force, timeout); err != nil {
			return err
		}
		term.Say(s.Out, "Cluster %s has left the fleet.", cluster.Name)
		if worker.given() {
			revoked, err := tokens.Revoke(ctx, "")
			term.Say(s.Out, "Revoked %s.", text.Count(revoked, "token"))
			return err
		}
		// The cluster has left, so a failure here only costs the hint.
		if hubID, err := hub.Identity(ctx); err == nil && cluster.Spec.ClusterProfileRef.Name == "" {
			holder := string(hubID)
			if cluster.Spec.Tunnel {
				holder = "tunnel"
			}
			term.Say(s.ErrOut, "To revoke the token that join made, run on the worker: kubectl delete secrets -A -l %s=%s", api.LabelTokenFor, holder)
		}
		return nil
	}
	return command
}

// remove deletes a WorkerCluster and waits until it is gone.
func (s *session) remove(ctx context.Context, hub *remote.Cluster, cluster *yardv1.WorkerCluster, force bool, timeout *timeLimit) error {
	if force {
		before := cluster.DeepCopy()
		metav1.SetMetaDataAnnotation(&cluster.ObjectMeta, api.AnnotationForceDelete, "true")
		if err := hub.Patch(ctx, cluster, client.MergeFrom(before)); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if err := hub.Delete(ctx, cluster, client.Preconditions{UID: &cluster.UID}); client.IgnoreNotFound(err) != nil {
		return err
	}
	err := timeout.run(ctx, func(ctx context.Context) error { return s.awaitRemoval(ctx, hub, cluster) })
	switch {
	case !errors.Is(err, remote.ErrTimeout):
		return err
	case force:
		return fmt.Errorf("%w; the hub carries on with it", err)
	}
	return fmt.Errorf("%w; it leaves once its jobs are deleted, or give them up with --force", err)
}

// awaitRemoval passes on what the hub says that it waits for.
func (s *session) awaitRemoval(ctx context.Context, hub *remote.Cluster, cluster *yardv1.WorkerCluster) error {
	said := ""
	return remote.Await(ctx, func() (string, error) {
		var now yardv1.WorkerCluster
		if err := hub.Get(ctx, client.ObjectKeyFromObject(cluster), &now); apierrors.IsNotFound(err) || err == nil && now.UID != cluster.UID {
			return "", nil
		} else if err != nil {
			return "", err
		}
		if deleting := meta.FindStatusCondition(now.Status.Conditions, api.ConditionDeleting); deleting != nil && deleting.Message != said {
			said = deleting.Message
			term.Say(s.ErrOut, "Cluster %s: %s", cluster.Name, said)
		}
		return "cluster " + cluster.Name + " to leave", nil
	})
}
