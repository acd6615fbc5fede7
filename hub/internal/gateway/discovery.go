package gateway

import (
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
)

// addDiscovery describes the API. It lists no parent resource and no verb but get, so kubectl's
// short names, the garbage collector and the namespace controller all pass it by.
func addDiscovery(mux *http.ServeMux) {
	gv := logsv1.GroupVersion
	version := metav1.GroupVersionForDiscovery{GroupVersion: gv.String(), Version: gv.Version}
	group := metav1.APIGroup{
		TypeMeta: metaType("APIGroup"), Name: gv.Group,
		Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version,
	}
	resource := func(subresource, kind string) metav1.APIResource {
		return metav1.APIResource{Name: logsv1.Resource + "/" + subresource, Kind: kind, Namespaced: true, Verbs: metav1.Verbs{"get"}}
	}
	mux.Handle("GET /apis", document(metav1.APIGroupList{TypeMeta: metaType("APIGroupList"), Groups: []metav1.APIGroup{group}}))
	mux.Handle("GET /apis/"+gv.Group, document(group))
	mux.Handle("GET /apis/"+gv.String(), document(metav1.APIResourceList{
		TypeMeta: metaType("APIResourceList"), GroupVersion: gv.String(),
		APIResources: []metav1.APIResource{
			resource(logsv1.SubresourceEvents, logsv1.JobEventsKind),
			resource(logsv1.SubresourceLog, logsv1.JobLogKind),
			resource(logsv1.SubresourcePods, logsv1.JobPodsKind),
		},
	}))
	// No kind here can be applied, so none needs a schema; but the API server logs an error each
	// time it finds no document.
	mux.Handle("GET /openapi/v2", document(openAPI{Swagger: "2.0"}))
	mux.Handle("GET /openapi/v3", document(openAPI{}))
}

type openAPI struct {
	Swagger string   `json:"swagger,omitempty"`
	Paths   struct{} `json:"paths"`
}

func metaType(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }

func document[T any](body T) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, body) }
}
