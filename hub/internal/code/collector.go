// Package code collects the ConfigMaps that hold submitted folders. Owner references would rewrite
// a megabyte for each job, and be lost in a backup or a plain manifest.
package code

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/recovery"
	"github.com/trainyard-dev/trainyard/internal/objectstore"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

const (
	// patience is how long a folder waits for a first job, as when both are being restored.
	patience = time.Hour
	// maxPart is a ConfigMap's limit, as JSON.
	maxPart = 2 << 20
)

// Collector deletes a folder with the last job that mounts it. With an archive, it is stored first, for a rerun.
type Collector struct {
	Client  client.Client
	Live    client.Reader
	Archive *objectstore.Store

	parts client.Reader
	// released has the ConfigMaps that a deleted job mounted.
	released sync.Map
}

// Setup adds the controller.
func (c *Collector) Setup(mgr manager.Manager) error {
	parts, err := watch.NewLabelled(mgr, api.LabelCode)
	if c.parts = parts; err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).Named("code").
		WatchesRawSource(source.Kind(parts, newMetadata(), &handler.TypedEnqueueRequestForObject[*metav1.PartialObjectMetadata]{})).
		Watches(&trainerv1.TrainJob{}, handler.Funcs{DeleteFunc: func(_ context.Context, deleted event.DeleteEvent, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) {
			for _, name := range patches.ConfigMaps(deleted.Object.(*trainerv1.TrainJob)) {
				key := client.ObjectKey{Namespace: deleted.Object.GetNamespace(), Name: name}
				c.released.Store(key, true)
				queue.Add(reconcile.Request{NamespacedName: key})
			}
		}}).Complete(c)
}

func newMetadata() *metav1.PartialObjectMetadata {
	return watch.Metadata(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
}

// Reconcile looks at one ConfigMap.
func (c *Collector) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key, known := request.NamespacedName, newMetadata()
	_, released := c.released.LoadAndDelete(key)
	if err := c.parts.Get(ctx, key, known); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	if used, err := isUsed(ctx, c.Client, key); err != nil || used {
		return reconcile.Result{}, err
	}
	if left := patience - time.Since(known.CreationTimestamp.Time); !released && left > 0 {
		return reconcile.Result{RequeueAfter: left}, nil
	}
	if state, err := recovery.Read(ctx, c.Client); err != nil || state.Orders().Paused {
		return reconcile.Result{RequeueAfter: patience}, nil
	}
	err := client.IgnoreNotFound(c.collect(ctx, key))
	if err != nil && released {
		c.released.Store(key, true)
	}
	return reconcile.Result{}, err
}

// collect reads the ConfigMap before the jobs. A submission stamps it after it has made its job, so
// either that job is seen, or the deletion conflicts, or the submission finds it gone and makes it anew.
func (c *Collector) collect(ctx context.Context, key client.ObjectKey) error {
	var part corev1.ConfigMap
	if err := c.Live.Get(ctx, key, &part); err != nil {
		return err
	}
	if used, err := isUsed(ctx, c.Live, key); err != nil || used {
		return err
	}
	if c.Archive != nil {
		text, err := json.Marshal(corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: part.Name, Labels: part.Labels}, Immutable: part.Immutable, BinaryData: part.BinaryData})
		if err = errors.Join(err, c.Archive.Put(ctx, keyOf(key), objectstore.Compress(text, ""))); err != nil {
			return fmt.Errorf("archiving a folder: %w", err)
		}
	}
	return c.Client.Delete(ctx, &part, client.Preconditions{UID: &part.UID, ResourceVersion: &part.ResourceVersion})
}

func isUsed(ctx context.Context, reader client.Reader, key client.ObjectKey) (bool, error) {
	var jobs trainerv1.TrainJobList
	err := reader.List(ctx, &jobs, client.InNamespace(key.Namespace), client.UnsafeDisableDeepCopy)
	return slices.ContainsFunc(jobs.Items, func(job trainerv1.TrainJob) bool { return slices.Contains(patches.ConfigMaps(&job), key.Name) }), err
}

func keyOf(part client.ObjectKey) string { return "history/v1/code/" + part.String() + ".json.gz" }

// Archived returns a ConfigMap that was collected, or nil. The archive may be nil too.
func Archived(ctx context.Context, archive *objectstore.Store, key client.ObjectKey) (*corev1.ConfigMap, error) {
	if archive == nil || len(validation.IsDNS1123Label(key.Namespace))+len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		return nil, nil
	}
	text, _, err := archive.Get(ctx, keyOf(key), maxPart)
	if errors.Is(err, objectstore.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var part corev1.ConfigMap
	return &part, json.Unmarshal(text, &part)
}
