// Package v1alpha1 holds the trainyard.dev kinds, which describe the fleet.
//
// +kubebuilder:object:generate=true
// +groupName=trainyard.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of these kinds.
var GroupVersion = schema.GroupVersion{Group: "trainyard.dev", Version: "v1alpha1"}

// TrainJobCopyKind is a TrainJob under another name, for the copy of a job that runs in the hub's own cluster.
const TrainJobCopyKind = "TrainJobCopy"

// AddToScheme registers these kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &WorkerCluster{}, &WorkerClusterList{}, &WorkerReport{}, &WorkerReportList{}, &Recovery{}, &RecoveryList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
