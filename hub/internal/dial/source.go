package dial

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/kubeconfig"
)

// Source is one version of a WorkerCluster's kubeconfig Secret.
type Source struct {
	Secret client.ObjectKey
	// Version is empty if the Secret does not exist.
	Version string
	text    string
}

// SourceOf reads a cluster's Secret from the hub's cache.
func SourceOf(ctx context.Context, cached client.Reader, namespace string, cluster *yardv1.WorkerCluster) Source {
	source := Source{Secret: client.ObjectKey{Namespace: namespace, Name: cluster.Spec.KubeconfigSecretRef.Name}}
	var secret corev1.Secret
	if cached.Get(ctx, source.Secret, &secret) == nil {
		source.Version, source.text = secret.ResourceVersion, string(secret.Data[api.KubeconfigKey])
	}
	return source
}

// SameKubeconfig tells whether an Endpoint made from one source serves for the other. If not, it
// stays in use until one from the new source has opened.
func (s Source) SameKubeconfig(other Source) bool { return s.text == other.text }

func (s Source) config() (*rest.Config, error) {
	switch {
	case s.Version == "":
		return nil, &Error{api.ReasonKubeconfigMissing, fmt.Sprintf("Secret %s does not exist; create it, or run kubectl trainyard join", s.Secret)}
	case s.text == "":
		return nil, &Error{api.ReasonKubeconfigMissing, fmt.Sprintf("Secret %s has nothing under the key %q", s.Secret, api.KubeconfigKey)}
	}
	config, err := kubeconfig.Parse([]byte(s.text))
	if err != nil {
		return nil, &Error{api.ReasonKubeconfigRefused, fmt.Sprintf("the kubeconfig in Secret %s is refused: %v", s.Secret, err)}
	}
	return config, nil
}
