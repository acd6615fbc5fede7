// Package credential issues the expiring tokens between a hub and a worker, and says when to renew them.
package credential

import (
	"context"
	"fmt"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A token lasts between Kubernetes' least lifetime and what the worker chart's policy allows.
const (
	MinLifetime     = 10 * time.Minute
	DefaultLifetime = 7 * 24 * time.Hour
	MaxLifetime     = 30 * 24 * time.Hour
	// RenewalPause is the least time between two tries. By a wrong clock even a new token can be due.
	RenewalPause = 30 * time.Second
)

// Token is what a ServiceAccount's token says of itself. Nothing here is verified.
type Token struct {
	Issued, Expires time.Time
	Account         client.ObjectKey
	// Secret is the one whose deletion revokes the token, if any.
	Secret authenticationv1.BoundObjectReference
}

// Read returns the zero Token for one that does not expire, or does not say.
func Read(text string) Token {
	var claims struct {
		jwt.Claims
		Kubernetes struct {
			Namespace string                                `json:"namespace"`
			Account   authenticationv1.BoundObjectReference `json:"serviceaccount"`
			Secret    authenticationv1.BoundObjectReference `json:"secret"`
		} `json:"kubernetes.io"`
	}
	parsed, err := jwt.ParseSigned(text, []jose.SignatureAlgorithm{jose.RS256, jose.ES256, jose.ES384, jose.ES512})
	if err != nil || parsed.UnsafeClaimsWithoutVerification(&claims) != nil || claims.Expiry == nil || claims.IssuedAt == nil {
		return Token{}
	}
	of := claims.Kubernetes
	return Token{claims.IssuedAt.Time(), claims.Expiry.Time(), client.ObjectKey{Namespace: of.Namespace, Name: of.Account.Name}, of.Secret}
}

// Lifetime may be less than was asked for, as some API servers shorten it.
func (t Token) Lifetime() time.Duration { return t.Expires.Sub(t.Issued) }

// RenewAt is at half-life, but within a day, so that most of a token's life is left for an outage or a backup.
func (t Token) RenewAt() time.Time { return t.Issued.Add(min(t.Lifetime()/2, 24*time.Hour)) }

// Due tells whether a token that expires should be replaced.
func (t Token) Due(now time.Time) bool { return !t.Expires.IsZero() && !now.Before(t.RenewAt()) }

// Issue returns a new token of a ServiceAccount, bound to a Secret beside it if that has a name.
func Issue(ctx context.Context, cluster client.Client, account client.ObjectKey, secret authenticationv1.BoundObjectReference, lifetime time.Duration) (string, error) {
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(lifetime / time.Second))}}
	if secret.Name != "" {
		request.Spec.BoundObjectRef = &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Secret", Name: secret.Name, UID: secret.UID}
	}
	named := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: account.Namespace, Name: account.Name}}
	if err := cluster.SubResource("token").Create(ctx, named, request); err != nil {
		return "", fmt.Errorf("asking for a token of ServiceAccount %s: %w", account, err)
	}
	return request.Status.Token, nil
}

// BoundTo names a Secret for Issue.
func BoundTo(secret *corev1.Secret) authenticationv1.BoundObjectReference {
	return authenticationv1.BoundObjectReference{Name: secret.Name, UID: secret.UID}
}
