package logs

import (
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/kubeconfig"
)

// keptWorkers is more than any fleet has. It only lets the clients of deleted clusters go.
const keptWorkers = 1024

// workers keeps a client for each WorkerCluster. The dispatcher's exist only on the leader.
type workers struct {
	hub       client.Reader
	namespace string

	mu sync.Mutex
	// byUID maps a WorkerCluster's UID to its link.
	byUID *lru.Cache
}

// link is a worker's client and the version of the Secret that it was made from.
type link struct {
	worker  *worker
	secret  types.UID
	version string
}

func newWorkers(hub client.Reader, namespace string) *workers {
	return &workers{hub: hub, namespace: namespace, byUID: lru.New(keptWorkers)}
}

func (w *workers) connect(ctx context.Context, name string) (*worker, error) {
	var cluster yardv1.WorkerCluster
	if err := w.hub.Get(ctx, client.ObjectKey{Name: name}, &cluster); apierrors.IsNotFound(err) {
		return nil, notFound(fmt.Sprintf("cluster %s has left the fleet, so the hub cannot reach the job's pods", name))
	} else if err != nil {
		return nil, fmt.Errorf("reading WorkerCluster %s: %w", name, err)
	}
	// For other reasons, such as a missing heartbeat, the worker's API server may well answer.
	if ready := meta.FindStatusCondition(cluster.Status.Conditions, api.ConditionReady); ready != nil &&
		ready.Status != metav1.ConditionTrue && ready.Reason == api.ReasonUnreachable {
		return nil, unreachable(name, ready.Message)
	}
	var secret corev1.Secret
	err := w.hub.Get(ctx, client.ObjectKey{Namespace: w.namespace, Name: cluster.Spec.KubeconfigSecretRef.Name}, &secret)
	if client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the Secret of cluster %s: %w", name, err)
	}
	return w.linkTo(&cluster, &secret)
}

// linkTo follows the Secret, which is empty if it is missing. Like the dispatcher, it keeps its
// old client while the Secret holds nothing usable.
func (w *workers) linkTo(cluster *yardv1.WorkerCluster, secret *corev1.Secret) (*worker, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	kept, _ := w.byUID.Get(cluster.UID)
	old, linked := kept.(link)
	rejected := meta.IsStatusConditionFalse(cluster.Status.Conditions, api.ConditionKubeconfigAccepted)
	if linked && (rejected || old.secret == secret.UID && old.version == secret.ResourceVersion) {
		return old.worker, nil
	}
	var fresh *worker
	config, err := kubeconfig.Parse(secret.Data[api.KubeconfigKey])
	if err == nil {
		fresh, err = newWorker(cluster.Name, config)
	}
	switch {
	case err == nil:
		w.byUID.Add(cluster.UID, link{fresh, secret.UID, secret.ResourceVersion})
		return fresh, nil
	case linked:
		return old.worker, nil
	}
	return nil, unreachable(cluster.Name, "the hub has no usable kubeconfig for it; an administrator can run kubectl trainyard join again")
}
