// Package serving holds the certificate of a controller, and its TLS servers.
package serving

import (
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Serve runs a server, which needs a TLSConfig, until the context ends. Requests in flight then
// have grace to finish.
func Serve(ctx context.Context, name string, server *http.Server, grace time.Duration) error {
	logger := log.FromContext(ctx).WithName(name)
	server.TLSConfig.MinVersion, server.IdleTimeout = tls.VersionTLS12, 2*time.Minute
	server.ErrorLog = slog.NewLogLogger(logr.ToSlogHandler(logger), slog.LevelDebug)
	logger.Info("Serving", "address", server.Addr)
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServeTLS("", "") }()
	select {
	case err := <-failed:
		return fmt.Errorf("serving %s: %w", name, err)
	case <-ctx.Done():
	}
	graceCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if server.Shutdown(graceCtx) != nil {
		return server.Close()
	}
	return nil
}

// OnEveryReplica adapts a function to run whether or not this replica leads.
type OnEveryReplica func(context.Context) error

// Start implements manager.Runnable.
func (f OnEveryReplica) Start(ctx context.Context) error { return f(ctx) }

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (OnEveryReplica) NeedLeaderElection() bool { return false }
