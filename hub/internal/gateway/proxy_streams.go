package gateway

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var (
	logParameters  = []string{"container", "follow", "previous", "timestamps", "tailLines", "limitBytes", "sinceSeconds", "sinceTime"}
	upgradeHeaders = []string{"Upgrade", "Sec-Websocket-Key", "Sec-Websocket-Version", "Sec-Websocket-Protocol", "X-Stream-Protocol-Version"}
)

func (h *handler) proxyLog(w http.ResponseWriter, c *call) error {
	s, worker, _, err := h.findPod(c)
	if err != nil {
		return err
	}
	query := url.Values{}
	for key, values := range c.URL.Query() {
		if slices.Contains(logParameters, key) {
			query[key] = values
		}
	}
	return h.streamLog(c.Context(), w, worker, s.path("pods", c.info.Name, "log"), query)
}

// proxyUpgrade joins the caller to a pod, for exec and port-forward, over WebSocket or SPDY alike.
func (h *handler) proxyUpgrade(w http.ResponseWriter, c *call) error {
	_, worker, _, err := h.findPod(c)
	if err != nil {
		return err
	}
	if c.Header.Get("Upgrade") == "" {
		return apierrors.NewBadRequest(c.of.Name + " needs a connection that is upgraded, as kubectl's is")
	}
	release, err := h.streams.admit(callerOf(c.Context()).GetName(), worker.name)
	if err != nil {
		return err
	}
	defer release()
	var refusal error
	err = apiServer{worker.endpoint.Config.Host, worker.streams.Transport}.pass(w, c.Request, http.Header{"Connection": {"Upgrade"}}, upgradeHeaders, func(response *http.Response) error {
		if response.StatusCode == http.StatusForbidden {
			refusal = forbidden(fmt.Sprintf("cluster %s does not let the hub into its pods; its administrator can set allowExec=true in the worker chart", worker.name))
		} else if response.StatusCode != http.StatusSwitchingProtocols {
			refusal = worker.refused(response)
		}
		return refusal
	})
	if err != nil && refusal == nil {
		return worker.failed(err)
	}
	return refusal
}
