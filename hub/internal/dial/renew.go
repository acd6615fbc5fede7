package dial

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/hub/kubeconfig"
	"github.com/trainyard-dev/trainyard/internal/credential"
)

// Renew asks the worker for a token like the one in use, and stores it in the Secret, from which
// every replica then takes it. A Secret that has changed meanwhile is left alone.
func (e Endpoint) Renew(ctx context.Context, hub client.Client) error {
	if e.Token.Secret.Name == "" {
		return errors.New("join did not make it, so it does not renew itself; replace it, or " + e.Source.rejoin())
	}
	var secret corev1.Secret
	if err := hub.Get(ctx, e.Source.Object, &secret); err != nil || string(secret.Data[api.KubeconfigKey]) != e.Source.text {
		return err
	}
	token, err := credential.Issue(ctx, e.Client, e.Token.Account, e.Token.Secret, e.Token.Lifetime())
	if err != nil {
		return e.Diagnose(err)
	}
	if secret.Data[api.KubeconfigKey], err = kubeconfig.WithToken([]byte(e.Source.text), token); err != nil {
		return fmt.Errorf("the worker's new token is refused: %w", err)
	}
	if err := hub.Update(ctx, &secret); err != nil && !apierrors.IsConflict(err) {
		return fmt.Errorf("storing the new token: %w", err)
	}
	return nil
}
