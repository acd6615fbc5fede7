package logs

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/authenticatorfactory"
	"k8s.io/apiserver/pkg/authentication/request/headerrequest"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/client-go/kubernetes"
)

const (
	// frontProxyConfigMap is where the API server publishes how it vouches for its users.
	frontProxyConfigMap = "extension-apiserver-authentication"
	// reviewLifetime is how long a revoked role may still open a log, as in other extension servers.
	reviewLifetime = 10 * time.Second
)

var reviewBackoff = wait.Backoff{Duration: 500 * time.Millisecond, Factor: 1.5, Jitter: 0.2, Steps: 5}

// gate leaves it to the hub's API server to say who a caller is and what they may do.
type gate struct {
	authenticator.Request

	ca      *dynamiccertificates.ConfigMapCAController
	headers *headerrequest.RequestHeaderAuthRequestController
	// authorizer is built on first use, since it carries a CEL environment.
	authorizer func() (authorizer.Authorizer, error)
}

func newGate(hub kubernetes.Interface) (*gate, error) {
	ca, err := dynamiccertificates.NewDynamicCAFromConfigMapController(
		"front-proxy", metav1.NamespaceSystem, frontProxyConfigMap, "requestheader-client-ca-file", hub)
	if err != nil {
		return nil, err
	}
	headers := headerrequest.NewRequestHeaderAuthRequestController(frontProxyConfigMap, metav1.NamespaceSystem, hub,
		"requestheader-username-headers", "requestheader-uid-headers", "requestheader-group-headers",
		"requestheader-extra-headers-prefix", "requestheader-allowed-names")
	callers, _, err := authenticatorfactory.DelegatingAuthenticatorConfig{
		TokenAccessReviewClient:  hub.AuthenticationV1(),
		TokenAccessReviewTimeout: callTimeout,
		WebhookRetryBackoff:      &reviewBackoff,
		CacheTTL:                 reviewLifetime,
		RequestHeaderConfig: &authenticatorfactory.RequestHeaderConfig{
			CAContentProvider:   ca,
			AllowedClientNames:  headerrequest.StringSliceProviderFunc(headers.AllowedClientNames),
			UsernameHeaders:     headerrequest.StringSliceProviderFunc(headers.UsernameHeaders),
			UIDHeaders:          headerrequest.StringSliceProviderFunc(headers.UIDHeaders),
			GroupHeaders:        headerrequest.StringSliceProviderFunc(headers.GroupHeaders),
			ExtraHeaderPrefixes: headerrequest.StringSliceProviderFunc(headers.ExtraHeaderPrefixes),
		},
	}.New()
	if err != nil {
		return nil, err
	}
	return &gate{
		Request: callers, ca: ca, headers: headers,
		authorizer: sync.OnceValues(authorizerfactory.DelegatingAuthorizerConfig{
			SubjectAccessReviewClient: hub.AuthorizationV1(),
			AllowCacheTTL:             reviewLifetime,
			DenyCacheTTL:              reviewLifetime,
			WebhookRetryBackoff:       &reviewBackoff,
		}.New),
	}, nil
}

// follow keeps the front proxy's CA and headers current until the context ends.
func (g *gate) follow(ctx context.Context) {
	go g.ca.Run(ctx, 1)
	go g.headers.Run(ctx, 1)
}

// Authorize asks the hub's API server with a SubjectAccessReview.
func (g *gate) Authorize(ctx context.Context, attributes authorizer.Attributes) (authorizer.Decision, string, error) {
	delegate, err := g.authorizer()
	if err != nil {
		return authorizer.DecisionNoOpinion, "", err
	}
	return delegate.Authorize(ctx, attributes)
}
