// Package clusters keeps the hub's connections to its workers, and the status of their
// WorkerClusters. Its Fleet is the hub's multicluster-runtime provider.
package clusters

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/multicluster-runtime/pkg/multicluster"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/dial"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// Fleet follows the WorkerClusters, with one goroutine for each, so that none can hold up another.
type Fleet struct {
	// Hub is this hub's identity.
	Hub types.UID
	// Dialer may be given more ways to a worker before the manager starts.
	Dialer *dial.Dialer

	mgr       manager.Manager
	clock     clock.WithTicker
	indexes   indexes
	listeners []func(before, after *Member)
	loaded    chan struct{}
	// members is sorted by name, and replaced whole.
	members atomic.Pointer[[]*Member]

	// changing orders changes to members, and the calls to listeners.
	changing sync.Mutex

	contacts sync.Mutex
	leading  time.Time
	renewals map[types.UID]time.Time
}

// NewFleet returns the fleet of a hub whose kubeconfig Secrets are in namespace.
func NewFleet(ctx context.Context, mgr manager.Manager, namespace string) (*Fleet, error) {
	hub, err := dial.IdentityOf(ctx, mgr.GetAPIReader())
	if err != nil {
		return nil, fmt.Errorf("reading the hub's identity: %w", err)
	}
	f := &Fleet{Hub: hub, mgr: mgr, clock: clock.RealClock{}, loaded: make(chan struct{}), renewals: map[types.UID]time.Time{}}
	f.Dialer = &dial.Dialer{Hub: hub, Cached: mgr.GetClient(), Namespace: namespace}
	f.members.Store(new([]*Member))
	return f, nil
}

// OnChange registers a listener, before the manager starts. Before is nil for a new member, and
// after for one that has gone. A listener must not block.
func (f *Fleet) OnChange(listener func(before, after *Member)) {
	f.listeners = append(f.listeners, listener)
}

// Members returns the workers, sorted by name.
func (f *Fleet) Members() []*Member { return *f.members.Load() }

// Member returns the worker of this name, or nil.
func (f *Fleet) Member(name string) *Member {
	members := f.Members()
	if i, found := search(members, name); found {
		return members[i]
	}
	return nil
}

// Identified returns the worker with this identity, whatever it is called now, or nil.
func (f *Fleet) Identified(name string, identity types.UID) *Member {
	if m := f.Member(name); m != nil && m.Identity == identity {
		return m
	}
	members := f.Members()
	if i := slices.IndexFunc(members, func(m *Member) bool { return m.Identity == identity }); i >= 0 {
		return members[i]
	}
	return nil
}

func search(members []*Member, name string) (int, bool) {
	return slices.BinarySearchFunc(members, name, func(m *Member, name string) int { return cmp.Compare(m.Name(), name) })
}

// Loaded waits until Members holds every WorkerCluster.
func (f *Fleet) Loaded(ctx context.Context) error {
	select {
	case <-f.loaded:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// LastRenewal returns the latest time at which this hub, or a leader before it, may have renewed
// its Lease on a worker.
func (f *Fleet) LastRenewal(identity types.UID) time.Time {
	f.contacts.Lock()
	defer f.contacts.Unlock()
	return cmp.Or(f.renewals[identity], f.leading)
}

func (f *Fleet) noteRenewal(identity types.UID) {
	f.contacts.Lock()
	defer f.contacts.Unlock()
	f.renewals[identity] = f.clock.Now()
}

// Start implements multicluster.ProviderRunnable. It runs on the leader only.
func (f *Fleet) Start(ctx context.Context, aware multicluster.Aware) error {
	f.contacts.Lock()
	f.leading = f.clock.Now()
	f.contacts.Unlock()

	changed := requeue.NewSignal()
	for _, kind := range append(f.Dialer.SourceKinds(), &yardv1.WorkerCluster{}) {
		if err := watch.OnChange(ctx, f.mgr.GetCache(), kind, func(client.Object) { changed.Raise() }); err != nil {
			return err
		}
	}
	connectors := map[string]*connector{}
	var running sync.WaitGroup
	defer running.Wait()
	for loaded := sync.OnceFunc(func() { close(f.loaded) }); ; {
		var list yardv1.WorkerClusterList
		if err := f.mgr.GetClient().List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
			return ignoreIfDone(ctx, err)
		}
		// Every stored identity is known before any connector starts, so that no newcomer can claim one.
		for _, n := range f.follow(ctx, list.Items, connectors) {
			clusterCtx := log.IntoContext(n.ctx, log.FromContext(ctx).WithValues("cluster", n.name))
			running.Go(func() { n.run(clusterCtx, aware) })
		}
		loaded()
		select {
		case <-changed:
		case <-ctx.Done():
			return nil
		}
	}
}

func ignoreIfDone(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// follow brings members and connectors in line with the WorkerClusters, and returns the connectors to start.
func (f *Fleet) follow(ctx context.Context, objects []yardv1.WorkerCluster, connectors map[string]*connector) (added []*connector) {
	f.changing.Lock()
	defer f.changing.Unlock()
	current := map[types.UID]bool{}
	for i := range objects {
		current[objects[i].UID] = true
	}
	for name, n := range connectors {
		if !current[n.uid] {
			n.stop()
			delete(connectors, name)
			f.store(name, nil)
		}
	}
	for i := range objects {
		object := &objects[i]
		if connectors[object.Name] == nil {
			connectors[object.Name] = newConnector(ctx, f, object)
			added = append(added, connectors[object.Name])
			connecting := Finding{api.ReasonConnecting, "connecting to the worker"}
			f.store(object.Name, &Member{Object: object, Identity: object.Status.Identity, LastHeard: f.clock.Now(), Health: connecting, Kubeconfig: connecting})
		} else if m := *f.Member(object.Name); m.Object.ResourceVersion != object.ResourceVersion {
			m.Object = object
			f.store(object.Name, &m)
		}
		connectors[object.Name].changed.Raise()
	}
	return added
}

// update changes the member that a connector belongs to, if it still exists.
func (f *Fleet) update(n *connector, change func(*Member)) {
	f.changing.Lock()
	defer f.changing.Unlock()
	if before := f.Member(n.name); before != nil && before.Object.UID == n.uid {
		after := *before
		if change(&after); after != *before {
			f.store(n.name, &after)
		}
	}
}

func (f *Fleet) store(name string, after *Member) {
	members := slices.Clone(f.Members())
	i, found := search(members, name)
	var before *Member
	if found {
		before = members[i]
		members = slices.Delete(members, i, i+1)
	}
	if after != nil {
		members = slices.Insert(members, i, after)
	}
	f.members.Store(&members)
	for _, listener := range f.listeners {
		listener(before, after)
	}
}

// claim ties a connector's name to the cluster that it reached, unless another name has that.
func (f *Fleet) claim(n *connector, identity types.UID) (err error) {
	err = context.Canceled
	f.update(n, func(m *Member) {
		if other := f.Identified(n.name, identity); other != nil && other.Name() != n.name {
			err = &dial.Error{Reason: api.ReasonDuplicateCluster, Message: fmt.Sprintf("this cluster is already registered as %s; delete one of the two WorkerClusters", other.Name())}
		} else {
			m.Identity, err = identity, nil
		}
	})
	return err
}
