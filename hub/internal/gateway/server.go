// Package gateway serves the hub's aggregated API: a job's pods, logs and worker events.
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

// Setup adds the server to the manager. Namespace holds the Secrets of the WorkerClusters.
func Setup(mgr manager.Manager, address, namespace string, certificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)) error {
	hub, err := kubernetes.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("making the logs API's client: %w", err)
	}
	gate, err := newGate(hub, mgr.GetClient())
	if err != nil {
		return fmt.Errorf("setting up the logs API's authentication: %w", err)
	}
	// A write timeout would end the streams.
	return mgr.Add(&server{gate, &http.Server{
		Addr: address, Handler: newHandler(mgr.GetCache(), namespace, gate, gate), ReadHeaderTimeout: 30 * time.Second,
		// The gate verifies the certificate, against a CA that may rotate.
		TLSConfig: &tls.Config{GetCertificate: certificate, ClientAuth: tls.RequestClientCert},
	}})
}

type server struct {
	gate *gate
	http *http.Server
}

// NeedLeaderElection is false, as the Service sends requests to any replica.
func (*server) NeedLeaderElection() bool { return false }

// Start serves until the context ends. A followed log never ends by itself, so none is waited for.
func (s *server) Start(ctx context.Context) error {
	s.gate.follow(ctx)
	return serving.Serve(ctx, "logs", s.http, 0)
}
