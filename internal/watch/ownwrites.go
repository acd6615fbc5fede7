// Package watch holds small aids for controllers that work from caches.
package watch

import (
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// OwnWrites remembers a controller's own writes, so that it does not act again on a cached object
// that predates them. Safety rests on optimistic locks; this spares the calls that would fail.
// The zero OwnWrites is ready to use.
type OwnWrites[K comparable] struct {
	mu      sync.Mutex
	written map[K]version
}

type version struct {
	uid             types.UID
	resourceVersion string
	past            bool
}

// Wrote notes the object as a write returned it.
func (w *OwnWrites[K]) Wrote(key K, object metav1.Object) {
	w.set(key, version{object.GetUID(), object.GetResourceVersion(), false})
}

// Deleted notes a deletion that followed this version of the object.
func (w *OwnWrites[K]) Deleted(key K, object metav1.Object) {
	w.set(key, version{object.GetUID(), object.GetResourceVersion(), true})
}

func (w *OwnWrites[K]) set(key K, v version) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.written == nil {
		w.written = map[K]version{}
	}
	w.written[key] = v
}

// Stale tells whether the cached object predates a noted write, whose event is then yet to come.
func (w *OwnWrites[K]) Stale(key K, cached metav1.Object) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	written, noted := w.written[key]
	if !noted || written.uid != cached.GetUID() {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), written.resourceVersion)
	if err == nil && (order < 0 || order == 0 && written.past) {
		return true
	}
	delete(w.written, key)
	return false
}

// Forget drops the note on an object that is gone.
func (w *OwnWrites[K]) Forget(key K) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.written, key)
}
