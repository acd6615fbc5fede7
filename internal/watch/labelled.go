package watch

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Labelled is a cache of the metadata of objects that have one label, for kinds that the manager's
// cache selects by other rules. It keeps no annotations, where kubectl apply leaves a Secret's data.
type Labelled struct {
	cache.Cache
	*Health
}

// NewLabelled adds such a cache to a manager.
func NewLabelled(mgr manager.Manager, label string) (Labelled, error) {
	health := NewHealth(clock.RealClock{})
	informers, err := cache.New(mgr.GetConfig(), cache.Options{
		Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient(), NewInformer: health.NewInformer,
		DefaultLabelSelector: HasLabel(label), DefaultTransform: Trim(func(object *metav1.PartialObjectMetadata) { object.Annotations = nil }),
	})
	if err != nil {
		return Labelled{}, err
	}
	return Labelled{informers, health}, mgr.Add(Labelled{informers, health})
}

// GetCache has the manager start and sync the cache along with its own, before any controller.
func (l Labelled) GetCache() cache.Cache { return l.Cache }

// Metadata returns an empty object by which to read or watch only the metadata of a kind.
func Metadata(kind schema.GroupVersionKind) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{}
	object.SetGroupVersionKind(kind)
	return object
}
