package clusters

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/reports"
	"github.com/trainyard-dev/trainyard/internal/resources"
)

// maxModels bounds the kinds of GPU in a status.
const maxModels = 32

// setStatus writes what the hub knows of a worker into its WorkerCluster.
func setStatus(object *yardv1.WorkerCluster, m *Member) {
	status := &object.Status
	status.Identity, status.Scheduling = m.Identity, object.Scheduling()
	status.KubeconfigVersion = cmp.Or(m.kubeconfigVersion, status.KubeconfigVersion)
	setCondition(object, api.ConditionReady, m.Health.status(), m.Health)
	setCondition(object, api.ConditionKubeconfigAccepted, m.Kubeconfig.status(), m.Kubeconfig)
	setExpiry(object, m)
	if m.Report != nil {
		status.Version = m.Report.Version
		status.Capacity, status.Free = totals(&m.Report.Room)
		status.GPUs, status.FreeGPUs = resources.GPUs(status.Capacity), resources.GPUs(status.Free)
		status.GPUModels = gpuModels(&m.Report.Room)
		setAvoided(object, m.Report.Policies)
		if problem := m.Report.ArchiveProblem; problem == "" {
			meta.RemoveStatusCondition(&status.Conditions, api.ConditionArchiveFailing)
		} else {
			setCondition(object, api.ConditionArchiveFailing, metav1.ConditionTrue, Finding{api.ReasonUploadFailed, problem})
		}
	}
}

func setAvoided(object *yardv1.WorkerCluster, policies []yardv1.NamespacePolicy) {
	i := slices.IndexFunc(policies, func(policy yardv1.NamespacePolicy) bool { return policy.Rejection != "" })
	if i < 0 {
		meta.RemoveStatusCondition(&object.Status.Conditions, api.ConditionAvoided)
		return
	}
	setCondition(object, api.ConditionAvoided, metav1.ConditionTrue, Finding{api.ReasonPodRejected, fmt.Sprintf(
		"its nodes keep rejecting pods (%s); for a few minutes the namespaces of those pods do not use it, and others use it last", policies[i].Rejection)})
}

func gpuModels(room *yardv1.Room) (models []yardv1.GPUModel) {
	all, free := map[string]int64{}, map[string]int64{}
	for _, shape := range room.NodeShapes {
		for name := range shape.Allocatable {
			if !resources.IsGPU(name) {
				continue
			}
			model := resources.GPUModel(shape.Labels, name)
			for _, group := range shape.Free {
				all[model] += resources.GPUs(resources.Add(nil, corev1.ResourceList{name: shape.Allocatable[name]}, int64(group.Nodes)))
				free[model] += resources.GPUs(resources.Add(nil, corev1.ResourceList{name: group.Resources[name]}, int64(group.Nodes)))
			}
		}
	}
	for _, model := range slices.Sorted(maps.Keys(all)) {
		if all[model] > 0 && len(models) < maxModels {
			models = append(models, yardv1.GPUModel{Model: model, GPUs: all[model], Free: free[model]})
		}
	}
	return models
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
		if i >= reports.MaxResources || len(validation.IsQualifiedName(string(name))) > 0 {
			delete(capacity, name)
		}
	}
	maps.DeleteFunc(free, func(name corev1.ResourceName, _ resource.Quantity) bool {
		_, kept := capacity[name]
		return !kept
	})
	return capacity, free
}
