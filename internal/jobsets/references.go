package jobsets

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

// Kinds of object that a pod may refer to.
const (
	KindSecret              = "Secret"
	KindConfigMap           = "ConfigMap"
	KindServiceAccount      = "ServiceAccount"
	KindClaim               = "PersistentVolumeClaim"
	KindDeviceClaim         = "ResourceClaim"
	KindDeviceClaimTemplate = "ResourceClaimTemplate"
)

// Reference is an object in the job's namespace that its pods use.
type Reference struct {
	Kind string
	Name string
	// Required is false if the pods start without it.
	Required bool
}

func (r Reference) String() string { return r.Kind + " " + r.Name }

// GroupVersionKind returns the object's full kind.
func (r Reference) GroupVersionKind() schema.GroupVersionKind {
	if r.Kind == KindDeviceClaim || r.Kind == KindDeviceClaimTemplate {
		return resourcev1.SchemeGroupVersion.WithKind(r.Kind)
	}
	return corev1.SchemeGroupVersion.WithKind(r.Kind)
}

// MaxReferences bounds the objects that one job uses. Each costs a read while the job waits for it.
const MaxReferences = 1000

// References lists each object once, and stops at one more than MaxReferences.
type References []Reference

func (refs *References) add(kind, name string, optional *bool) {
	if name == "" || len(*refs) > MaxReferences {
		return
	}
	required := !ptr.Deref(optional, false)
	if i := slices.IndexFunc(*refs, func(r Reference) bool { return r.Kind == kind && r.Name == name }); i >= 0 {
		(*refs)[i].Required = (*refs)[i].Required || required
		return
	}
	*refs = append(*refs, Reference{kind, name, required})
}

// AddPod adds what a pod refers to.
func (refs *References) AddPod(pod *corev1.PodSpec) {
	// Kubernetes makes the default ServiceAccount itself.
	if pod.ServiceAccountName != "default" {
		refs.add(KindServiceAccount, pod.ServiceAccountName, nil)
	}
	for _, secret := range pod.ImagePullSecrets {
		refs.add(KindSecret, secret.Name, new(true))
	}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		refs.addEnv(&container)
	}
	for _, claim := range pod.ResourceClaims {
		refs.add(KindDeviceClaim, ptr.Deref(claim.ResourceClaimName, ""), nil)
		refs.add(KindDeviceClaimTemplate, ptr.Deref(claim.ResourceClaimTemplateName, ""), nil)
	}
	for i := range pod.Volumes {
		refs.addVolume(&pod.Volumes[i].VolumeSource)
	}
}

func (refs *References) addEnv(container *corev1.Container) {
	for _, source := range container.EnvFrom {
		if ref := source.SecretRef; ref != nil {
			refs.add(KindSecret, ref.Name, ref.Optional)
		}
		if ref := source.ConfigMapRef; ref != nil {
			refs.add(KindConfigMap, ref.Name, ref.Optional)
		}
	}
	for _, variable := range container.Env {
		source := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if ref := source.SecretKeyRef; ref != nil {
			refs.add(KindSecret, ref.Name, ref.Optional)
		}
		if ref := source.ConfigMapKeyRef; ref != nil {
			refs.add(KindConfigMap, ref.Name, ref.Optional)
		}
	}
}

func (refs *References) addVolume(volume *corev1.VolumeSource) {
	switch {
	case volume.Secret != nil:
		refs.add(KindSecret, volume.Secret.SecretName, volume.Secret.Optional)
	case volume.ConfigMap != nil:
		refs.add(KindConfigMap, volume.ConfigMap.Name, volume.ConfigMap.Optional)
	case volume.PersistentVolumeClaim != nil:
		refs.add(KindClaim, volume.PersistentVolumeClaim.ClaimName, nil)
	case volume.CSI != nil && volume.CSI.NodePublishSecretRef != nil:
		refs.add(KindSecret, volume.CSI.NodePublishSecretRef.Name, nil)
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if source.Secret != nil {
				refs.add(KindSecret, source.Secret.Name, source.Secret.Optional)
			}
			if source.ConfigMap != nil {
				refs.add(KindConfigMap, source.ConfigMap.Name, source.ConfigMap.Optional)
			}
		}
	}
}
