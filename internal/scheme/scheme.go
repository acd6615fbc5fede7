// Package scheme lists every kind that Trainyard reads or writes.
package scheme

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgo "k8s.io/client-go/kubernetes/scheme"
	inventory "sigs.k8s.io/cluster-inventory-api/apis/v1alpha1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	coscheduling "sigs.k8s.io/scheduler-plugins/apis/scheduling/v1alpha1"
	volcano "volcano.sh/apis/pkg/apis/scheduling/v1beta1"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

// New returns a scheme with the built-in kinds, Trainyard's, JobSet's, Kueue's, ClusterProfiles and both PodGroups.
func New() *runtime.Scheme { return with(trainerv1.AddToScheme) }

// BesideHub is New for the copies in a hub's own cluster, where the job itself has the name. The Go
// type TrainJob is stored as a TrainJobCopy, so no code that handles copies needs to know.
func BesideHub() *runtime.Scheme {
	return with(func(scheme *runtime.Scheme) error {
		scheme.AddKnownTypeWithName(yardv1.GroupVersion.WithKind(yardv1.TrainJobCopyKind), &trainerv1.TrainJob{})
		scheme.AddKnownTypeWithName(yardv1.GroupVersion.WithKind(yardv1.TrainJobCopyKind+"List"), &trainerv1.TrainJobList{})
		scheme.AddKnownTypes(trainerv1.GroupVersion,
			&trainerv1.TrainingRuntime{}, &trainerv1.TrainingRuntimeList{}, &trainerv1.ClusterTrainingRuntime{}, &trainerv1.ClusterTrainingRuntimeList{})
		metav1.AddToGroupVersion(scheme, trainerv1.GroupVersion)
		return nil
	})
}

func with(trainer func(*runtime.Scheme) error) *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(
		clientgo.AddToScheme, trainer, yardv1.AddToScheme,
		jobset.AddToScheme, kueue.AddToScheme, coscheduling.AddToScheme, volcano.AddToScheme, inventory.AddToScheme,
	)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
}
