package dial

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	inventory "sigs.k8s.io/cluster-inventory-api/apis/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/kubeconfig"
)

// Source is one version of what a WorkerCluster is reached by: its kubeconfig Secret, or its ClusterProfile.
type Source struct {
	Object client.ObjectKey
	// Version is empty if the object does not exist.
	Version string
	text    string
	profile bool
	// tunnel is the cluster's name if it dials the hub.
	tunnel string
}

// SourceKinds are those that sources are read from.
func (d *Dialer) SourceKinds() []client.Object {
	if len(d.Profiles.Providers) == 0 {
		return []client.Object{&corev1.Secret{}}
	}
	return []client.Object{&corev1.Secret{}, &inventory.ClusterProfile{}}
}

// SourceOf reads a cluster's source from the hub's cache.
func (d *Dialer) SourceOf(ctx context.Context, cluster *yardv1.WorkerCluster) Source {
	if name := cluster.Spec.ClusterProfileRef.Name; name != "" {
		return d.Profiles.sourceOf(ctx, d.Cached, name)
	}
	source := Source{Object: client.ObjectKey{Namespace: d.Namespace, Name: cluster.Spec.KubeconfigSecretRef.Name}}
	if cluster.Spec.Tunnel {
		source.tunnel = cluster.Name
	}
	var secret corev1.Secret
	if d.Cached.Get(ctx, source.Object, &secret) == nil {
		source.Version, source.text = secret.ResourceVersion, string(secret.Data[api.KubeconfigKey])
	}
	return source
}

// SameKubeconfig tells whether an Endpoint made from one source serves for the other. If not, it
// stays in use until one from the new source has opened.
func (s Source) SameKubeconfig(other Source) bool {
	return s.text == other.text && s.tunnel == other.tunnel
}

// Tunnelled tells whether the worker dials the hub.
func (s Source) Tunnelled() bool { return s.tunnel != "" }

// Kind is that of the source's object.
func (s Source) Kind() string {
	if s.profile {
		return "ClusterProfile"
	}
	return "Secret"
}

// rejoin is the next step for a credential that has stopped working.
func (s Source) rejoin() string {
	switch {
	case s.profile:
		return "check what the access plugin of ClusterProfile " + s.Object.Name + " returns"
	case s.Tunnelled():
		return "run kubectl trainyard join " + s.tunnel + " --invite again"
	}
	return "run kubectl trainyard join again"
}

func (s Source) config() (*rest.Config, error) {
	switch {
	case s.Tunnelled() && s.text == "":
		return nil, &Error{api.ReasonKubeconfigMissing, "the worker has not used its invitation; there, kubectl get workerreports says why. An hour after the invitation, " + s.rejoin()}
	case s.Version == "":
		return nil, &Error{api.ReasonKubeconfigMissing, fmt.Sprintf("Secret %s does not exist; create it, or run kubectl trainyard join", s.Object)}
	case s.text == "":
		return nil, &Error{api.ReasonKubeconfigMissing, fmt.Sprintf("Secret %s has nothing under the key %q", s.Object, api.KubeconfigKey)}
	}
	config, err := kubeconfig.Parse([]byte(s.text))
	if err != nil {
		return nil, &Error{api.ReasonKubeconfigRefused, fmt.Sprintf("the kubeconfig in Secret %s is refused: %v", s.Object, err)}
	}
	return config, nil
}
