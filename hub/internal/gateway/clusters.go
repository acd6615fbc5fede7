package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/reports"
)

// serveClusters leaves out what leads to a worker: its Secret, its identity, and errors with its address.
func (h *handler) serveClusters(w http.ResponseWriter, r *http.Request, _ client.ObjectKey) error {
	var list yardv1.WorkerClusterList
	if err := h.hub.List(r.Context(), &list); err != nil {
		return fmt.Errorf("listing WorkerClusters: %w", err)
	}
	slices.SortFunc(list.Items, func(a, b yardv1.WorkerCluster) int { return cmp.Compare(a.Name, b.Name) })
	for i := range list.Items {
		c := &list.Items[i]
		c.ObjectMeta = metav1.ObjectMeta{Name: c.Name, Labels: c.Labels, CreationTimestamp: c.CreationTimestamp, DeletionTimestamp: c.DeletionTimestamp}
		c.Spec.KubeconfigSecretRef, c.Status.Identity, c.Status.KubeconfigVersion = yardv1.SecretReference{}, "", ""
		c.Spec.ClusterProfileRef = yardv1.ClusterProfileReference{}
		for j := range c.Status.Conditions {
			c.Status.Conditions[j].Message = ""
		}
	}
	list.SetGroupVersionKind(yardv1.GroupVersion.WithKind("WorkerClusterList"))
	writeJSON(w, http.StatusOK, list)
	return nil
}

func (h *handler) serveReport(w http.ResponseWriter, r *http.Request, key client.ObjectKey) error {
	var cluster yardv1.WorkerCluster
	if err := h.hub.Get(r.Context(), key, &cluster); err != nil {
		return err
	}
	report, err := h.reportOf(r.Context(), &cluster)
	if err == nil {
		writeJSON(w, http.StatusOK, report)
	}
	return err
}

func (h *handler) reportOf(ctx context.Context, cluster *yardv1.WorkerCluster) (*yardv1.WorkerReport, error) {
	worker, err := h.workers.reach(ctx, cluster)
	if err != nil {
		return nil, err
	}
	report, err := get[yardv1.WorkerReport](ctx, worker, path.Join("/apis", yardv1.GroupVersion.String(), "workerreports", yardv1.WorkerReportName), nil)
	if err != nil {
		return nil, err
	}
	reports.Clamp(report)
	report.ObjectMeta = metav1.ObjectMeta{Name: cluster.Name}
	return report, nil
}
