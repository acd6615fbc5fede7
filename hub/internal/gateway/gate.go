package gateway

import (
	"context"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/group"
	"k8s.io/apiserver/pkg/authentication/request/bearertoken"
	"k8s.io/apiserver/pkg/authentication/request/headerrequest"
	"k8s.io/apiserver/pkg/authentication/request/union"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/internal/auth"
)

const (
	// frontProxyConfigMap is where the API server publishes how it vouches for its users.
	frontProxyConfigMap = "extension-apiserver-authentication"
	// reviewLifetime is how long a revoked role may still open a log, as in other extension servers.
	reviewLifetime = 10 * time.Second
)

// gate leaves it to the hub's API server to say who a caller is and what they may do.
type gate struct {
	authorizer.Authorizer

	callers authenticator.Request
	ca      *dynamiccertificates.ConfigMapCAController
	headers *headerrequest.RequestHeaderAuthRequestController
}

func newGate(hub kubernetes.Interface, reviews client.Writer) (*gate, error) {
	ca, err := dynamiccertificates.NewDynamicCAFromConfigMapController(
		"front-proxy", metav1.NamespaceSystem, frontProxyConfigMap, "requestheader-client-ca-file", hub)
	if err != nil {
		return nil, err
	}
	headers := headerrequest.NewRequestHeaderAuthRequestController(frontProxyConfigMap, metav1.NamespaceSystem, hub,
		"requestheader-username-headers", "requestheader-uid-headers", "requestheader-group-headers",
		"requestheader-extra-headers-prefix", "requestheader-allowed-names")
	frontProxy := headerrequest.NewDynamicVerifyOptionsSecure(ca.VerifyOptions,
		headerrequest.StringSliceProviderFunc(headers.AllowedClientNames),
		headerrequest.StringSliceProviderFunc(headers.UsernameHeaders),
		headerrequest.StringSliceProviderFunc(headers.UIDHeaders),
		headerrequest.StringSliceProviderFunc(headers.GroupHeaders),
		headerrequest.StringSliceProviderFunc(headers.ExtraHeaderPrefixes))
	reviewer := auth.New(reviews, reviewLifetime)
	callers := group.NewAuthenticatedGroupAdder(union.New(frontProxy, bearertoken.New(reviewer)))
	return &gate{Authorizer: reviewer, callers: callers, ca: ca, headers: headers}, nil
}

// AuthenticateRequest calls nobody a stranger before the front proxy is known, as clients do not retry a 401.
func (g *gate) AuthenticateRequest(r *http.Request) (*authenticator.Response, bool, error) {
	_, loaded := g.ca.VerifyOptions()
	loaded = loaded && len(g.headers.UsernameHeaders()) > 0
	caller, known, err := g.callers.AuthenticateRequest(r)
	if !known && !loaded {
		err = apierrors.NewServiceUnavailable("the hub has not yet read the front proxy's CA and headers from ConfigMap " +
			metav1.NamespaceSystem + "/" + frontProxyConfigMap + "; try again")
	}
	return caller, known, err
}

// follow keeps the front proxy's CA and headers current until the context ends.
func (g *gate) follow(ctx context.Context) {
	go g.ca.Run(ctx, 1)
	go g.headers.Run(ctx, 1)
}
