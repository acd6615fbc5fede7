// Package gateway serves the hub's aggregated API: a job's pods, logs and worker events, and the
// fleet's queue and clusters.
package gateway

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"time"

	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/trainyard-dev/trainyard/internal/serving"
)

// Setup adds a server to every replica. Namespace holds the Secrets of the WorkerClusters.
func Setup(mgr manager.Manager, address, namespace string, certificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)) error {
	gate, err := gateOf(mgr)
	if err != nil {
		return err
	}
	return mgr.Add(serving.OnEveryReplica(func(ctx context.Context) error {
		gate.follow(ctx)
		// A write timeout would end the streams. A followed log never ends by itself, so none is waited for.
		return serving.Serve(ctx, "logs", &http.Server{
			Addr: address, Handler: newHandler(mgr.GetCache(), namespace, gate, gate), ReadHeaderTimeout: 30 * time.Second,
			// The gate verifies the certificate, against a CA that may rotate.
			TLSConfig: &tls.Config{GetCertificate: certificate, ClientAuth: tls.RequestClientCert},
		}, 0)
	}))
}

// SetupWithWebhooks serves on the webhooks' port, for a control plane that can reach only one.
func SetupWithWebhooks(mgr manager.Manager, namespace string) error {
	gate, err := gateOf(mgr)
	if err != nil {
		return err
	}
	handler := newHandler(mgr.GetCache(), namespace, gate, gate)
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
