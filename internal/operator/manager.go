package operator

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/trainyard-dev/trainyard/internal/auth"
	"github.com/trainyard-dev/trainyard/internal/objectstore"
	"github.com/trainyard-dev/trainyard/internal/scheme"
	"github.com/trainyard-dev/trainyard/internal/serving"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// Process is a manager with the parts that both controllers have.
type Process struct {
	manager.Manager
	Certificates *serving.Certificates
	// Archive is nil if there is none.
	Archive *objectstore.Store
	// HealthTimeout is how long the probes bear with a check that fails.
	HealthTimeout time.Duration

	checks []Check
}

const defaultHealthTimeout = 2 * time.Minute

// Check fails if a part of the process has made no progress for this long.
type Check func(limit time.Duration) error

// AddChecks adds to what liveness and readiness depend on. Call it before the manager starts.
func (p *Process) AddChecks(checks ...Check) { p.checks = append(p.checks, checks...) }

// Check runs every check.
func (p *Process) Check(limit time.Duration) (errs error) {
	for _, check := range p.checks {
		errs = errors.Join(errs, check(limit))
	}
	return errs
}

// NewProcess builds the manager, with these limits on its cache, and adds health checks and
// a certificate, which also serves these APIServices. It refuses to run beside another TrainJob controller.
func NewProcess(ctx context.Context, config *rest.Config, o *Options, cached map[client.Object]cache.ByObject, apiServices ...string) (*Process, error) {
	// The charts set GOMEMLIMIT to the container's limit, which must also hold the program itself, and what Go overshoots by.
	if limit := debug.SetMemoryLimit(-1); limit != math.MaxInt64 {
		debug.SetMemoryLimit(limit / 100 * 88)
	}
	certificates := &serving.Certificates{}
	managerOptions, err := o.managerOptions(certificates, cached)
	if err != nil {
		return nil, err
	}
	archive, err := objectstore.New(o.archive)
	if err != nil {
		return nil, err
	}
	watches := watch.NewHealth(clock.RealClock{})
	managerOptions.Cache.NewInformer = watches.NewInformer
	mgr, err := manager.New(config, managerOptions)
	if err != nil {
		return nil, fmt.Errorf("starting the manager; is the chart installed, with its CRDs? %w", err)
	}
	// A worker beside the hub touches no TrainJob, and so has no rival.
	if !o.BesideHub {
		if err := checkSoleController(ctx, mgr.GetAPIReader(), o.Name, o.Namespace, time.Now()); err != nil {
			return nil, err
		}
	}
	source := serving.Source{Dir: o.CertDir, Managed: o.ManageCerts, Service: client.ObjectKey{Namespace: o.Namespace, Name: o.Name}, APIServices: apiServices, NoWebhooks: o.BesideHub}
	if err := certificates.Setup(mgr, source); err != nil {
		return nil, err
	}
	p := &Process{Manager: mgr, Certificates: certificates, Archive: archive, HealthTimeout: cmp.Or(o.HealthTimeout, defaultHealthTimeout), checks: []Check{watches.Check}}
	progress := func(*http.Request) error {
		err := p.Check(p.HealthTimeout)
		if err != nil {
			// A probe's answer withholds the cause.
			mgr.GetLogger().Error(err, "The controller makes no progress")
		}
		return err
	}
	return p, errors.Join(
		mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddHealthzCheck("progress", progress), mgr.AddReadyzCheck("progress", progress),
		// The check completes a TLS handshake, so it also waits for the certificate.
		mgr.AddReadyzCheck("webhooks", mgr.GetWebhookServer().StartedChecker()),
	)
}

func (o *Options) managerOptions(certificates *serving.Certificates, cached map[client.Object]cache.ByObject) (manager.Options, error) {
	host, portText, err := net.SplitHostPort(o.WebhookAddress)
	port, portErr := strconv.Atoi(portText)
	if err != nil || portErr != nil {
		return manager.Options{}, fmt.Errorf("--webhook-bind-address %q must look like :9443 or 127.0.0.1:9443", o.WebhookAddress)
	}
	tlsOptions := []func(*tls.Config){func(c *tls.Config) { c.GetCertificate = certificates.Get }}
	// The logs API may share this port, and knows the API server by its certificate.
	webhookTLS := append(slices.Clone(tlsOptions), func(c *tls.Config) { c.ClientAuth = tls.RequestClientCert })
	metrics := metricsserver.Options{BindAddress: o.MetricsAddress}
	if o.MetricsSecure {
		metrics.SecureServing, metrics.TLSOpts, metrics.FilterProvider = true, tlsOptions, guardMetrics
	}
	kinds, lease := scheme.New(), o.Name
	if o.BesideHub {
		// Under another name, as the hub takes the worker's own Lease for a rival's.
		kinds, lease = scheme.BesideHub(), o.Name+"-beside-hub"
	}
	return manager.Options{
		Scheme:                        kinds,
		Cache:                         cache.Options{ByObject: cached, DefaultTransform: cache.TransformStripManagedFields()},
		Metrics:                       metrics,
		WebhookServer:                 webhook.NewServer(webhook.Options{Host: host, Port: port, TLSOpts: webhookTLS}),
		HealthProbeBindAddress:        o.HealthAddress,
		PprofBindAddress:              o.PprofAddress,
		LeaderElection:                o.LeaderElect,
		LeaderElectionID:              lease,
		LeaderElectionNamespace:       o.Namespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &o.LeaseDuration,
		RenewDeadline:                 new(o.LeaseDuration * 2 / 3),
		RetryPeriod:                   new(min(o.LeaseDuration/5, 2*time.Second)),
	}, nil
}

// guardMetrics lets a revoked role read metrics for up to a minute, which spares most scrapes their reviews.
func guardMetrics(config *rest.Config, httpClient *http.Client) (metricsserver.Filter, error) {
	c, err := client.New(config, client.Options{HTTPClient: httpClient})
	return func(_ logr.Logger, metrics http.Handler) (http.Handler, error) {
		return auth.New(c, time.Minute).Guard(metrics), nil
	}, err
}
