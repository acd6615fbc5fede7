package lifecycle

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// Role is a TrainJob's part in the fleet, which decides who keeps its status and clocks.
type Role int

const (
	// RoleOwn is a job that was submitted to this cluster for Trainyard to run.
	RoleOwn Role = iota
	// RoleCopy is a hub's copy on a worker. It has no deadline and no TTL.
	RoleCopy
	// RoleMultiKueue is a job that MultiKueue dispatches. It gets only its explicit TTL.
	RoleMultiKueue
	// RoleMultiKueueCopy is MultiKueue's copy on a worker. It has a deadline and no TTL.
	RoleMultiKueueCopy
)

// RoleOf returns the job's role.
func RoleOf(job *trainerv1.TrainJob) Role {
	switch {
	case ptr.Deref(job.Spec.ManagedBy, "") == kueue.MultiKueueControllerName:
		return RoleMultiKueue
	case job.Labels[api.LabelHub] != "":
		return RoleCopy
	case job.Labels[kueue.MultiKueueOriginLabel] != "":
		return RoleMultiKueueCopy
	}
	return RoleOwn
}

// CopyLabels make a job a copy. A hub has none, so there they are ignored.
var CopyLabels = []string{api.LabelHub, kueue.MultiKueueOriginLabel}

// GitOpsTool names the tool that would recreate the object if it were deleted, or is empty.
func GitOpsTool(object metav1.Object) string {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	switch {
	case annotations["argocd.argoproj.io/tracking-id"] != "", labels["argocd.argoproj.io/instance"] != "":
		return "Argo CD"
	case labels["kustomize.toolkit.fluxcd.io/name"] != "", labels["helm.toolkit.fluxcd.io/name"] != "":
		return "Flux"
	}
	return ""
}

// IsTrial tells whether an OptimizationJob controls the job, and so counts it among its trials.
func IsTrial(job *trainerv1.TrainJob) bool {
	owner := metav1.GetControllerOfNoCopy(job)
	return owner != nil && owner.Kind == "OptimizationJob"
}
