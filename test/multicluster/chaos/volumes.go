package chaos

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

const volumeRuntime = "with-volume"

// addVolumeRuntime adds one whose JobSets make a claim. The fleet has no provisioner, so each claim comes bound to the same volume.
func (t *trial) addVolumeRuntime(ctx context.Context) error {
	const name = "output"
	size, modes := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}, []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
	for _, worker := range t.Workers() {
		if err := worker.Client.Create(ctx, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes, PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/simulated"}},
		}}); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	var usual trainerv1.ClusterTrainingRuntime
	if err := t.Hub.Client.Get(ctx, client.ObjectKey{Name: fleet.RuntimeName}, &usual); err != nil {
		return err
	}
	runtime := &trainerv1.TrainingRuntime{ObjectMeta: metav1.ObjectMeta{Namespace: t.namespace, Name: volumeRuntime}, Spec: usual.Spec}
	set := &runtime.Spec.Template.Spec
	set.ReplicatedJobs[0].Template.Spec.Template.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: name, MountPath: "/" + name}}
	set.VolumeClaimPolicies = []jobset.VolumeClaimPolicy{{Templates: []corev1.PersistentVolumeClaim{{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"}},
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: name, AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}},
	}}}}
	err := t.Hub.Client.Create(ctx, runtime)
	t.remember(runtime.UID, t.script.Planted)
	return err
}
