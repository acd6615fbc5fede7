// Package dial is the one way from the hub to a worker's API server. It holds the rules for
// credentials, identity, redirects, redaction and the classes of errors.
package dial

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"k8s.io/client-go/util/connrotation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/credential"
	"github.com/trainyard-dev/trainyard/internal/scheme"
	"github.com/trainyard-dev/trainyard/internal/text"
)

const (
	// callTimeout bounds every call of an Endpoint's Client.
	callTimeout = 15 * time.Second
	// ProbeTimeout bounds the small reads that tell whether the API answers at all.
	ProbeTimeout = 5 * time.Second
)

var kinds, kindsBesideHub = scheme.New(), scheme.BesideHub()

// Dialer knows every way to a worker.
type Dialer struct {
	// Hub is the hub's own identity.
	Hub types.UID
	// Cached holds the Secrets of Namespace, and any ClusterProfiles.
	Cached    client.Reader
	Namespace string
	Profiles  Profiles
	// Tunnel opens a stream to the API server of a worker that dials the hub. It is nil if none can.
	Tunnel func(ctx context.Context, cluster string) (net.Conn, error)
}

// Endpoint is a worker's API server, which has answered and said which cluster it is.
type Endpoint struct {
	Identity types.UID
	Source   Source
	Config   *rest.Config
	Client   client.Client
	// HTTP has no timeout, for watches.
	HTTP *http.Client
	// Copies is the kind that Client stores a TrainJob as.
	Copies *meta.RESTMapping
	// Token has the times of a credential that expires.
	Token credential.Token

	dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// endpoint returns where a source leads, and how, without calling it.
func (d *Dialer) endpoint(ctx context.Context, source Source) (e Endpoint, err error) {
	e = Endpoint{Source: source, dial: (&net.Dialer{Timeout: ProbeTimeout}).DialContext}
	if source.profile {
		e.Token.Issued = time.Now()
		e.Config, e.Token.Expires, err = d.Profiles.config(ctx, source)
	} else if e.Config, err = source.config(); err == nil {
		e.Token = credential.Read(e.Config.BearerToken)
	}
	switch {
	case err != nil:
	case source.Tunnelled() && d.Tunnel == nil:
		err = &Error{api.ReasonUnreachable, "a tunnel needs the hub's aggregated API; set logs.enabled=true in the hub's chart"}
	case source.Tunnelled():
		e.dial = func(ctx context.Context, _, _ string) (net.Conn, error) { return d.Tunnel(ctx, source.tunnel) }
		e.Config.Proxy = http.ProxyURL(nil)
	case e.Config.Proxy == nil:
		// The default, but when set it keeps client-go from caching the transport for ever.
		e.Config.Proxy = http.ProxyFromEnvironment
	}
	return e, err
}

// Open connects to the cluster with this identity, or with "" to any. Its sockets close with the
// context, and so do the calls that hang on them. Wrap may be nil. Every error is an *Error.
func (d *Dialer) Open(ctx context.Context, source Source, identity types.UID, wrap transport.WrapperFunc) (Endpoint, error) {
	e, err := d.endpoint(ctx, source)
	if err != nil {
		return Endpoint{}, err
	}
	config, dial := e.Config, e.dial
	dialer := connrotation.NewDialer(func(dialCtx context.Context, network, address string) (net.Conn, error) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		return dial(dialCtx, network, address)
	})
	context.AfterFunc(ctx, dialer.CloseAll)
	config.Dial, config.WarningHandlerWithContext = dialer.DialContext, rest.NoWarnings{}
	config.Wrap(wrap)

	roundTripper, err := rest.TransportFor(config)
	if e.HTTP = withoutRedirects(roundTripper, 0); err != nil || e.useKinds(kinds) != nil {
		return Endpoint{}, &Error{api.ReasonKubeconfigRefused, fmt.Sprintf("no client can be made from %s %s", source.Kind(), source.Object)}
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
	if e.Identity == d.Hub {
		if err := e.useKinds(kindsBesideHub); err != nil {
			return Endpoint{}, e.Diagnose(err)
		}
	}
	return e, nil
}

func (e *Endpoint) useKinds(kinds *runtime.Scheme) error {
	kind, err := apiutil.GVKForObject(&trainerv1.TrainJob{}, kinds)
	if err == nil {
		e.Copies, err = mapper.RESTMapping(kind.GroupKind(), kind.Version)
	}
	if err == nil {
		e.Client, err = client.New(e.Config, client.Options{Scheme: kinds, Mapper: mapper, HTTPClient: withoutRedirects(e.HTTP.Transport, callTimeout)})
	}
	return err
}

// Outdated tells whether opening the same source again would give a fresher credential.
func (e Endpoint) Outdated(now time.Time) bool { return e.Source.profile && e.Token.Due(now) }

// Streams returns a client whose sockets outlast the context of Open. It speaks HTTP/1.1 only: a
// slow reader then holds the worker back, where HTTP/2 would buffer megabytes for each stream.
func (e Endpoint) Streams(firstAnswer time.Duration, idleSockets int) (*http.Client, error) {
	tlsConfig, err := rest.TLSConfigFor(e.Config)
	if err != nil {
		return nil, err
	}
	roundTripper, err := rest.HTTPWrappersForConfig(e.Config, &http.Transport{
		Proxy: e.Config.Proxy, DialContext: e.dial, TLSClientConfig: tlsConfig,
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
	mapper.Add(authorizationv1.SchemeGroupVersion.WithKind("SelfSubjectAccessReview"), meta.RESTScopeRoot)
	for _, kind := range []schema.GroupVersionKind{
		corev1.SchemeGroupVersion.WithKind("Secret"), corev1.SchemeGroupVersion.WithKind("ConfigMap"), corev1.SchemeGroupVersion.WithKind("Pod"),
		trainerv1.GroupVersion.WithKind(trainerv1.TrainJobKind), trainerv1.GroupVersion.WithKind(trainerv1.TrainingRuntimeKind),
		coordinationv1.SchemeGroupVersion.WithKind("Lease"), jobset.GroupVersion.WithKind("JobSet"),
		corev1.SchemeGroupVersion.WithKind("ServiceAccount"), yardv1.GroupVersion.WithKind(yardv1.TrainJobCopyKind),
	} {
		mapper.Add(kind, meta.RESTScopeNamespace)
	}
	return mapper
}()
