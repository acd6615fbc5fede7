package multikueue

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

// maxNominated is the limit of Kueue's schema.
const maxNominated = 20

// admissionCheck is a Workload's MultiKueue admission check.
type admissionCheck struct {
	kueue.AdmissionCheckState
	// connected is in the order of the check's configuration.
	connected    []string
	allConnected bool
}

// checkOf returns nil if the Workload has no such check.
func checkOf(ctx context.Context, cached client.Reader, workload *kueue.Workload) (*admissionCheck, error) {
	for _, state := range workload.Status.AdmissionChecks {
		var check kueue.AdmissionCheck
		var config kueue.MultiKueueConfig
		if cached.Get(ctx, client.ObjectKey{Name: string(state.Name)}, &check) != nil || check.Spec.ControllerName != kueue.MultiKueueControllerName || check.Spec.Parameters == nil {
			continue
		}
		if err := cached.Get(ctx, client.ObjectKey{Name: check.Spec.Parameters.Name}, &config); err != nil {
			return nil, err
		}
		var clusters []string
		for _, name := range config.Spec.Clusters {
			var cluster kueue.MultiKueueCluster
			if cached.Get(ctx, client.ObjectKey{Name: name}, &cluster) == nil && meta.IsStatusConditionTrue(cluster.Status.Conditions, kueue.MultiKueueClusterActive) {
				clusters = append(clusters, name)
			}
		}
		return &admissionCheck{state, clusters, len(clusters) == len(config.Spec.Clusters)}, nil
	}
	return nil, nil
}

// awaitsNomination tells whether Kueue waits for the dispatcher, and since when.
func awaitsNomination(workload *kueue.Workload, check *admissionCheck) (since time.Time, waits bool) {
	conditions := workload.Status.Conditions
	if workload.DeletionTimestamp != nil || check.State != kueue.CheckStatePending || !meta.IsStatusConditionTrue(conditions, kueue.WorkloadQuotaReserved) ||
		meta.IsStatusConditionTrue(conditions, kueue.WorkloadFinished) || meta.IsStatusConditionTrue(conditions, kueue.WorkloadEvicted) {
		return since, false
	}
	return meta.FindStatusCondition(conditions, kueue.WorkloadQuotaReserved).LastTransitionTime.Time, true
}

// allowedOf returns the candidates that are open and that a selector allows, and why to avoid each
// WorkerCluster that is no candidate. A candidate without a WorkerCluster has only its name as a label.
func allowedOf(candidates []string, fleet []yardv1.WorkerCluster, selector labels.Selector) (allowed []string, others map[string]string) {
	known, others := map[string]*yardv1.WorkerCluster{}, map[string]string{}
	for i := range fleet {
		if known[fleet[i].Name] = &fleet[i]; !slices.Contains(candidates, fleet[i].Name) {
			others[fleet[i].Name] = "MultiKueue is not connected to it"
		}
	}
	for _, name := range candidates {
		cluster := cmp.Or(known[name], &yardv1.WorkerCluster{ObjectMeta: metav1.ObjectMeta{Name: name}})
		if cluster.Scheduling() == yardv1.SchedulingOpen && selector.Matches(cluster.SelectorLabels()) {
			allowed = append(allowed, name)
		}
	}
	return allowed, others
}
