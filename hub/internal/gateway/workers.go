package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/dial"
)

// keptWorkers is more than any fleet has. It only lets the clients of deleted clusters go.
const keptWorkers = 1024

// workers keeps a client for each WorkerCluster. The dispatcher's exist only on the leader.
type workers struct {
	dialer *dial.Dialer
	// byUID maps a WorkerCluster's UID to its *worker.
	byUID *lru.Cache
}

func newWorkers(dialer *dial.Dialer) *workers {
	return &workers{dialer: dialer, byUID: lru.New(keptWorkers)}
}

// connect reaches the cluster that a job is recorded on, whatever that is called now.
func (w *workers) connect(ctx context.Context, placed *trainerv1.Placement) (*worker, error) {
	var clusters yardv1.WorkerClusterList
	if err := w.dialer.Cached.List(ctx, &clusters, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("listing WorkerClusters: %w", err)
	}
	i := slices.IndexFunc(clusters.Items, func(c yardv1.WorkerCluster) bool { return c.Status.Identity == placed.ClusterID })
	if i < 0 {
		return nil, notFound(fmt.Sprintf("cluster %s has left the fleet, so the hub cannot reach the job's pods", placed.Cluster))
	}
	return w.reach(ctx, &clusters.Items[i])
}

func (w *workers) reach(ctx context.Context, cluster *yardv1.WorkerCluster) (*worker, error) {
	// For other reasons, such as a missing heartbeat, the worker's API server may well answer.
	if ready := meta.FindStatusCondition(cluster.Status.Conditions, api.ConditionReady); ready != nil &&
		ready.Status != metav1.ConditionTrue && ready.Reason == api.ReasonUnreachable {
		return nil, unreachable(cluster.Name, ready.Message)
	}

	source := w.dialer.SourceOf(ctx, cluster)
	kept, _ := w.byUID.Get(cluster.UID)
	old, _ := kept.(*worker)
	// A client in use is replaced only by a kubeconfig that the leader has accepted too.
	if accepted := cluster.Status.KubeconfigVersion; old != nil && !old.outdated() && (old.endpoint.Source.SameKubeconfig(source) || accepted != "" && accepted != source.Version) {
		return old, nil
	}
	fresh, err := newWorker(ctx, w.dialer, cluster, source)
	switch cause, _ := errors.AsType[*dial.Error](err); {
	case err == nil:
		w.byUID.Add(cluster.UID, fresh)
		return fresh, nil
	case old != nil:
		return old, nil
	case cause != nil && cause.Reason == api.ReasonUnreachable:
		return nil, unreachable(cluster.Name, cause.Message)
	}
	return nil, unreachable(cluster.Name, "the hub has no usable kubeconfig for it; an administrator can run kubectl trainyard join again")
}
