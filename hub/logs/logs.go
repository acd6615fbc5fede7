// Package logs sets up logs.trainyard.dev, the aggregated API through which users read a job's
// pods, logs and worker events with nothing but a role on the hub.
package logs

import (
	"crypto/tls"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/trainyard-dev/trainyard/hub/internal/dial"
	"github.com/trainyard-dev/trainyard/hub/internal/gateway"
)

// Options configure the server.
type Options struct {
	// BindAddress is where it listens. "0" turns it off.
	BindAddress string
	// WithWebhooks has the manager's webhook server serve it instead, which must ask for client certificates.
	WithWebhooks bool
	// Namespace holds the Secrets of the WorkerClusters.
	Namespace string
	// GetCertificate returns the serving certificate.
	GetCertificate func(*tls.ClientHelloInfo) (*tls.Certificate, error)
}

// Setup adds the server to the manager, to run on every replica. The manager's cache must hold
// TrainJobs, WorkerClusters and the Secrets of options.Namespace. It serves no archive, and no writes.
func Setup(mgr manager.Manager, options Options) error {
	return gateway.Setup(mgr, gateway.Options{
		BindAddress: options.BindAddress, WithWebhooks: options.WithWebhooks, GetCertificate: options.GetCertificate, ReadOnly: true,
		Dialer: &dial.Dialer{Cached: mgr.GetCache(), Namespace: options.Namespace},
	})
}
