package join

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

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
	previous := j.secret.Data[api.KubeconfigKey]
	token, err := j.tokens.issue(ctx)
	var address Address
	if err == nil {
		address, err = j.store(ctx, token)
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

// store gives the hub a kubeconfig with the token.
func (j *joining) store(ctx context.Context, token *corev1.Secret) (Address, error) {
	admin := rest.CopyConfig(j.worker.Config)
	if err := rest.LoadTLSFiles(admin); err != nil {
		return Address{}, fmt.Errorf("reading the certificates of the worker's context: %w", err)
	}
	var stored Address
	// An address that never led to the cluster is not worth keeping.
	if j.cluster.Status.Identity != "" {
		stored = storedAddress(j.secret.Data[api.KubeconfigKey])
	}
	address := chooseAddress(j.Address, stored, admin, token.Data[corev1.ServiceAccountRootCAKey])
	data, err := address.kubeconfig(string(token.Data[corev1.ServiceAccountTokenKey]))
	if err != nil {
		return address, fmt.Errorf("%w; give another with --server", err)
	}
	return address, j.writeSecret(ctx, data)
}

func (j *joining) writeSecret(ctx context.Context, kubeconfig []byte) error {
	if j.secret.UID == "" || madeByJoin(j.secret) {
		// The credential goes when the cluster does.
		j.secret.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: yardv1.GroupVersion.String(), Kind: workerClusterKind, Name: j.cluster.Name, UID: j.cluster.UID},
		}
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
