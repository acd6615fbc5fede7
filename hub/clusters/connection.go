package clusters

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/dial"
	"github.com/trainyard-dev/trainyard/hub/internal/reports"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

const (
	syncTimeout = time.Minute
	syncPoll    = 20 * time.Millisecond
)

// Connection is a working link to a worker's API, with a cache of its copies.
type Connection struct {
	// Client calls the worker, never a cache. Take a slot with Enter first.
	Client client.Client
	slots

	endpoint dial.Endpoint
	cluster  cluster.Cluster
	// copies is read for every worker in every reconcile, so a miss must cost next to nothing.
	copies  toolscache.Store
	watches *watch.Health
	// session tells the worker that a hub has just connected, and waits for a heartbeat.
	session string
	// firstReport is the report as the handshake found it, which may be from a worker long dead.
	firstReport *yardv1.WorkerReportStatus

	// Everything that the connection has opened ends with its context.
	ctx   context.Context
	close context.CancelFunc

	report   atomic.Pointer[yardv1.WorkerReportStatus]
	reported requeue.Signal

	// Runtimes notes, for the dispatcher, when each runtime was last seen on the worker.
	Runtimes sync.Map
	// Propagated notes likewise what was last sent of each Secret and ConfigMap.
	Propagated sync.Map
}

// Redact removes the credential from text that the worker, or something in its place, has sent.
func (c *Connection) Redact(s string) string { return c.endpoint.Redact(s) }

// Core returns a client for what Client cannot read, such as logs. Take a slot with Enter first.
func (c *Connection) Core() (corev1client.CoreV1Interface, error) {
	return corev1client.NewForConfigAndClient(c.endpoint.Config, c.endpoint.HTTP)
}

func (c *Connection) diagnose(err error) Finding { return Finding(*c.endpoint.Diagnose(err)) }

// watchWorker fills the caches. It must finish before the cluster is engaged: Engage waits for
// them with no deadline, and holds up every other cluster meanwhile.
func (c *Connection) watchWorker(indexes *indexes) (err error) {
	c.cluster, err = cluster.New(c.endpoint.Config, func(o *cluster.Options) {
		o.Scheme, o.HTTPClient, o.Logger = c.Client.Scheme(), c.endpoint.HTTP, log.FromContext(c.ctx)
		o.MapperProvider = func(*rest.Config, *http.Client) (meta.RESTMapper, error) { return c.Client.RESTMapper(), nil }
		o.Cache = cache.Options{
			ByObject: map[client.Object]cache.ByObject{
				&trainerv1.TrainJob{}:  {Label: watch.HasLabel(api.LabelHub), Transform: watch.Trim(trimCopy)},
				&yardv1.WorkerReport{}: {Field: fields.OneTermEqualSelector("metadata.name", yardv1.WorkerReportName), Transform: watch.Trim(reports.Clamp)},
			},
			NewInformer: c.watches.NewInformer,
			// The connector reports a broken watch.
			DefaultWatchErrorHandler: func(context.Context, *toolscache.Reflector, error) {},
		}
	})
	if err != nil {
		return err
	}
	informers := c.cluster.GetCache()
	copies, copiesErr := informers.GetInformer(c.ctx, &trainerv1.TrainJob{})
	reports, reportsErr := informers.GetInformer(c.ctx, &yardv1.WorkerReport{})
	if err := errors.Join(copiesErr, reportsErr, indexes.follow(c.ctx, informers)); err != nil {
		return err
	}
	c.copies = copies.(toolscache.SharedIndexInformer).GetStore()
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
	err = wait.PollUntilContextCancel(ctx, syncPoll, true, func(context.Context) (bool, error) {
		watching, err := c.watches.Watching()
		return watching && copies.HasSynced() && reports.HasSynced(), err
	})
	if ctx.Err() != nil {
		return cmp.Or(c.watches.Check(0), errors.New("listing its jobs did not finish"))
	}
	return err
}

// trimCopy drops the bulk of a copy, which the hub never changes.
func trimCopy(job *trainerv1.TrainJob) {
	job.Spec.Trainer, job.Spec.Initializer = nil, nil
	watch.ShareJob(job)
}

// Copy returns the cached copy of this name, of any hub's, or nil. It must not be changed.
func (c *Connection) Copy(_ context.Context, key client.ObjectKey) *trainerv1.TrainJob {
	found, _, _ := c.copies.GetByKey(key.String())
	job, _ := found.(*trainerv1.TrainJob)
	return job
}

// EachCopy visits the cached copies, of any hub's.
func (c *Connection) EachCopy(ctx context.Context, visit func(*trainerv1.TrainJob)) {
	watch.EachJob(ctx, c.cluster.GetCache(), visit)
}
