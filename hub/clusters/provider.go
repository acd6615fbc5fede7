package clusters

import (
	"context"
	"errors"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/multicluster-runtime/pkg/multicluster"
)

var (
	_ multicluster.Provider         = (*Fleet)(nil)
	_ multicluster.ProviderRunnable = (*Fleet)(nil)
)

// indexes are the field indexes that every worker's cache gets.
type indexes struct {
	mu     sync.Mutex
	add    []func(context.Context, cache.Cache) error
	caches []cache.Cache
}

// Get implements multicluster.Provider.
func (f *Fleet) Get(_ context.Context, name multicluster.ClusterName) (cluster.Cluster, error) {
	if m := f.Member(name.String()); m != nil && m.Connection != nil {
		return m.Connection.cluster, nil
	}
	return nil, multicluster.ErrClusterNotFound
}

// IndexField implements multicluster.Provider, for the workers that are connected and those that will be.
func (f *Fleet) IndexField(ctx context.Context, object client.Object, field string, extract client.IndexerFunc) (errs error) {
	add := func(ctx context.Context, c cache.Cache) error { return c.IndexField(ctx, object, field, extract) }
	f.indexes.mu.Lock()
	defer f.indexes.mu.Unlock()
	f.indexes.add = append(f.indexes.add, add)
	for _, c := range f.indexes.caches {
		errs = errors.Join(errs, add(ctx, c))
	}
	return errs
}

// follow gives a cache every index, now and until the context ends.
func (x *indexes) follow(ctx context.Context, c cache.Cache) (errs error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.caches = append(x.caches, c)
	context.AfterFunc(ctx, func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.caches = slices.DeleteFunc(x.caches, func(other cache.Cache) bool { return other == c })
	})
	for _, add := range x.add {
		errs = errors.Join(errs, add(ctx, c))
	}
	return errs
}
