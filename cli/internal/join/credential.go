package join

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// undoTimeout bounds the clean-up after a failure, which must work when the join's own time is up.
const undoTimeout = 15 * time.Second

// replaceCredential revokes the old tokens only once the hub uses the new one, so a working
// cluster stays connected whatever goes wrong.
func (j *joining) replaceCredential(ctx context.Context) error {
	if j.cluster.Spec.ClusterProfileRef.Name != "" {
		return nil
	}
	lifetime, err := j.lifetime(ctx)
	if err != nil {
		return err
	}
	previous := j.secret.Data[api.KubeconfigKey]
	token, bearer, err := j.tokens.issue(ctx, lifetime)
	var address Address
	if err == nil {
		address, err = j.store(ctx, bearer)
	}
	if err != nil {
		return errors.Join(err, j.undo(ctx, token, nil))
	}
	term.Say(j.notes, "The hub has a new token of ServiceAccount %s, and is connecting to %s.", api.HubLinkName, address.Server)

	worked := meta.IsStatusConditionTrue(j.cluster.Status.Conditions, api.ConditionKubeconfigAccepted) ||
		meta.IsStatusConditionTrue(j.cluster.Status.Conditions, api.ConditionReady)
	err = j.awaitCondition(ctx, api.ConditionKubeconfigAccepted, "the hub to connect", func(c *metav1.Condition) bool {
		// A hub from before status.kubeconfigVersion says so only in the message.
		return j.cluster.Status.KubeconfigVersion == j.secret.ResourceVersion ||
			j.cluster.Status.KubeconfigVersion == "" && c.Message == fmt.Sprintf("using version %s of Secret %s", j.secret.ResourceVersion, j.secret.Name)
	})
	if err != nil {
		if errors.Is(err, remote.ErrTimeout) && address.local() {
			err = fmt.Errorf("%w; a pod cannot reach a loopback address, so give the one that the hub should use with --server", err)
		}
		if worked && len(previous) > 0 {
			return errors.Join(err, j.undo(ctx, token, previous))
		}
		return err
	}
	revoked, err := j.tokens.Revoke(ctx, token.Name)
	if revoked > 0 {
		term.Say(j.notes, "Revoked %s.", text.Count(revoked, "earlier token"))
	}
	return err
}

// lifetime is 0 unless both charts are new enough for the hub to renew its token.
func (j *joining) lifetime(ctx context.Context) (time.Duration, error) {
	if j.TokenLifetime == 0 {
		return 0, nil
	}
	stores, hubErr := j.hub.AccountMay(ctx, j.HubNamespace, api.HubName, authorizationv1.ResourceAttributes{
		Verb: "update", Resource: "secrets", Namespace: j.HubNamespace, Name: j.secret.Name,
	})
	asks, workerErr := j.worker.AccountMay(ctx, j.WorkerNamespace, api.HubLinkName, authorizationv1.ResourceAttributes{
		Verb: "create", Resource: "serviceaccounts", Subresource: "token", Namespace: j.WorkerNamespace, Name: api.HubLinkName,
	})
	if err := errors.Join(hubErr, workerErr); err != nil || stores && asks {
		return j.TokenLifetime, err
	}
	term.Say(j.notes, "The token will never expire, as one of the charts is too old to renew it. Upgrade both, and join again.")
	return 0, nil
}

// store gives the hub a kubeconfig with the token.
func (j *joining) store(ctx context.Context, token string) (Address, error) {
	admin, clusterCA, err := trustOf(ctx, j.worker, j.WorkerNamespace)
	if err != nil {
		return Address{}, err
	}
	if j.report.BesideHub {
		admin = &rest.Config{Host: "https://kubernetes.default.svc", TLSClientConfig: rest.TLSClientConfig{CAData: clusterCA}}
	}
	var stored Address
	// An address that never led to the cluster is not worth keeping.
	if j.cluster.Status.Identity != "" {
		stored = storedAddress(j.secret.Data[api.KubeconfigKey])
	}
	address := chooseAddress(j.Address, stored, admin, clusterCA)
	data, err := address.kubeconfig(token)
	if err != nil {
		return address, fmt.Errorf("%w; give another with --server", err)
	}
	return address, j.writeSecret(ctx, data)
}

// trustOf returns the user's way to a cluster with its files read, and the CA that the cluster gives its own pods.
func trustOf(ctx context.Context, cluster *remote.Cluster, namespace string) (*rest.Config, []byte, error) {
	admin := rest.CopyConfig(cluster.Config)
	if err := rest.LoadTLSFiles(admin); err != nil {
		return nil, nil, fmt.Errorf("reading the certificates of the context: %w", err)
	}
	var root corev1.ConfigMap
	err := cluster.Get(ctx, client.ObjectKey{Namespace: namespace, Name: "kube-root-ca.crt"}, &root)
	return admin, []byte(root.Data[corev1.ServiceAccountRootCAKey]), client.IgnoreNotFound(err)
}

func (j *joining) writeSecret(ctx context.Context, kubeconfig []byte) error {
	if j.secret.UID == "" || madeByJoin(j.secret) {
		// The credential goes when the cluster does.
		j.secret.OwnerReferences = j.ownedByCluster()
	}
	if j.secret.Data == nil {
		j.secret.Data = map[string][]byte{}
	}
	j.secret.Data[api.KubeconfigKey] = kubeconfig
	var err error
	if j.secret.UID == "" {
		err = j.hub.Create(ctx, j.secret)
	} else {
		err = j.hub.Update(ctx, j.secret)
	}
	if err != nil {
		return fmt.Errorf("writing the hub's Secret %s: %w", j.secret.Name, err)
	}
	return nil
}

func (j *joining) ownedByCluster() []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: yardv1.GroupVersion.String(), Kind: workerClusterKind, Name: j.cluster.Name, UID: j.cluster.UID}}
}

func madeByJoin(secret *corev1.Secret) bool {
	return slices.ContainsFunc(secret.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == workerClusterKind })
}

// undo puts the previous kubeconfig back, if one is given, and revokes the new token, if there is one.
func (j *joining) undo(ctx context.Context, token *corev1.Secret, previous []byte) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
	defer cancel()
	if previous != nil {
		if err := j.writeSecret(ctx, previous); err != nil {
			return err
		}
		term.Say(j.notes, "The hub keeps its earlier credential and address.")
	}
	if token == nil {
		return nil
	}
	return client.IgnoreNotFound(j.worker.Delete(ctx, token))
}
