package auth

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// Authorize implements authorizer.Authorizer.
func (r *Reviewer) Authorize(ctx context.Context, a authorizer.Attributes) (authorizer.Decision, string, error) {
	review := &authorizationv1.SubjectAccessReview{Spec: question(a)}
	text, err := json.Marshal(review.Spec)
	if err != nil {
		return authorizer.DecisionNoOpinion, "", err
	}
	key := sha256.Sum256(text)
	if _, found := r.allowed.Get(key); found {
		return authorizer.DecisionAllow, "", nil
	}
	if err := r.ask(ctx, review); err != nil {
		return authorizer.DecisionNoOpinion, "", fmt.Errorf("reviewing access: %w", err)
	}
	if !review.Status.Allowed {
		return authorizer.DecisionDeny, review.Status.Reason, nil
	}
	r.allowed.Add(key, struct{}{}, r.lifetime)
	return authorizer.DecisionAllow, "", nil
}

func question(a authorizer.Attributes) authorizationv1.SubjectAccessReviewSpec {
	who := a.GetUser()
	spec := authorizationv1.SubjectAccessReviewSpec{
		User: who.GetName(), UID: who.GetUID(), Groups: who.GetGroups(), Extra: map[string]authorizationv1.ExtraValue{},
	}
	for name, values := range who.GetExtra() {
		spec.Extra[name] = values
	}
	if !a.IsResourceRequest() {
		spec.NonResourceAttributes = &authorizationv1.NonResourceAttributes{Verb: a.GetVerb(), Path: a.GetPath()}
		return spec
	}
	spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Verb: a.GetVerb(), Group: a.GetAPIGroup(), Version: a.GetAPIVersion(),
		Resource: a.GetResource(), Subresource: a.GetSubresource(), Namespace: a.GetNamespace(), Name: a.GetName(),
	}
	return spec
}
