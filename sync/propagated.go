package sync

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// Propagated returns a hub's Secret or ConfigMap as a worker should have it for a copy. Existing is
// the worker's object of the same kind, which is empty if it has none. Each copy that uses the
// object owns it, so it goes with the last of them.
func Propagated(source, existing client.Object, jobCopy *trainerv1.TrainJob) client.Object {
	return PropagatedUnder(source, existing, types.UID(jobCopy.Labels[api.LabelHub]), metav1.OwnerReference{
		APIVersion: trainerv1.GroupVersion.String(), Kind: trainerv1.TrainJobKind, Name: jobCopy.Name, UID: jobCopy.UID,
	})
}

// PropagatedUnder is Propagated for any owner, which replaces an earlier shared owner of its name.
func PropagatedUnder(source, existing client.Object, hub types.UID, owner metav1.OwnerReference) client.Object {
	wanted := existing.DeepCopyObject().(client.Object)
	switch wanted := wanted.(type) {
	case *corev1.Secret:
		from := source.(*corev1.Secret)
		wanted.Type, wanted.Data = from.Type, from.Data
	case *corev1.ConfigMap:
		from := source.(*corev1.ConfigMap)
		wanted.Data, wanted.BinaryData = from.Data, from.BinaryData
	}
	wanted.SetNamespace(source.GetNamespace())
	wanted.SetName(source.GetName())

	labels := Portable(source.GetLabels())
	labels[api.LabelHub] = string(hub)
	wanted.SetLabels(labels)
	if owners := wanted.GetOwnerReferences(); !slices.Contains(owners, owner) {
		owners = slices.DeleteFunc(owners, func(o metav1.OwnerReference) bool { return o.Kind == "ConfigMap" && o.Name == owner.Name })
		wanted.SetOwnerReferences(append(owners, owner))
	}
	return wanted
}

// SharedOwnerName names the empty ConfigMap that owns a propagated object for all its users.
func SharedOwnerName(kind, name string) string {
	sum := sha256.Sum256([]byte(kind + "/" + name))
	return "trainyard-owner-" + hex.EncodeToString(sum[:8])
}

// OwnersUsedBy returns the shared owners that a copy keeps alive.
func OwnersUsedBy(jobCopy metav1.Object) []string {
	return strings.Fields(jobCopy.GetAnnotations()[api.AnnotationSharedOwners])
}
