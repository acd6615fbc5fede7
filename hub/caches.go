package hub

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	inventory "sigs.k8s.io/cluster-inventory-api/apis/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/dial"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// caches limits what the hub keeps in memory.
func caches(namespace string, profiles dial.Profiles) map[client.Object]cache.ByObject {
	own := map[string]cache.Config{namespace: {}}
	limits := map[client.Object]cache.ByObject{
		&corev1.ConfigMap{}:      {Label: watch.HasLabel(api.LabelSnapshot), Transform: watch.Trim(watch.ShareSnapshot)},
		&trainerv1.TrainJob{}:    {Transform: watch.Trim(watch.ShareJob)},
		&corev1.ServiceAccount{}: {Namespaces: own},
		// Helm's release Secrets are large, and are all that else this namespace holds.
		&corev1.Secret{}: {Namespaces: own, Field: fields.OneTermNotEqualSelector("type", "helm.sh/release.v1")},
	}
	if len(profiles.Providers) > 0 {
		limits[&inventory.ClusterProfile{}] = cache.ByObject{Namespaces: map[string]cache.Config{profiles.Namespace: {}}}
	}
	return limits
}
