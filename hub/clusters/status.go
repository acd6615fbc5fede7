package clusters

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/resources"
)

// maxResources bounds the resource names that one worker can put in its status and in metrics.
const maxResources = 64

// setStatus writes what the hub knows of a worker into its WorkerCluster.
func setStatus(object *yardv1.WorkerCluster, m *Member) {
	status := &object.Status
	status.Identity, status.Scheduling = m.Identity, object.Scheduling()
	status.KubeconfigVersion = cmp.Or(m.kubeconfigVersion, status.KubeconfigVersion)
	setCondition(object, api.ConditionReady, m.Health.status(), m.Health)
	setCondition(object, api.ConditionKubeconfigAccepted, m.Kubeconfig.status(), m.Kubeconfig)
	if m.Report != nil {
		status.Version = m.Report.Version
		status.Capacity, status.Free = totals(&m.Report.Room)
		status.GPUs, status.FreeGPUs = resources.GPUs(status.Capacity), resources.GPUs(status.Free)
	}
}

func setCondition(object *yardv1.WorkerCluster, conditionType string, status metav1.ConditionStatus, finding Finding) {
	// A hub that has just started keeps the last verdict for the few seconds until it has its own.
	if finding.Reason == api.ReasonConnecting && meta.FindStatusCondition(object.Status.Conditions, conditionType) != nil {
		return
	}
	meta.SetStatusCondition(&object.Status.Conditions, metav1.Condition{
		Type: conditionType, Status: status, Reason: finding.Reason, Message: finding.Message, ObservedGeneration: object.Generation,
	})
}

func totals(room *yardv1.Room) (capacity, free corev1.ResourceList) {
	for _, shape := range room.NodeShapes {
		for _, group := range shape.Free {
			capacity = resources.Add(capacity, shape.Allocatable, int64(group.Nodes))
			free = resources.Add(free, group.Resources, int64(group.Nodes))
		}
	}
	for i, name := range slices.Sorted(maps.Keys(capacity)) {
		if i >= maxResources || len(validation.IsQualifiedName(string(name))) > 0 {
			delete(capacity, name)
		}
	}
	maps.DeleteFunc(free, func(name corev1.ResourceName, _ resource.Quantity) bool {
		_, kept := capacity[name]
		return !kept
	})
	return capacity, free
}
