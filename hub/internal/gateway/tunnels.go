package gateway

import (
	"encoding/json"
	"io"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/tunnels"
	"github.com/trainyard-dev/trainyard/hub/kubeconfig"
	"github.com/trainyard-dev/trainyard/internal/tunnel"
)

// routeTunnels serves the workers that dial the hub.
func (h *handler) routeTunnels(server *tunnels.Server) {
	route := func(verb, subresource string, serve serveFunc) {
		h.route(logsv1.TunnelPath("{name}", subresource), verb, logsv1.ResourceTunnels+"/"+subresource, serve)
	}
	route("get", logsv1.SubresourceTunnel, func(w http.ResponseWriter, r *http.Request, cluster client.ObjectKey) error {
		return server.Serve(w, r, cluster.Name)
	})
	route("create", logsv1.SubresourceInvitation, func(w http.ResponseWriter, r *http.Request, cluster client.ObjectKey) error {
		var offer tunnel.Redemption
		if json.NewDecoder(io.LimitReader(r.Body, kubeconfig.MaxSize)).Decode(&offer) != nil {
			return apierrors.NewBadRequest("the request is not a worker's answer to an invitation")
		}
		grant, err := server.Redeem(r.Context(), cluster.Name, &offer)
		if err == nil {
			writeJSON(w, http.StatusOK, grant)
		}
		return err
	})
	route("create", logsv1.SubresourceToken, func(w http.ResponseWriter, r *http.Request, cluster client.ObjectKey) error {
		grant, err := server.Renew(r.Context(), cluster.Name)
		if err == nil {
			writeJSON(w, http.StatusOK, grant)
		}
		return err
	})
}
