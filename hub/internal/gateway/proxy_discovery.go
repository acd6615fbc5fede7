package gateway

import (
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// hubDocuments are the paths of the hub's that kubectl needs to apply and explain.
var hubDocuments = []string{"/version", "/openapi/v3", "/openapi/v3/api/v1", "/openapi/v3/apis/trainer.kubeflow.org/v1alpha1"}

// proxyDiscovery lists only what the gateway serves, so that clients ask for nothing else.
func (h *handler) proxyDiscovery(w http.ResponseWriter, c *call) error {
	path := c.URL.Path
	groups, resources := metav1.APIGroupList{TypeMeta: metaType("APIGroupList")}, metav1.APIResourceList{TypeMeta: metaType("APIResourceList")}
	for i, of := range h.resources {
		version := of.in.String()
		if path == "/apis/"+version && of.in.Group != "" || path == "/api/"+version && of.in.Group == "" {
			of.SingularName = strings.ToLower(of.Kind)
			resources.GroupVersion, resources.APIResources = version, append(resources.APIResources, of.APIResource)
		}
		if of.in.Group != "" && of.in.Group != h.resources[i-1].in.Group {
			only := metav1.GroupVersionForDiscovery{GroupVersion: version, Version: of.in.Version}
			groups.Groups = append(groups.Groups, metav1.APIGroup{Name: of.in.Group, Versions: []metav1.GroupVersionForDiscovery{only}, PreferredVersion: only})
		}
	}
	switch {
	case c.Method != http.MethodGet:
		return notServed(c.Method + " " + path)
	case path == "/api":
		writeJSON(w, http.StatusOK, metav1.APIVersions{TypeMeta: metaType("APIVersions"), Versions: []string{"v1"}, ServerAddressByClientCIDRs: []metav1.ServerAddressByClientCIDR{}})
	case path == "/apis":
		writeJSON(w, http.StatusOK, groups)
	case len(resources.APIResources) > 0:
		writeJSON(w, http.StatusOK, resources)
	case slices.Contains(hubDocuments, path):
		// A stale hash would be redirected, which the API server makes a 502.
		c.URL.RawQuery = ""
		return h.passToHub(w, c)
	default:
		return notServed(path)
	}
	return nil
}
