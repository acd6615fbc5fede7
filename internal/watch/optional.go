package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

const (
	discoveryPeriod     = 3 * time.Second
	optionalSyncTimeout = time.Minute
)

// Optional caches an API that may be installed or removed while the controller runs.
type Optional struct {
	mgr       manager.Manager
	discovery discovery.DiscoveryInterface
	resource  schema.GroupVersionResource
	options   func() cache.Options
	setups    []func(context.Context, cache.Cache) error
	changed   []func(context.Context)

	cache  atomic.Pointer[cache.Cache]
	health atomic.Pointer[Health]
	stop   context.CancelFunc
	// settled is closed after the first attempt, and known is set after the first that succeeds.
	settled chan struct{}
	known   atomic.Bool
}

// NewOptional watches for the resource on the leader, and builds a cache each time it appears.
func NewOptional(mgr manager.Manager, resource schema.GroupVersionResource, options func() cache.Options) (*Optional, error) {
	discoveryClient, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	o := &Optional{mgr: mgr, discovery: discoveryClient, resource: resource, options: options, settled: make(chan struct{})}
	return o, mgr.Add(o)
}

// Setup adds informers to each new cache. Call it before the manager starts.
func (o *Optional) Setup(setup func(context.Context, cache.Cache) error) {
	o.setups = append(o.setups, setup)
}

// OnToggle registers a call for when the API comes or goes. Call it before the manager starts.
func (o *Optional) OnToggle(changed func(context.Context)) { o.changed = append(o.changed, changed) }

// Reader returns the synced cache, or nil if the API is not served. It waits for the first answer,
// so that a restart never mistakes "not yet known" for "not installed".
func (o *Optional) Reader(ctx context.Context) (client.Reader, error) {
	select {
	case <-o.settled:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if current := o.cache.Load(); current != nil {
		return *current, nil
	}
	if !o.known.Load() {
		return nil, fmt.Errorf("cannot tell yet whether %s is served", o.resource.GroupResource())
	}
	return nil, nil
}

// Check fails if the API is served, and a watch of it has been broken for this long.
func (o *Optional) Check(limit time.Duration) error {
	if health := o.health.Load(); health != nil {
		return health.Check(limit)
	}
	return nil
}

// Start implements manager.Runnable.
func (o *Optional) Start(ctx context.Context) error {
	settle := sync.OnceFunc(func() { close(o.settled) })
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		defer settle()
		if err := o.follow(ctx); err != nil {
			log.FromContext(ctx).Error(err, "Cannot watch an optional API", "resource", o.resource.String())
			return
		}
		o.known.Store(true)
	}, discoveryPeriod)
	return nil
}

func (o *Optional) follow(ctx context.Context) error {
	resources, err := o.discovery.ServerResourcesForGroupVersion(o.resource.GroupVersion().String())
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	served := err == nil && slices.ContainsFunc(resources.APIResources, func(r metav1.APIResource) bool { return r.Name == o.resource.Resource })
	switch {
	case served == (o.cache.Load() != nil):
		return nil
	case served:
		if err := o.open(ctx); err != nil {
			return err
		}
	default:
		o.cache.Store(nil)
		o.health.Store(nil)
		o.stop()
	}
	log.FromContext(ctx).Info("An optional API came or went", "resource", o.resource.String(), "served", served)
	for _, changed := range o.changed {
		changed(ctx)
	}
	return nil
}

func (o *Optional) open(ctx context.Context) (err error) {
	options := o.options()
	options.Scheme, options.Mapper, options.HTTPClient = o.mgr.GetScheme(), o.mgr.GetRESTMapper(), o.mgr.GetHTTPClient()
	options.DefaultTransform, options.ReaderFailOnMissingInformer = cache.TransformStripManagedFields(), true
	health := NewHealth(clock.RealClock{})
	options.NewInformer = health.NewInformer
	fresh, err := cache.New(o.mgr.GetConfig(), options)
	if err != nil {
		return err
	}
	ctx, o.stop = context.WithCancel(ctx)
	defer func() {
		if err != nil {
			o.stop()
		}
	}()
	for _, setup := range o.setups {
		if err := setup(ctx, fresh); err != nil {
			return fmt.Errorf("adding informers: %w", err)
		}
	}
	go func() {
		if err := fresh.Start(ctx); err != nil {
			log.FromContext(ctx).Error(err, "The cache of an optional API stopped")
		}
	}()
	syncCtx, cancel := context.WithTimeout(ctx, optionalSyncTimeout)
	defer cancel()
	if !fresh.WaitForCacheSync(syncCtx) {
		return errors.New("its objects could not be listed")
	}
	o.health.Store(health)
	o.cache.Store(&fresh)
	return nil
}
