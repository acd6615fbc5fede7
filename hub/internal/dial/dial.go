// Package dial is the one way from the hub to a worker's API server. It holds the rules for
// credentials, identity, redirects, redaction and the classes of errors.
package dial

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"k8s.io/client-go/util/connrotation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/scheme"
	"github.com/trainyard-dev/trainyard/internal/text"
)

const (
	// callTimeout bounds every call of an Endpoint's Client.
	callTimeout = 15 * time.Second
	// ProbeTimeout bounds the small reads that tell whether the API answers at all.
	ProbeTimeout = 5 * time.Second
)

var kinds = scheme.New()

// Endpoint is a worker's API server, which has answered and said which cluster it is.
type Endpoint struct {
	Identity types.UID
	Config   *rest.Config
	Client   client.Client
	// HTTP has no timeout, for watches.
	HTTP *http.Client
}

// Open connects to the cluster with this identity, or with "" to any. Its sockets close with the
// context, and so do the calls that hang on them. Wrap may be nil. Every error is an *Error.
func Open(ctx context.Context, source Source, identity types.UID, wrap transport.WrapperFunc) (Endpoint, error) {
	config, err := source.config()
	if err != nil {
		return Endpoint{}, err
	}
	dialer := connrotation.NewDialer(func(dialCtx context.Context, network, address string) (net.Conn, error) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		return (&net.Dialer{Timeout: ProbeTimeout}).DialContext(dialCtx, network, address)
	})
	context.AfterFunc(ctx, dialer.CloseAll)
	config.Dial, config.WarningHandlerWithContext = dialer.DialContext, rest.NoWarnings{}
	if config.Wrap(wrap); config.Proxy == nil {
		// The default, but when set it keeps client-go from caching the transport for ever.
		config.Proxy = http.ProxyFromEnvironment
	}

	e := Endpoint{Config: config}
	roundTripper, err := rest.TransportFor(config)
	if err == nil {
		e.HTTP = withoutRedirects(roundTripper, 0)
		e.Client, err = client.New(config, client.Options{Scheme: kinds, Mapper: mapper, HTTPClient: withoutRedirects(roundTripper, callTimeout)})
	}
	if err != nil {
		return Endpoint{}, &Error{api.ReasonKubeconfigRefused, fmt.Sprintf("no client can be made from the kubeconfig in Secret %s", source.Secret)}
	}

	probeCtx, cancel := context.WithTimeout(ctx, ProbeTimeout)
	defer cancel()
	if e.Identity, err = IdentityOf(probeCtx, e.Client); err != nil {
		return Endpoint{}, e.Diagnose(err)
	}
	if identity != "" && e.Identity != identity {
		return Endpoint{}, &Error{api.ReasonIdentityChanged, fmt.Sprintf(
			"the kubeconfig leads to cluster %s, but this name belongs to cluster %s; restore the kubeconfig, or force-delete this WorkerCluster and register the new cluster",
			text.Line(string(e.Identity), 64), identity)}
	}
	return e, nil
}

// Streams returns a client whose sockets outlast the context of Open. It speaks HTTP/1.1 only: a
// slow reader then holds the worker back, where HTTP/2 would buffer megabytes for each stream.
func (e Endpoint) Streams(firstAnswer time.Duration, idleSockets int) (*http.Client, error) {
	tlsConfig, err := rest.TLSConfigFor(e.Config)
	if err != nil {
		return nil, err
	}
	roundTripper, err := rest.HTTPWrappersForConfig(e.Config, &http.Transport{
		Proxy: e.Config.Proxy, DialContext: (&net.Dialer{Timeout: firstAnswer}).DialContext, TLSClientConfig: tlsConfig,
		TLSHandshakeTimeout: firstAnswer, ResponseHeaderTimeout: firstAnswer, MaxIdleConnsPerHost: idleSockets, IdleConnTimeout: 30 * time.Second,
		// Headers count against no other limit.
		MaxResponseHeaderBytes: 64 << 10,
	})
	return withoutRedirects(roundTripper, 0), err
}

// withoutRedirects keeps the credential from going wherever the worker says.
func withoutRedirects(roundTripper http.RoundTripper, timeout time.Duration) *http.Client {
	return &http.Client{Transport: roundTripper, Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// IdentityOf returns what tells a cluster from every other: the UID of its kube-system namespace.
func IdentityOf(ctx context.Context, live client.Reader) (types.UID, error) {
	var system corev1.Namespace
	err := live.Get(ctx, client.ObjectKey{Name: metav1.NamespaceSystem}, &system)
	return system.UID, err
}

// mapper replaces discovery, which has no deadline and would cost each connection many calls.
var mapper = func() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot)
	mapper.Add(yardv1.GroupVersion.WithKind("WorkerReport"), meta.RESTScopeRoot)
	for _, kind := range []schema.GroupVersionKind{
		corev1.SchemeGroupVersion.WithKind("Secret"), corev1.SchemeGroupVersion.WithKind("ConfigMap"), corev1.SchemeGroupVersion.WithKind("Pod"),
		trainerv1.GroupVersion.WithKind(trainerv1.TrainJobKind), trainerv1.GroupVersion.WithKind(trainerv1.TrainingRuntimeKind),
		coordinationv1.SchemeGroupVersion.WithKind("Lease"), jobset.GroupVersion.WithKind("JobSet"),
	} {
		mapper.Add(kind, meta.RESTScopeNamespace)
	}
	return mapper
}()
