// Package shared removes the Secrets and ConfigMaps that a hub has propagated, once no copy uses them.
//
// Each has one owner, an empty ConfigMap, and each copy names the owners that it needs. So the
// worker needs no right to list or delete Secrets, and a new copy writes to nothing that it shares.
package shared

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/watch"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

const byOwner = "sharedOwner"

// Collector deletes an owner in two steps. It marks it unused, looks for users live, and deletes
// only the marked version. A hub reads the owner after it has created a copy, and lifts a mark that
// it finds, so one of the two always sees the other.
type Collector struct {
	Client client.Client
	Live   client.Reader
	owners watch.Labelled
}

// Setup adds the collector to a manager.
func (c *Collector) Setup(ctx context.Context, mgr manager.Manager) (err error) {
	if c.owners, err = watch.NewLabelled(mgr, api.LabelSharedOwner); err != nil {
		return err
	}
	owner := watch.Metadata(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
	return errors.Join(
		mgr.GetFieldIndexer().IndexField(ctx, &trainerv1.TrainJob{}, byOwner, func(job client.Object) []string { return jobsync.OwnersUsedBy(job) }),
		builder.ControllerManagedBy(mgr).Named("shared-owner").
			WatchesRawSource(source.Kind[client.Object](c.owners.Cache, owner, &handler.EnqueueRequestForObject{})).
			Watches(&trainerv1.TrainJob{}, handler.Funcs{DeleteFunc: func(_ context.Context, gone event.DeleteEvent, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) {
				for _, name := range jobsync.OwnersUsedBy(gone.Object) {
					queue.Add(reconcile.Request{NamespacedName: client.ObjectKey{Namespace: gone.Object.GetNamespace(), Name: name}})
				}
			}}).
			Complete(c),
	)
}

// Check fails if the collector's watch has been broken for this long.
func (c *Collector) Check(limit time.Duration) error { return c.owners.Check(limit) }

// Reconcile implements reconcile.Reconciler.
func (c *Collector) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	return requeue.Result(ctx, time.Time{}, time.Time{}, client.IgnoreNotFound(c.collect(ctx, request.NamespacedName)))
}

func (c *Collector) collect(ctx context.Context, key client.ObjectKey) error {
	var users trainerv1.TrainJobList
	if err := c.Client.List(ctx, &users, client.InNamespace(key.Namespace), client.MatchingFields{byOwner: key.Name}, client.Limit(1)); err != nil || len(users.Items) > 0 {
		return err
	}
	var owner corev1.ConfigMap
	if err := c.Live.Get(ctx, key, &owner); err != nil || owner.Labels[api.LabelSharedOwner] == "" {
		return err
	}
	owner.Labels[api.LabelSharedOwner] = api.SharedOwnerUnused
	if err := c.Client.Update(ctx, &owner); err != nil {
		return err
	}
	var copies metav1.PartialObjectMetadataList
	copies.SetGroupVersionKind(trainerv1.GroupVersion.WithKind(trainerv1.TrainJobKind + "List"))
	if err := c.Live.List(ctx, &copies, client.InNamespace(key.Namespace), client.HasLabels{api.LabelHub}); err != nil {
		return err
	}
	for i := range copies.Items {
		if slices.Contains(jobsync.OwnersUsedBy(&copies.Items[i]), key.Name) {
			return nil
		}
	}
	return c.Client.Delete(ctx, &owner, client.Preconditions{UID: &owner.UID, ResourceVersion: &owner.ResourceVersion})
}
