package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/controller-runtime/pkg/client"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

const (
	// maxBody is the API server's own limit.
	maxBody = 3 << 20
	// sdkConfigMap is the one object that is read outside the gateway's namespace.
	sdkConfigMap = "kubeflow-trainer-public"
)

var (
	gatewayPath  = regexp.MustCompile("^" + strings.Replace(regexp.QuoteMeta(logsv1.GatewayPath("NS")), "NS", "([a-z0-9-]{1,63})", 1) + "(/.*)?$")
	requestInfos = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}
	readVerbs    = []string{"get", "list", "watch"}
)

// proxied is one of the resources that the gateway serves. Discovery lists these, and all else is refused.
type proxied struct {
	in schema.GroupVersion
	metav1.APIResource
	// right is the subresource of a job that a user needs instead. Its handler checks that, as it knows the job.
	right string
	// open is true of what anyone may ask.
	open  bool
	serve func(http.ResponseWriter, *call) error
}

// call is a request as the client means it: with the path that follows the gateway's.
type call struct {
	*http.Request
	info *request.RequestInfo
	of   *proxied
}

func (h *handler) proxiedResources() []proxied {
	core, trainer := corev1.SchemeGroupVersion, trainerv1.GroupVersion
	resource := func(name, kind string, namespaced bool, verbs []string, shortNames ...string) metav1.APIResource {
		return metav1.APIResource{Name: name, Kind: kind, Namespaced: namespaced, Verbs: verbs, ShortNames: shortNames}
	}
	get, create, connect := []string{"get"}, []string{"create"}, []string{"create", "get"}
	return []proxied{
		{core, resource("pods", "Pod", true, readVerbs, "po"), logsv1.SubresourcePods, false, h.proxyPods},
		{core, resource("pods/log", "Pod", true, get), logsv1.SubresourceLog, false, h.proxyLog},
		{core, resource("pods/exec", "PodExecOptions", true, connect), logsv1.SubresourceExec, false, h.proxyUpgrade},
		{core, resource("pods/portforward", "PodPortForwardOptions", true, connect), logsv1.SubresourcePortForward, false, h.proxyUpgrade},
		{core, resource("events", "Event", true, []string{"list"}, "ev"), logsv1.SubresourceEvents, false, h.proxyEvents},
		{core, resource("configmaps", "ConfigMap", true, get, "cm"), "", false, h.passToHub},
		{trainer, resource("trainjobs", trainerv1.TrainJobKind, true, append([]string{"create", "update", "patch", "delete", "deletecollection"}, readVerbs...)), "", false, h.passToHub},
		{trainer, resource("trainingruntimes", trainerv1.TrainingRuntimeKind, true, readVerbs), "", false, h.passToHub},
		{trainer, resource("clustertrainingruntimes", trainerv1.ClusterTrainingRuntimeKind, false, readVerbs), "", false, h.passToHub},
		{authenticationv1.SchemeGroupVersion, resource("selfsubjectreviews", "SelfSubjectReview", false, create), "", true, serveWhoAmI},
		{authorizationv1.SchemeGroupVersion, resource("selfsubjectaccessreviews", "SelfSubjectAccessReview", false, create), "", true, h.serveCanI},
	}
}

// serveProxy answers a request to the gateway of a namespace. The API server has checked only the
// outer request, and lets it escape every limit.
func (h *handler) serveProxy(w http.ResponseWriter, outer *http.Request, namespace, path string) error {
	r := outer.Clone(request.WithNamespace(outer.Context(), namespace))
	r.URL.Path, r.URL.RawPath, r.Body = cmp.Or(path, "/"), "", http.MaxBytesReader(w, r.Body, maxBody)
	info, err := requestInfos.NewRequestInfo(r)
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	// A caller with a token need not have come through the API server.
	if err := h.authorize(r.Context(), "get", logsv1.ResourceGateway, client.ObjectKey{Namespace: namespace, Name: "all"}); err != nil {
		return err
	}
	c := &call{Request: r, info: info}
	// Logs and shells are counted as streams.
	if info.Subresource == "" {
		release, err := h.streams.admitToGateway(callerOf(r.Context()).GetName(), namespace, info.Verb == "watch")
		if err != nil {
			return err
		}
		defer release()
	}
	if !info.IsResourceRequest {
		return h.proxyDiscovery(w, c)
	}
	if c.of, err = h.permit(r.Context(), info); err != nil {
		return err
	}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/apply-patch") && info.Verb == "patch" {
		// An apply creates what is not there.
		if err := h.authorizeIn(r.Context(), c.of.in, "create", c.of.Name, types.NamespacedName{Namespace: namespace, Name: info.Name}); err != nil {
			return err
		}
	}
	return c.of.serve(w, c)
}

// permit returns the resource of a request that the gateway serves. Unless that has a right of its
// own, the caller may make the request.
func (h *handler) permit(ctx context.Context, info *request.RequestInfo) (*proxied, error) {
	name, namespace := strings.TrimSuffix(info.Resource+"/"+info.Subresource, "/"), request.NamespaceValue(ctx)
	i := slices.IndexFunc(h.resources, func(p proxied) bool {
		return p.in.Group == info.APIGroup && p.in.Version == cmp.Or(info.APIVersion, p.in.Version) && p.Name == name && slices.Contains(p.Verbs, info.Verb)
	})
	if i < 0 || len(info.Parts) > 3 || name == "configmaps" && info.Name != sdkConfigMap {
		return nil, notServed(info.Verb + " " + name)
	}
	of, key := &h.resources[i], client.ObjectKey{Namespace: info.Namespace, Name: info.Name}
	if !of.Namespaced {
		key.Namespace = ""
	}
	switch {
	case key.Name != "" && len(validation.IsDNS1123Subdomain(key.Name)) > 0:
		return nil, apierrors.NewBadRequest(fmt.Sprintf("%q cannot name a %s", key.Name, of.Kind))
	case of.Namespaced && key.Namespace != namespace && name != "configmaps":
		return nil, forbidden(fmt.Sprintf("this context serves only the namespace %s; make one for another with kubectl trainyard kubeconfig -n NAMESPACE", namespace))
	case of.open || of.right != "":
		return of, nil
	case h.readOnly && !slices.Contains(readVerbs, info.Verb):
		return nil, forbidden("writes through the gateway are turned off on this hub; use the hub's own context")
	}
	return of, h.authorizeIn(ctx, of.in, info.Verb, name, key)
}

// authorizeFor checks the resource's own right to one job, or with "" to all. A WebSocket opens
// with GET, so a shell takes create whatever the method.
func (h *handler) authorizeFor(ctx context.Context, of *proxied, job string) error {
	verb := "get"
	if slices.Contains(of.Verbs, "create") {
		verb = "create"
	}
	return h.authorize(ctx, verb, logsv1.Resource+"/"+of.right, client.ObjectKey{Namespace: request.NamespaceValue(ctx), Name: job})
}

// notServed is no 404, which kubectl would take to mean that a namespace or an object is missing.
func notServed(what string) error {
	return forbidden("the gateway does not serve " + what + ", but only TrainJobs with their runtimes, pods, logs and events; use the hub's own context")
}
