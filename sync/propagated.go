package sync

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// Propagated returns a hub's Secret or ConfigMap as a worker should have it for a copy. Existing is
// the worker's object of the same kind, which is empty if it has none. Each copy that uses the
// object owns it, so it goes with the last of them.
func Propagated(source, existing client.Object, jobCopy *trainerv1.TrainJob) client.Object {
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
	labels[api.LabelHub] = jobCopy.Labels[api.LabelHub]
	wanted.SetLabels(labels)
	if owners := wanted.GetOwnerReferences(); !slices.ContainsFunc(owners, func(o metav1.OwnerReference) bool { return o.UID == jobCopy.UID }) {
		wanted.SetOwnerReferences(append(owners, metav1.OwnerReference{
			APIVersion: trainerv1.GroupVersion.String(), Kind: trainerv1.TrainJobKind, Name: jobCopy.Name, UID: jobCopy.UID,
		}))
	}
	return wanted
}
