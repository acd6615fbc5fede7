package auth

import (
	"net/http"
	"strings"

	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// Bearer returns the request's bearer token, or "".
func Bearer(request *http.Request) string {
	if fields := strings.Fields(request.Header.Get("Authorization")); len(fields) == 2 && strings.EqualFold(fields[0], "Bearer") {
		return fields[1]
	}
	return ""
}

// Guard serves only the bearers of a token whose roles allow the request's path.
func (r *Reviewer) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		caller, err := r.User(request.Context(), Bearer(request), "")
		decision := authorizer.DecisionDeny
		if caller != nil {
			decision, _, err = r.Authorize(request.Context(),
				authorizer.AttributesRecord{User: caller, Verb: strings.ToLower(request.Method), Path: request.URL.Path})
		}
		switch {
		case err != nil:
			http.Error(w, "the API server cannot be asked about the caller just now; try again", http.StatusServiceUnavailable)
		case caller == nil:
			http.Error(w, "send a bearer token that this cluster accepts", http.StatusUnauthorized)
		case decision != authorizer.DecisionAllow:
			http.Error(w, "the caller has no role that allows this path", http.StatusForbidden)
		default:
			next.ServeHTTP(w, request)
		}
	})
}
