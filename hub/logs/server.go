// Package logs serves logs.trainyard.dev, the aggregated API through which users read a job's
// pods, logs and worker events with nothing but a role on the hub.
package logs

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

// Options configure the server.
type Options struct {
	// BindAddress is where it listens. "0" turns it off.
	BindAddress string
	// Namespace holds the Secrets of the WorkerClusters.
	Namespace string
	// GetCertificate returns the serving certificate.
	GetCertificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)
}

// Setup adds the server to the manager, to run on every replica. The manager's cache must hold
// TrainJobs, WorkerClusters and the Secrets of options.Namespace.
func Setup(mgr manager.Manager, options Options) error {
	if options.BindAddress == "0" {
		return nil
	}
	hub, err := kubernetes.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return fmt.Errorf("making the logs API's client: %w", err)
	}
	gate, err := newGate(hub, mgr.GetClient())
	if err != nil {
		return fmt.Errorf("setting up the logs API's authentication: %w", err)
	}
	return mgr.Add(&server{
		options: options,
		gate:    gate,
		handler: newHandler(mgr.GetCache(), options.Namespace, gate, gate),
	})
}

type server struct {
	options Options
	gate    *gate
	handler http.Handler
}

// NeedLeaderElection is false, as the Service sends requests to any replica.
func (*server) NeedLeaderElection() bool { return false }

// Start serves until the context ends.
func (s *server) Start(ctx context.Context) error {
	s.gate.follow(ctx)
	// A write timeout would end the streams, and a followed log never ends by itself, so none is waited for.
	return serving.Serve(ctx, "logs", &http.Server{
		Addr: s.options.BindAddress, Handler: s.handler, ReadHeaderTimeout: 30 * time.Second,
		// The gate verifies the certificate, against a CA that may rotate.
		TLSConfig: &tls.Config{GetCertificate: s.options.GetCertificate, ClientAuth: tls.RequestClientCert},
	}, 0)
}
