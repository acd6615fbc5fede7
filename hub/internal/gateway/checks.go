package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"

	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/history"
	"github.com/trainyard-dev/trainyard/internal/text"
	"github.com/trainyard-dev/trainyard/internal/version"
)

// checkedNamespaces bounds the calls of one check. The same role opens them all.
const checkedNamespaces = 10

func (h *handler) serveHubCheck(w http.ResponseWriter, r *http.Request, _ client.ObjectKey) error {
	check := logsv1.Check{Version: version.Version, Archives: h.history.Store != nil}
	if check.Archives {
		ctx, cancel := context.WithTimeout(r.Context(), callTimeout)
		defer cancel()
		if err := history.Probe(ctx, h.history.Store); err != nil {
			check.ArchiveProblem = text.Line(err.Error(), maxMessage)
		}
	}
	writeJSON(w, http.StatusOK, check)
	return nil
}

// serveClusterCheck dials the worker afresh, and asks it what the hub may do.
func (h *handler) serveClusterCheck(w http.ResponseWriter, r *http.Request, key client.ObjectKey) error {
	ctx, cancel := context.WithTimeout(r.Context(), answerTimeout)
	defer cancel()
	var cluster yardv1.WorkerCluster
	if err := h.hub.Get(ctx, key, &cluster); err != nil {
		return err
	}
	report, err := h.reportOf(ctx, &cluster)
	if err != nil {
		return err
	}
	worker, err := h.workers.dialer.Open(ctx, h.workers.dialer.SourceOf(ctx, &cluster), cluster.Status.Identity, nil)
	if err != nil {
		return unreachable(cluster.Name, err.Error())
	}
	check := logsv1.Check{Version: version.Version}
	for _, right := range rightsOn(&report.Status, worker.Copies.Resource) {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &right}}
		if err := worker.Client.Create(ctx, review); err != nil {
			return unreachable(cluster.Name, worker.Diagnose(err).Message)
		} else if !review.Status.Allowed {
			check.MissingRights = append(check.MissingRights, fmt.Sprintf("%s %s in %s", right.Verb, path.Join(right.Resource, right.Subresource), cmp.Or(name(right.Namespace), "all namespaces")))
		}
	}
	writeJSON(w, http.StatusOK, check)
	return nil
}

func rightsOn(report *yardv1.WorkerReportStatus, copies schema.GroupVersionResource) []authorizationv1.ResourceAttributes {
	rights := []authorizationv1.ResourceAttributes{
		{Verb: "watch", Group: copies.Group, Resource: copies.Resource},
		{Verb: "patch", Group: coordinationv1.GroupName, Resource: "leases", Namespace: report.LeaseNamespace},
	}
	for _, namespace := range report.Namespaces[:min(len(report.Namespaces), checkedNamespaces)] {
		for _, right := range []authorizationv1.ResourceAttributes{
			{Verb: "create", Group: copies.Group, Resource: copies.Resource}, {Verb: "patch", Group: copies.Group, Resource: copies.Resource},
			{Verb: "delete", Group: copies.Group, Resource: copies.Resource}, {Verb: "create", Group: trainerv1.GroupVersion.Group, Resource: "trainingruntimes"},
			{Verb: "create", Resource: "secrets"}, {Verb: "create", Resource: "configmaps"}, {Verb: "list", Resource: "pods"}, {Verb: "get", Resource: "pods", Subresource: "log"},
		} {
			right.Namespace = namespace
			rights = append(rights, right)
		}
	}
	return rights
}
