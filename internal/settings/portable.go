package settings

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/trainyard-dev/trainyard/api"
)

// homePrefixes start the labels and annotations that mean something only on the hub. On a worker
// they would let a GitOps tool prune the copy, or mislead its Kueue.
var homePrefixes = []string{
	api.Prefix, "kueue.x-k8s.io/", corev1.LastAppliedConfigAnnotation,
	"argocd.argoproj.io/", "app.kubernetes.io/instance", "kustomize.toolkit.fluxcd.io/", "helm.toolkit.fluxcd.io/",
	"meta.helm.sh/", "helm.sh/", "applyset.kubernetes.io/",
}

// Portable returns the labels or annotations that may leave the hub, in a new map.
func Portable(from map[string]string) map[string]string {
	portable := make(map[string]string, len(from))
	for key, value := range from {
		if !slices.ContainsFunc(homePrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
			portable[key] = value
		}
	}
	return portable
}
