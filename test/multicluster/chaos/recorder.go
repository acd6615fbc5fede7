package chaos

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/scheme"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

const (
	storagePrefix = "/registry/"
	// probeInterval is how finely events of different clusters can be ordered.
	probeInterval = 50 * time.Millisecond
)

var (
	// furniture is what a namespace has, or collects, whether or not a job is in it.
	furniture = regexp.MustCompile(`^/registry/(events|serviceaccounts|rolebindings|kueue\.x-k8s\.io/localqueues)/|/kube-root-ca\.crt$`)
)

// recorder keeps the history of one namespace in one cluster. It reads etcd, since a watch through
// an API server loses events when that restarts, and does not order events of different kinds.
type recorder struct {
	cluster, namespace string
	etcd               *clientv3.Client
	decoder            runtime.Decoder
	running            sync.WaitGroup

	mu      sync.Mutex
	events  History
	stored  map[string]client.Object
	probes  []probe
	reached int64
	err     error
}

// probe says that no write after this revision happened before this time.
type probe struct {
	revision int64
	time     time.Time
}

// record starts a recorder. The namespace must not exist yet.
func record(ctx context.Context, cluster *fleet.Cluster, namespace string) (_ *recorder, err error) {
	kinds := scheme.New()
	kinds.AddKnownTypeWithName(yardv1.GroupVersion.WithKind(yardv1.TrainJobCopyKind), &trainerv1.TrainJob{})
	r := &recorder{
		cluster: cluster.Name, namespace: namespace, stored: map[string]client.Object{},
		decoder: serializer.NewCodecFactory(kinds).UniversalDeserializer(),
	}
	if r.etcd, err = cluster.Etcd(ctx); err != nil {
		return nil, err
	}
	ctx = r.etcd.Ctx()
	if r.reached, err = r.probe(ctx); err != nil {
		r.close()
		return nil, err
	}
	writes := r.etcd.Watch(ctx, "", clientv3.WithPrefix(), clientv3.WithRev(r.reached+1))
	r.running.Go(func() {
		for batch := range writes {
			r.add(batch)
		}
	})
	r.running.Go(func() {
		// A missed probe only widens the intervals of the next events.
		wait.UntilWithContext(ctx, func(ctx context.Context) { _, _ = r.probe(ctx) }, probeInterval)
	})
	return r, nil
}

func (r *recorder) close() {
	_ = r.etcd.Close() // Reports its own cancellation.
	r.running.Wait()
}

// probe returns the cluster's present revision.
func (r *recorder) probe(ctx context.Context) (int64, error) {
	asked := time.Now()
	reply, err := r.etcd.Get(ctx, storagePrefix, clientv3.WithCountOnly(), clientv3.WithSerializable())
	if err != nil {
		return 0, fmt.Errorf("reading the revision of %s: %w", r.cluster, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.probes = append(r.probes, probe{reply.Header.Revision, asked})
	return reply.Header.Revision, nil
}

func (r *recorder) add(batch clientv3.WatchResponse) {
	now := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.err = errors.Join(r.err, batch.Err())
	for _, write := range batch.Events {
		key, revision := string(write.Kv.Key), write.Kv.ModRevision
		// Every revision of etcd holds at least one write, so a gap is a lost event.
		if revision > r.reached+1 {
			r.err = errors.Join(r.err, fmt.Errorf("revisions %d to %d are missing", r.reached+1, revision-1))
		}
		r.reached = revision
		if !strings.Contains(key, "/"+r.namespace+"/") || furniture.MatchString(key) {
			continue
		}
		event := &Event{Cluster: r.cluster, Revision: revision, Earliest: r.notBefore(revision), Latest: now}
		if event.Gone = write.Type == clientv3.EventTypeDelete; event.Gone {
			event.Object = r.stored[key]
			delete(r.stored, key)
		} else if object, _, err := r.decoder.Decode(write.Kv.Value, nil, nil); err == nil {
			event.Object, _ = object.(client.Object)
			r.stored[key] = event.Object
		}
		if event.Object == nil {
			r.err = errors.Join(r.err, fmt.Errorf("cannot decode %s", key))
			continue
		}
		r.events = append(r.events, event)
	}
}

func (r *recorder) notBefore(revision int64) time.Time {
	for _, p := range slices.Backward(r.probes) {
		if p.revision < revision {
			return p.time
		}
	}
	return time.Time{}
}

// history returns every write until now, or an error if any was missed.
func (r *recorder) history(ctx context.Context) (events History, _ error) {
	revision, err := r.probe(ctx)
	if err != nil {
		return nil, err
	}
	err = wait.PollUntilContextTimeout(ctx, probeInterval, patience, true, func(context.Context) (bool, error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		events = slices.Clone(r.events)
		return r.reached >= revision, r.err
	})
	if err != nil {
		return nil, fmt.Errorf("the history of %s is incomplete, so nothing can be concluded: %w", r.cluster, err)
	}
	return events, nil
}
