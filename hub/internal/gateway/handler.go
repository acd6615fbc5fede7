package gateway

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/dial"
	"github.com/trainyard-dev/trainyard/hub/internal/history"
	"github.com/trainyard-dev/trainyard/internal/render"
)

// answerTimeout bounds all the calls of one list, within the API server's own minute.
const answerTimeout = 45 * time.Second

type handler struct {
	callers authenticator.Request
	rules   authorizer.Authorizer
	hub     client.Reader
	workers *workers
	history history.Reader
	streams streamCounter
	mux     *http.ServeMux

	// The rest is the gateway's, which reaches the hub's own API server as live and own.
	live      client.Reader
	own       apiServer
	readOnly  bool
	resources []proxied
	jobSets   *lru.Cache
	renderer  *render.Renderer
	pack      bool
}

func newHandler(dialer *dial.Dialer, callers authenticator.Request, rules authorizer.Authorizer) *handler {
	hub := dialer.Cached
	h := &handler{callers: callers, rules: rules, hub: hub, workers: newWorkers(dialer), history: history.Reader{Hub: hub}, mux: http.NewServeMux()}
	h.resources, h.jobSets = h.proxiedResources(), lru.New(keptJobSets)
	addDiscovery(h.mux)
	for subresource, serve := range map[string]serveFunc{
		logsv1.SubresourcePods: h.orArchived(h.servePods, h.serveArchivedPods), logsv1.SubresourceLog: h.orArchived(h.serveLog, h.serveArchivedLog), logsv1.SubresourceEvents: h.serveEvents,
	} {
		h.route(logsv1.Path("{namespace}", "{name}", subresource), "get", logsv1.Resource+"/"+subresource, serve)
	}
	for resource, serve := range map[string]serveFunc{logsv1.ResourceQueue: h.serveQueue, logsv1.ResourceHistory: h.serveHistory, logsv1.ResourceUsage: h.serveUsage} {
		h.route(logsv1.FleetPath("{namespace}", resource), "list", resource, serve)
		h.route(logsv1.FleetPath("", resource), "list", resource, serve)
	}
	h.route(logsv1.FleetPath("{namespace}", logsv1.ResourceHistory, "{name}"), "get", logsv1.ResourceHistory, h.serveRecord)
	h.route(logsv1.FleetPath("{namespace}", logsv1.ResourceClusters), "list", logsv1.ResourceClusters, h.serveClusters)
	h.route(logsv1.FleetPath("", logsv1.ResourceReports, "{name}"), "get", logsv1.ResourceReports, h.serveReport)
	h.route(logsv1.FleetPath("{namespace}", logsv1.ResourcePlacements), "create", logsv1.ResourcePlacements, h.servePlacement)
	h.route(logsv1.FleetPath("{namespace}", logsv1.ResourceCode, "{name}"), "get", logsv1.ResourceCode, h.serveCode)
	h.route(logsv1.FleetPath("", logsv1.ResourceChecks), "list", logsv1.ResourceChecks, h.serveHubCheck)
	h.route(logsv1.FleetPath("", logsv1.ResourceChecks, "{name}"), "get", logsv1.ResourceChecks, h.serveClusterCheck)
	h.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeError(w, notFound(logsv1.GroupVersion.String()+" serves only get on trainjobs/pods, trainjobs/log and trainjobs/events, and the fleet's queue, clusters, reports, history, usage, placements and gateway"))
	})
	return h
}

// ServeHTTP admits only known callers. Any of them may read discovery.
func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	caller, known, err := h.callers.AuthenticateRequest(r)
	if err != nil || !known {
		if !apierrors.IsServiceUnavailable(err) {
			err = apierrors.NewUnauthorized("the hub's logs API does not know the caller; call it through the hub's API server")
		}
		writeError(w, err)
		return
	}
	r = r.WithContext(request.WithUser(r.Context(), caller.User))
	switch inner := gatewayPath.FindStringSubmatch(r.URL.Path); {
	case path.Clean(r.URL.Path) != r.URL.Path:
		err = apierrors.NewBadRequest("the path must have no empty part, no . or .., and no slash at its end")
	case inner != nil:
		err = h.serveProxy(w, r, inner[1], inner[2])
	default:
		h.mux.ServeHTTP(w, r)
	}
	if err != nil {
		writeError(w, err)
	}
}

func callerOf(ctx context.Context) user.Info {
	caller, _ := request.UserFrom(ctx)
	return caller
}

// serveFunc answers for the namespace and the name in the path, either of which may be empty.
type serveFunc func(http.ResponseWriter, *http.Request, client.ObjectKey) error

// route serves a path to the callers whose roles allow it.
func (h *handler) route(pattern, verb, resource string, serve serveFunc) {
	method := http.MethodGet
	if verb == "create" {
		method = http.MethodPost
	}
	h.mux.HandleFunc(method+" "+pattern, func(w http.ResponseWriter, r *http.Request) {
		key := client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")}
		err := h.authorize(r.Context(), verb, resource, key)
		if err == nil {
			err = serve(w, r, key)
		}
		if err != nil {
			writeError(w, err)
		}
	})
}

func (h *handler) authorize(ctx context.Context, verb, resource string, key client.ObjectKey) error {
	return h.authorizeIn(ctx, logsv1.GroupVersion, verb, resource, key)
}

func (h *handler) authorizeIn(ctx context.Context, group schema.GroupVersion, verb, resource string, key client.ObjectKey) error {
	caller := callerOf(ctx)
	parent, subresource, _ := strings.Cut(resource, "/")
	decision, _, err := h.rules.Authorize(ctx, authorizer.AttributesRecord{
		User: caller, Verb: verb, ResourceRequest: true,
		APIGroup: group.Group, APIVersion: group.Version,
		Resource: parent, Subresource: subresource, Namespace: key.Namespace, Name: key.Name,
	})
	switch {
	case decision == authorizer.DecisionAllow:
		return nil
	case err != nil:
		return fmt.Errorf("checking the caller's roles: %w", err)
	}
	return apierrors.NewForbidden(group.WithResource(parent).GroupResource(), key.Name,
		fmt.Errorf("user %q may not %s %s in the namespace %q", caller.GetName(), verb, resource, key.Namespace))
}

func (h *handler) servePods(w http.ResponseWriter, r *http.Request, job client.ObjectKey) error {
	ctx, cancel := context.WithTimeout(r.Context(), answerTimeout)
	defer cancel()
	answer := logsv1.JobPods{Pods: []logsv1.Pod{}}
	run, err := h.findRun(ctx, job)
	if run != nil {
		answer, err = run.pods(ctx)
	}
	if err != nil {
		return err
	}
	answer.TypeMeta = answerType(logsv1.JobPodsKind)
	writeJSON(w, http.StatusOK, answer)
	return nil
}

func (h *handler) serveEvents(w http.ResponseWriter, r *http.Request, job client.ObjectKey) error {
	ctx, cancel := context.WithTimeout(r.Context(), answerTimeout)
	defer cancel()
	answer := logsv1.JobEvents{Events: []logsv1.Event{}}
	run, err := h.findRun(ctx, job)
	if run != nil {
		answer, err = run.events(ctx)
	}
	if err != nil {
		return err
	}
	answer.TypeMeta = answerType(logsv1.JobEventsKind)
	writeJSON(w, http.StatusOK, answer)
	return nil
}

func answerType(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: logsv1.GroupVersion.String(), Kind: kind}
}
