// Package auth asks the API server who a caller is and what they may do. The delegating factories
// of k8s.io/apiserver do the same, but link in CEL and gRPC, which add about 20 MiB to each process.
package auth

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	maxAnswers = 4096
	timeout    = 10 * time.Second
)

// Reviewer makes TokenReviews and SubjectAccessReviews.
type Reviewer struct {
	client   client.Writer
	lifetime time.Duration
	users    *cache.LRUExpireCache
	allowed  *cache.LRUExpireCache
}

// New returns a Reviewer that remembers each yes for lifetime. It never remembers a no, so strangers
// cannot push the known callers out, and a new role works at once.
func New(c client.Writer, lifetime time.Duration) *Reviewer {
	return &Reviewer{c, lifetime, cache.NewLRUExpireCache(maxAnswers), cache.NewLRUExpireCache(maxAnswers)}
}

// User returns whose token this is, or nil. With an audience, the token must have been issued for it.
func (r *Reviewer) User(ctx context.Context, token, audience string) (user.Info, error) {
	if token == "" {
		return nil, nil
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q%s", audience, token))
	if known, found := r.users.Get(key); found {
		return known.(user.Info), nil
	}
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}
	if audience != "" {
		review.Spec.Audiences = []string{audience}
	}
	if err := r.ask(ctx, review); err != nil {
		return nil, fmt.Errorf("reviewing a token: %w", err)
	}
	status := review.Status
	if !status.Authenticated || audience != "" && !slices.Contains(status.Audiences, audience) {
		return nil, nil
	}
	who := &user.DefaultInfo{Name: status.User.Username, UID: status.User.UID, Groups: status.User.Groups, Extra: map[string][]string{}}
	for name, values := range status.User.Extra {
		who.Extra[name] = values
	}
	r.users.Add(key, who, r.lifetime)
	return who, nil
}

// AuthenticateToken implements authenticator.Token, for the API server's own audience.
func (r *Reviewer) AuthenticateToken(ctx context.Context, token string) (*authenticator.Response, bool, error) {
	who, err := r.User(ctx, token, "")
	if who == nil {
		return nil, false, err
	}
	return &authenticator.Response{User: who}, true, nil
}

func (r *Reviewer) ask(ctx context.Context, review client.Object) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return r.client.Create(ctx, review)
}
