package gateway

import (
	"context"
	"io"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/kubernetes/scheme"
)

// userInfoOf describes the caller as admission would.
func userInfoOf(ctx context.Context) authenticationv1.UserInfo {
	caller := callerOf(ctx)
	who := authenticationv1.UserInfo{Username: caller.GetName(), UID: caller.GetUID(), Groups: caller.GetGroups(), Extra: map[string]authenticationv1.ExtraValue{}}
	for key, values := range caller.GetExtra() {
		who.Extra[key] = values
	}
	return who
}

// serveWhoAmI answers itself, since the hub would describe the gateway's account.
func serveWhoAmI(w http.ResponseWriter, c *call) error {
	review := authenticationv1.SelfSubjectReview{Status: authenticationv1.SelfSubjectReviewStatus{UserInfo: userInfoOf(c.Context())}}
	review.SetGroupVersionKind(c.of.in.WithKind(c.of.Kind))
	writeJSON(w, http.StatusCreated, review)
	return nil
}

// serveCanI says what the gateway would allow, which k9s asks before it shows anything.
func (h *handler) serveCanI(w http.ResponseWriter, c *call) error {
	var review authorizationv1.SelfSubjectAccessReview
	body, err := io.ReadAll(c.Body)
	if err == nil {
		_, _, err = scheme.Codecs.UniversalDeserializer().Decode(body, new(c.of.in.WithKind(c.of.Kind)), &review)
	}
	asked := review.Spec.ResourceAttributes
	if err != nil || asked == nil {
		return apierrors.NewBadRequest("the gateway reviews only a SelfSubjectAccessReview with resourceAttributes")
	}
	of, err := h.permit(c.Context(), &request.RequestInfo{
		Verb: asked.Verb, APIGroup: asked.Group, Resource: asked.Resource, Subresource: asked.Subresource, Namespace: asked.Namespace, Name: asked.Name,
	})
	if err == nil && of.right != "" {
		err = h.authorizeFor(c.Context(), of, "")
	}
	if review.Status = (authorizationv1.SubjectAccessReviewStatus{Allowed: err == nil}); err != nil {
		review.Status.Reason = err.Error()
	}
	review.SetGroupVersionKind(c.of.in.WithKind(c.of.Kind))
	writeJSON(w, http.StatusCreated, review)
	return nil
}
