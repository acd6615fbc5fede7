package fleet

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/trainyard-dev/trainyard/api"
)

// Verdict is a Hook's decision.
type Verdict int

const (
	// Pass lets the request or the reply through.
	Pass Verdict = iota
	// Drop discards it. The sender sees its request fail without an answer.
	Drop
)

// Request describes a call to an API server.
type Request struct {
	// RequestInfo has the Verb, Resource, Subresource, Namespace and Name. A create has no Name.
	request.RequestInfo
	// Body is JSON for custom resources and patches, and may be protobuf otherwise.
	Body []byte
}

// IsWrite reports whether the request would change anything.
func (r Request) IsWrite() bool {
	return slices.Contains([]string{"create", "update", "patch", "delete", "deletecollection"}, r.Verb)
}

// Hook sees each request through a Proxy. Either function may be nil, may block, and is called
// concurrently. Its context ends when the sender gives up or dies.
type Hook struct {
	// Before runs before the request is forwarded. A write that it passes reaches the API server
	// even if the sender has died meanwhile, like one that was delayed in the network.
	Before func(ctx context.Context, request Request) Verdict
	// After runs once the API server has answered, before the sender learns anything.
	After func(ctx context.Context, request Request, status int) Verdict
}

// Proxy stands between a controller and an API server, and injects faults. It ends TLS, speaks
// HTTP/2, and passes the controller's bearer token on.
type Proxy struct {
	// URL is where the proxy listens.
	URL string

	upstream  *url.URL
	transport *http.Transport
	server    *http.Server
	gate      *gate
	// tunnel, if set, is between a worker and the hub that it dials.
	tunnel *Proxy

	mu    sync.Mutex
	hooks []*Hook
}

var (
	errDropped   = errors.New("dropped by a hook")
	silent       = log.New(io.Discard, "", 0)
	requestInfos = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
)

func newProxy(ca *authority, upstream port) (*Proxy, error) {
	certPEM, keyPEM, err := ca.issue("proxy", x509.ExtKeyUsageServerAuth)
	if err != nil {
		return nil, err
	}
	cert, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, err
	}
	// A proxy never restarts, so any port will do.
	listener, err := net.Listen("tcp", port(0).address())
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AddCert(ca.cert)
	p := &Proxy{
		URL:       "https://" + listener.Addr().String(),
		upstream:  &url.URL{Scheme: "https", Host: upstream.address()},
		transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true, DisableCompression: true},
		gate:      newGate(),
	}
	p.server = &http.Server{
		Handler:   http.HandlerFunc(p.serve),
		TLSConfig: &tls.Config{Certificates: []tls.Certificate{cert}},
		ErrorLog:  silent,
	}
	go func() { _ = p.server.ServeTLS(gatedListener{listener, p.gate}, "", "") }() // Ends with close.
	return p, nil
}

// Cut makes the proxy a black hole: it accepts connections, but no byte moves in either direction,
// on new connections or open ones. As with TCP, what was sent meanwhile may arrive after Mend.
func (p *Proxy) Cut() { cmp.Or(p.tunnel, p).gate.shut() }

// Mend ends a Cut.
func (p *Proxy) Mend() { cmp.Or(p.tunnel, p).gate.open() }

// Intercept adds a hook, until remove is called. Hooks run in the order they were added.
func (p *Proxy) Intercept(hook Hook) (remove func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hooks = append(p.hooks, &hook)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.hooks = slices.DeleteFunc(p.hooks, func(h *Hook) bool { return h == &hook })
	}
}

func (p *Proxy) close() {
	p.Mend() // Closing a TLS connection writes to it.
	_ = p.server.Close()
	p.transport.CloseIdleConnections()
	if p.tunnel != nil {
		p.tunnel.close()
	}
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	hooks := slices.Clone(p.hooks)
	p.mu.Unlock()
	if p.tunnel != nil && !strings.HasPrefix(r.UserAgent(), api.HubName) {
		hooks = nil
	}

	sender := r.Context()
	call, err := describe(r)
	if err != nil {
		abort(w, r, err)
	}
	for _, hook := range hooks {
		if hook.Before != nil && hook.Before(sender, call) == Drop {
			abort(w, r, errDropped)
		}
	}
	if call.IsWrite() && len(hooks) > 0 {
		detached, cancel := context.WithTimeout(context.WithoutCancel(sender), poll.Limit)
		defer cancel()
		r = r.WithContext(detached)
	}
	transport := p.transport
	if r.Header.Get("Upgrade") != "" {
		// HTTP/2 has no upgrades.
		transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: transport.TLSClientConfig.RootCAs}, DisableKeepAlives: true}
	}
	forwarder := httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.SetURL(p.upstream) },
		Transport:    transport,
		ErrorHandler: abort,
		ErrorLog:     silent,
		ModifyResponse: func(reply *http.Response) error {
			for _, hook := range hooks {
				if hook.After != nil && hook.After(sender, call, reply.StatusCode) == Drop {
					return errDropped
				}
			}
			return nil
		},
	}
	forwarder.ServeHTTP(w, r)
}

// describe reads a request, and leaves its body to be read again.
func describe(r *http.Request) (Request, error) {
	info, err := requestInfos.NewRequestInfo(r)
	if err != nil {
		return Request{}, err
	}
	body, err := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return Request{RequestInfo: *info, Body: body}, err
}

// abort ends a request without an answer. A status code would look like the API server's own.
func abort(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
