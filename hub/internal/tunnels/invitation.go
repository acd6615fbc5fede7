package tunnels

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/kubeconfig"
	"github.com/trainyard-dev/trainyard/internal/credential"
	"github.com/trainyard-dev/trainyard/internal/tunnel"
)

// unroutable stands for the worker's address, so that nothing a worker says can aim the hub anywhere.
const unroutable = "https://tunnel.invalid"

// Redeem stores the worker's credential in the cluster's Secret, for the first worker that offers one.
func (s *Server) Redeem(ctx context.Context, name string, offer *tunnel.Redemption) (tunnel.Grant, error) {
	cluster, secret, err := s.read(ctx, name)
	if err != nil {
		return tunnel.Grant{}, err
	}
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(offer.Nonce)))
	state := secret.Annotations[tunnel.AnnotationInvitation]
	if offer.Nonce == "" || state != tunnel.InvitationOpen && state != digest {
		return tunnel.Grant{}, refusal(http.StatusGone, "the invitation has been used; the hub's administrator can make another with kubectl trainyard join %s --invite", name)
	}
	if err := s.checkIdentity(ctx, cluster, offer.Identity); err != nil {
		return tunnel.Grant{}, err
	}
	if state == tunnel.InvitationOpen {
		data, err := kubeconfig.For(&clientcmdapi.Cluster{Server: unroutable, TLSServerName: offer.ServerName, CertificateAuthorityData: offer.CA}, &clientcmdapi.AuthInfo{Token: offer.Token})
		if err != nil {
			return tunnel.Grant{}, refusal(http.StatusBadRequest, "the worker's credential is refused: %v", err)
		}
		// Of two workers that race, this lock lets one through.
		secret.Annotations[tunnel.AnnotationInvitation], secret.Data = digest, map[string][]byte{api.KubeconfigKey: data}
		if err := s.Client.Update(ctx, secret); err != nil {
			return tunnel.Grant{}, err
		}
	}
	if !cluster.Spec.Tunnel {
		tunnelled := cluster.DeepCopy()
		tunnelled.Spec.Tunnel = true
		if err := s.Client.Patch(ctx, tunnelled, client.MergeFrom(cluster)); err != nil {
			return tunnel.Grant{}, err
		}
	}
	return s.grant(ctx, name, secret)
}

func (s *Server) checkIdentity(ctx context.Context, cluster *yardv1.WorkerCluster, identity types.UID) error {
	if known := cluster.Status.Identity; known != "" && known != identity {
		return refusal(http.StatusGone, "the invitation is for %s, which is another cluster; ask the hub's administrator for one under a new name", cluster.Name)
	}
	var fleet yardv1.WorkerClusterList
	err := s.Client.List(ctx, &fleet, client.UnsafeDisableDeepCopy)
	for i := range fleet.Items {
		if other := &fleet.Items[i]; other.Name != cluster.Name && other.Status.Identity == identity && identity != "" {
			return refusal(http.StatusGone, "the invitation is for %s, but this cluster has joined as %s", cluster.Name, other.Name)
		}
	}
	return err
}

// Renew returns a new token for a caller who has the cluster's.
func (s *Server) Renew(ctx context.Context, name string) (tunnel.Grant, error) {
	_, secret, err := s.read(ctx, name)
	if err != nil {
		return tunnel.Grant{}, err
	}
	return s.grant(ctx, name, secret)
}

func (s *Server) read(ctx context.Context, name string) (cluster *yardv1.WorkerCluster, secret *corev1.Secret, err error) {
	cluster, secret = &yardv1.WorkerCluster{}, &corev1.Secret{}
	if err = s.Live.Get(ctx, client.ObjectKey{Name: name}, cluster); err == nil {
		err = s.Live.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: cluster.Spec.KubeconfigSecretRef.Name}, secret)
	}
	return cluster, secret, err
}

func (s *Server) grant(ctx context.Context, name string, secret *corev1.Secret) (tunnel.Grant, error) {
	lifetime, err := time.ParseDuration(secret.Annotations[tunnel.AnnotationTokenLifetime])
	if err != nil {
		lifetime = credential.DefaultLifetime
	}
	token, err := credential.Issue(ctx, s.Client, client.ObjectKey{Namespace: s.Namespace, Name: tunnel.Account(name)}, authenticationv1.BoundObjectReference{}, lifetime)
	return tunnel.Grant{Token: token}, err
}
