package watch

import (
	"context"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// OnChange calls changed with each object of a kind that is added, updated or deleted.
func OnChange[T client.Object](ctx context.Context, informers cache.Informers, kind T, changed func(T)) error {
	return OnEvent(ctx, informers, kind, func(object T, _ bool) { changed(object) })
}

// OnEvent is OnChange for a caller that must know whether this is the object's last version.
func OnEvent[T client.Object](ctx context.Context, informers cache.Informers, kind T, changed func(object T, gone bool)) error {
	informer, err := informers.GetInformer(ctx, kind, cache.BlockUntilSynced(false))
	if err != nil {
		return err
	}
	notify := func(object any, gone bool) {
		if tombstone, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
			object = tombstone.Obj
		}
		if typed, ok := object.(T); ok {
			changed(typed, gone)
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(object any) { notify(object, false) }, DeleteFunc: func(object any) { notify(object, true) },
		UpdateFunc: func(old, object any) {
			// After a broken watch, an object that was replaced looks updated.
			if old.(T).GetUID() != object.(T).GetUID() {
				notify(old, true)
			}
			notify(object, false)
		},
	})
	return err
}

// Trim makes a cache transform that drops managed fields and whatever trim removes.
func Trim[T client.Object](trim func(T)) toolscache.TransformFunc {
	return func(object any) (any, error) {
		if typed, ok := object.(T); ok {
			typed.SetManagedFields(nil)
			trim(typed)
		}
		return object, nil
	}
}

// HasLabel selects objects that have a label, whatever its value.
func HasLabel(key string) labels.Selector {
	requirement, err := labels.NewRequirement(key, selection.Exists, nil)
	utilruntime.Must(err)
	return labels.NewSelector().Add(*requirement)
}
