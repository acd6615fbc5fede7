package clusters

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/connrotation"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/log"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

const (
	// callTimeout bounds every call but a watch or an informer's list.
	callTimeout = 15 * time.Second
	// probeTimeout bounds the small reads that tell whether the API answers at all.
	probeTimeout = 5 * time.Second
	syncTimeout  = time.Minute
)

// Connection is a working link to a worker's API, with a cache of its copies.
type Connection struct {
	// Client calls the worker, never a cache. Take a slot with Enter first.
	Client client.Client
	slots

	cluster  cluster.Cluster
	config   *rest.Config
	http     *http.Client
	identity types.UID
	// session tells the worker that a hub has just connected, and waits for a heartbeat.
	session string
	// greeted is the report as the handshake found it, which may be from a worker long dead.
	greeted *yardv1.WorkerReportStatus

	ctx   context.Context
	close context.CancelFunc

	report   atomic.Pointer[yardv1.WorkerReportStatus]
	reported requeue.Signal

	// Runtimes notes, for the dispatcher, when each runtime was last seen on the worker.
	Runtimes sync.Map
}

// newConnection makes no call. Everything that it opens later ends with close.
func newConnection(ctx context.Context, name string, config *rest.Config, scheme *runtime.Scheme) (*Connection, error) {
	c := &Connection{config: config, session: string(uuid.NewUUID()), reported: requeue.NewSignal()}
	c.ctx, c.close = context.WithCancel(ctx)

	// Sockets of its own, so that closing the connection also ends the calls that hang on it.
	dialer := connrotation.NewDialer(func(ctx context.Context, network, address string) (net.Conn, error) {
		if err := c.ctx.Err(); err != nil {
			return nil, err
		}
		return (&net.Dialer{Timeout: probeTimeout}).DialContext(ctx, network, address)
	})
	context.AfterFunc(c.ctx, dialer.CloseAll)
	config.Dial = dialer.DialContext
	if config.Proxy == nil {
		// The default, but when set it keeps client-go from caching the transport for ever.
		config.Proxy = http.ProxyFromEnvironment
	}
	config.WarningHandlerWithContext = rest.NoWarnings{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return countingTransport{name, next} })

	transport, err := rest.TransportFor(config)
	if err == nil {
		// A redirect would carry the credential to wherever the worker says.
		c.http = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		bounded := *c.http
		bounded.Timeout = callTimeout
		c.Client, err = client.New(config, client.Options{Scheme: scheme, Mapper: workerKinds, HTTPClient: &bounded})
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// workerKinds replaces discovery, which has no deadline and would cost each connection many calls.
var workerKinds = func() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot)
	mapper.Add(yardv1.GroupVersion.WithKind("WorkerReport"), meta.RESTScopeRoot)
	for _, kind := range []schema.GroupVersionKind{
		corev1.SchemeGroupVersion.WithKind("Secret"), corev1.SchemeGroupVersion.WithKind("ConfigMap"), corev1.SchemeGroupVersion.WithKind("Pod"),
		trainerv1.GroupVersion.WithKind(trainerv1.TrainJobKind), trainerv1.GroupVersion.WithKind(trainerv1.TrainingRuntimeKind),
		coordinationv1.SchemeGroupVersion.WithKind("Lease"), jobset.GroupVersion.WithKind("JobSet"),
	} {
		mapper.Add(kind, meta.RESTScopeNamespace)
	}
	return mapper
}()

// watchWorker fills the caches. It must finish before the cluster is engaged: Engage waits for
// them with no deadline, and holds up every other cluster meanwhile.
func (c *Connection) watchWorker() (err error) {
	c.cluster, err = cluster.New(c.config, func(o *cluster.Options) {
		o.Scheme, o.HTTPClient, o.Logger = c.Client.Scheme(), c.http, log.FromContext(c.ctx)
		o.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return workerKinds, nil }
		o.Cache = cache.Options{
			ByObject: map[client.Object]cache.ByObject{
				&trainerv1.TrainJob{}:  {Label: watch.HasLabel(api.LabelHub), Transform: watch.Trim(trimCopy)},
				&yardv1.WorkerReport{}: {Field: fields.OneTermEqualSelector("metadata.name", yardv1.WorkerReportName), Transform: watch.Trim(bound)},
			},
			// A broken watch shows as missing heartbeats, which the link reports with their cause.
			DefaultWatchErrorHandler: func(context.Context, *toolscache.Reflector, error) {},
		}
	})
	if err != nil {
		return err
	}
	informers := c.cluster.GetCache()
	if _, err := informers.GetInformer(c.ctx, &trainerv1.TrainJob{}); err != nil {
		return err
	}
	if err := watch.OnChange(c.ctx, informers, &yardv1.WorkerReport{}, func(report *yardv1.WorkerReport) {
		c.report.Store(&report.Status)
		c.reported.Raise()
	}); err != nil {
		return err
	}
	go func() {
		if err := c.cluster.Start(c.ctx); err != nil {
			log.FromContext(c.ctx).Error(err, "The worker's cache stopped")
		}
	}()
	ctx, cancel := context.WithTimeout(c.ctx, syncTimeout)
	defer cancel()
	if !informers.WaitForCacheSync(ctx) {
		return errors.New("listing its jobs did not finish")
	}
	return nil
}

// trimCopy drops the bulk of a copy, which the hub never changes.
func trimCopy(job *trainerv1.TrainJob) { job.Spec.Trainer, job.Spec.Initializer = nil, nil }

// Copy returns the cached copy of this name, of any hub's, or nil. It must not be changed.
func (c *Connection) Copy(ctx context.Context, key client.ObjectKey) *trainerv1.TrainJob {
	job := &trainerv1.TrainJob{}
	if c.cluster.GetCache().Get(ctx, key, job, client.UnsafeDisableDeepCopy) != nil {
		return nil
	}
	return job
}

// EachCopy visits the cached copies, of any hub's.
func (c *Connection) EachCopy(ctx context.Context, visit func(*trainerv1.TrainJob)) {
	watch.EachJob(ctx, c.cluster.GetCache(), visit)
}
