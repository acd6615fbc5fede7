// Package gateway serves the hub's aggregated API: a job's pods, logs and worker events, and the
// fleet's queue, clusters and history. Its proxy files serve the same as a part of Kubernetes' own API.
package gateway

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"time"

	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/trainyard-dev/trainyard/hub/internal/dial"
	"github.com/trainyard-dev/trainyard/hub/internal/tunnels"
	"github.com/trainyard-dev/trainyard/internal/objectstore"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/serving"
)

// Options configure the server.
type Options struct {
	// BindAddress is where it listens, unless it is WithWebhooks. "0" turns it off.
	BindAddress  string
	WithWebhooks bool
	Dialer       *dial.Dialer
	// Tunnels may be nil.
	Tunnels        *tunnels.Server
	GetCertificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)
	// Archive may be nil.
	Archive *objectstore.Store
	// ReadOnly refuses writes through the gateway.
	ReadOnly bool
	// Pack is the hub's strategy.
	Pack bool
}

// Setup adds a server to every replica.
func Setup(mgr manager.Manager, o Options) error {
	if o.BindAddress == "0" {
		return nil
	}
	gate, err := gateOf(mgr)
	if err != nil {
		return err
	}
	handler := newHandler(o.Dialer, gate, gate)
	if o.Tunnels != nil {
		handler.routeTunnels(o.Tunnels)
	}
	handler.history.Store, handler.readOnly, handler.pack = o.Archive, o.ReadOnly, o.Pack
	handler.live, handler.own = mgr.GetAPIReader(), apiServer{mgr.GetConfig().Host, mgr.GetHTTPClient().Transport}
	if handler.renderer, err = render.New(context.Background(), mgr.GetScheme(), nil); err != nil {
		return err
	}
	if o.WithWebhooks {
		return serveWithWebhooks(mgr, gate, handler)
	}
	return mgr.Add(serving.OnEveryReplica(func(ctx context.Context) error {
		gate.follow(ctx)
		// A write timeout would end the streams. A followed log never ends by itself, so none is waited for.
		return serving.Serve(ctx, "logs", &http.Server{
			Addr: o.BindAddress, Handler: handler, ReadHeaderTimeout: 30 * time.Second,
			// The gate verifies the certificate, against a CA that may rotate.
			TLSConfig: &tls.Config{GetCertificate: o.GetCertificate, ClientAuth: tls.RequestClientCert},
		}, 0)
	}))
}

// serveWithWebhooks uses the webhooks' port, for a control plane that can reach only one.
func serveWithWebhooks(mgr manager.Manager, gate *gate, handler http.Handler) error {
	// That server waits for its requests before it stops, so the streams are cut first.
	running, stop := context.WithCancel(context.Background())
	mgr.GetWebhookServer().Register("/", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(running, cancel)()
		if handler.ServeHTTP(w, r.WithContext(ctx)); running.Err() != nil {
			panic(http.ErrAbortHandler)
		}
	}))
	return mgr.Add(serving.OnEveryReplica(func(ctx context.Context) error {
		defer stop()
		gate.follow(ctx)
		<-ctx.Done()
		return nil
	}))
}

func gateOf(mgr manager.Manager) (*gate, error) {
	hub, err := kubernetes.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, fmt.Errorf("making the logs API's client: %w", err)
	}
	gate, err := newGate(hub, mgr.GetClient())
	if err != nil {
		return nil, fmt.Errorf("setting up the logs API's authentication: %w", err)
	}
	return gate, nil
}
