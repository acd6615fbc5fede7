package operator

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/admission"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/review"
	"github.com/trainyard-dev/trainyard/internal/scheme"
)

// Process is a manager with the parts that both controllers have.
type Process struct {
	manager.Manager
	Certificates *Certificates
	Keeper       *lifecycle.Keeper
	// Renderer builds objects without the progress protocol's additions.
	Renderer *render.Renderer
}

// NewProcess builds the manager, with these limits on its cache, and adds health checks,
// certificates and webhooks. It refuses to run beside another TrainJob controller.
func NewProcess(ctx context.Context, config *rest.Config, o *Options, cached map[client.Object]cache.ByObject) (*Process, error) {
	certificates := &Certificates{}
	managerOptions, err := o.managerOptions(certificates, cached)
	if err != nil {
		return nil, err
	}
	mgr, err := manager.New(config, managerOptions)
	if err != nil {
		return nil, fmt.Errorf("starting the manager; is the chart installed, with its CRDs? %w", err)
	}
	if err := refuseRivals(ctx, mgr.GetAPIReader(), o.Name, time.Now()); err != nil {
		return nil, err
	}
	if err := certificates.setup(mgr, o); err != nil {
		return nil, err
	}

	p := &Process{Manager: mgr, Certificates: certificates}
	if p.Renderer, err = render.New(ctx, mgr.GetScheme(), nil); err != nil {
		return nil, err
	}
	admission.Setup(mgr, p.Renderer, admission.Options{Hub: o.Name == api.HubName, KueueUsername: o.KueueUsername})

	core, err := corev1client.NewForConfigAndClient(config, mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	events := lifecycle.NewEvents(ctx, &corev1client.EventSinkImpl{Interface: core.Events("")}, mgr.GetScheme(), o.Name)
	p.Keeper = &lifecycle.Keeper{Client: mgr.GetClient(), Events: events}

	if err := mgr.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return nil, err
	}
	// The check completes a TLS handshake, so it also waits for the certificate.
	return p, mgr.AddReadyzCheck("webhooks", mgr.GetWebhookServer().StartedChecker())
}

func (o *Options) managerOptions(certificates *Certificates, cached map[client.Object]cache.ByObject) (manager.Options, error) {
	host, portText, err := net.SplitHostPort(o.WebhookAddress)
	port, portErr := strconv.Atoi(portText)
	if err != nil || portErr != nil {
		return manager.Options{}, fmt.Errorf("--webhook-bind-address %q must look like :9443 or 127.0.0.1:9443", o.WebhookAddress)
	}
	tlsOptions := []func(*tls.Config){func(c *tls.Config) { c.GetCertificate = certificates.Get }}
	metrics := metricsserver.Options{BindAddress: o.MetricsAddress}
	if o.MetricsSecure {
		metrics.SecureServing, metrics.TLSOpts, metrics.FilterProvider = true, tlsOptions, guardMetrics
	}
	return manager.Options{
		Scheme:                        scheme.New(),
		Cache:                         cache.Options{ByObject: cached, DefaultTransform: cache.TransformStripManagedFields()},
		Metrics:                       metrics,
		WebhookServer:                 webhook.NewServer(webhook.Options{Host: host, Port: port, TLSOpts: tlsOptions}),
		HealthProbeBindAddress:        o.HealthAddress,
		PprofBindAddress:              o.PprofAddress,
		LeaderElection:                o.LeaderElect,
		LeaderElectionID:              o.Name,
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
		return review.New(c, time.Minute).Guard(metrics), nil
	}, err
}

// HasLabel selects objects that have a label, whatever its value.
func HasLabel(key string) labels.Selector {
	requirement, err := labels.NewRequirement(key, selection.Exists, nil)
	utilruntime.Must(err)
	return labels.NewSelector().Add(*requirement)
}

// Backoff paces the retries of a reconciler.
func Backoff[R comparable]() workqueue.TypedRateLimiter[R] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[R](50*time.Millisecond, lifecycle.LongestBackoff)
}

// OnEveryReplica adapts a function to run whether or not this replica leads.
type OnEveryReplica func(context.Context) error

// Start implements manager.Runnable.
func (f OnEveryReplica) Start(ctx context.Context) error { return f(ctx) }

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (OnEveryReplica) NeedLeaderElection() bool { return false }
