// Package watch holds small aids for controllers that work from caches.
package watch

import (
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// Floor remembers a controller's own writes, so that it does not act again on a cached object
// that predates them. Safety rests on optimistic locks; this spares the calls that would fail.
// The zero Floor is ready to use.
type Floor[K comparable] struct {
	mu      sync.Mutex
	written map[K]version
}

type version struct {
	uid             types.UID
	resourceVersion string
	past            bool
}

// Raise notes the object as a write returned it.
func (f *Floor[K]) Raise(key K, object metav1.Object) {
	f.set(key, version{object.GetUID(), object.GetResourceVersion(), false})
}

// RaisePast notes a write, such as a deletion, that followed this version of the object.
func (f *Floor[K]) RaisePast(key K, object metav1.Object) {
	f.set(key, version{object.GetUID(), object.GetResourceVersion(), true})
}

func (f *Floor[K]) set(key K, v version) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.written == nil {
		f.written = map[K]version{}
	}
	f.written[key] = v
}

// Behind tells whether the cached object predates a noted write, whose event is then yet to come.
func (f *Floor[K]) Behind(key K, cached metav1.Object) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	written, noted := f.written[key]
	if !noted || written.uid != cached.GetUID() {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), written.resourceVersion)
	if err == nil && (order < 0 || order == 0 && written.past) {
		return true
	}
	delete(f.written, key)
	return false
}

// Forget drops the note on an object that is gone.
func (f *Floor[K]) Forget(key K) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.written, key)
}
