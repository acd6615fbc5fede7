package join

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/internal/credential"
)

// Tokens are one hub's credentials on one worker. Each has a Secret, whose deletion revokes it and all its renewals.
type Tokens struct {
	Worker *remote.Cluster
	// Namespace is the worker chart's. Revoke searches all if it is empty.
	Namespace string
	Hub       types.UID
}

// TokensOf returns the hub's tokens on a registered cluster, having checked that worker is that cluster.
func TokensOf(ctx context.Context, hub, worker *remote.Cluster, cluster *yardv1.WorkerCluster) (Tokens, error) {
	hubID, workerID, err := identities(ctx, hub, worker)
	if err != nil {
		return Tokens{}, err
	}
	if cluster.Status.Identity != "" && cluster.Status.Identity != workerID {
		return Tokens{}, fmt.Errorf("the worker's context leads to another cluster than %s", cluster.Name)
	}
	return Tokens{Worker: worker, Hub: hubID}, nil
}

// issue makes a new token, which with no lifetime never expires. It returns the Secret, if there is one, also with an error.
func (t Tokens) issue(ctx context.Context, lifetime time.Duration) (_ *corev1.Secret, token string, err error) {
	secret := tokenSecret(t.Namespace)
	if lifetime > 0 {
		secret.Type, secret.Annotations = corev1.SecretTypeOpaque, nil
	}
	secret.GenerateName, secret.Labels = api.HubLinkName+"-", map[string]string{api.LabelTokenFor: string(t.Hub)}
	if err := t.Worker.Create(ctx, secret); err != nil {
		return nil, "", fmt.Errorf("creating a token on the worker: %w", err)
	}
	if lifetime > 0 {
		token, err = credential.Issue(ctx, t.Worker, client.ObjectKey{Namespace: t.Namespace, Name: api.HubLinkName}, credential.BoundTo(secret), lifetime)
		return secret, token, err
	}
	err = remote.Await(ctx, func() (string, error) {
		if err := t.Worker.Get(ctx, client.ObjectKeyFromObject(secret), secret); err != nil {
			return "", fmt.Errorf("reading the new token on the worker: %w", err)
		}
		if token = string(secret.Data[corev1.ServiceAccountTokenKey]); token == "" {
			return "the worker's kube-controller-manager to fill in Secret " + secret.Name, nil
		}
		return "", nil
	})
	return secret, token, err
}

// Revoke deletes the tokens, except the one named, and counts them.
func (t Tokens) Revoke(ctx context.Context, except string) (int, error) {
	var secrets corev1.SecretList
	if err := t.Worker.List(ctx, &secrets, client.InNamespace(t.Namespace), client.MatchingLabels{api.LabelTokenFor: string(t.Hub)}); err != nil {
		return 0, fmt.Errorf("listing the hub's tokens on the worker: %w", err)
	}
	revoked := 0
	for i := range secrets.Items {
		if secret := &secrets.Items[i]; secret.Name != except {
			if err := t.Worker.Delete(ctx, secret); client.IgnoreNotFound(err) != nil {
				return revoked, fmt.Errorf("revoking the token in Secret %s on the worker: %w", secret.Name, err)
			}
			revoked++
		}
	}
	return revoked, nil
}
