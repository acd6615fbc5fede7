package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	stdlog "log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trainyard-dev/trainyard/api"
)

// pythonClient is the user agent of the Kubeflow SDK, and of all else on Kubernetes' Python client.
var pythonClient = regexp.MustCompile(`^OpenAPI-Generator/.*/python$`)

// apiServer is one that requests are passed to.
type apiServer struct {
	host      string
	transport http.RoundTripper
}

// pass sends a request on with only the headers named, and the answer back unless check refuses it.
func (u apiServer) pass(w http.ResponseWriter, r *http.Request, own http.Header, kept []string, check func(*http.Response) error) (failure error) {
	target, err := url.Parse(u.host)
	if err != nil {
		return err
	}
	for _, key := range kept {
		for _, value := range r.Header.Values(key) {
			own.Add(key, value)
		}
	}
	(&httputil.ReverseProxy{
		Transport: u.transport, FlushInterval: -1, ModifyResponse: check, ErrorLog: stdlog.New(io.Discard, "", 0),
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(target)
			request.Out.Header = own
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, err error) { failure = err },
	}).ServeHTTP(w, r)
	return failure
}

// passToHub makes a request that was authorised, as the hub's own account.
func (h *handler) passToHub(w http.ResponseWriter, c *call) error {
	ctx, headers := c.Context(), http.Header{}
	if c.info.Verb != "watch" {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, answerTimeout)
		defer cancel()
	}
	if c.Method != http.MethodGet {
		// The account impersonates only itself, for the sake of an extra that tells admission and the audit log who asked.
		who, err := json.Marshal(userInfoOf(ctx))
		if err != nil {
			return err
		}
		headers.Set(authenticationv1.ImpersonateUserHeader, serviceaccount.MakeUsername(h.workers.dialer.Namespace, api.HubName))
		headers.Set(authenticationv1.ImpersonateUserExtraHeaderPrefix+url.PathEscape(api.ExtraOnBehalfOf), string(who))
	}
	err := h.own.pass(w, c.WithContext(ctx), headers, []string{"Accept", "Content-Type", "User-Agent", "Audit-Id"}, func(response *http.Response) error {
		if c.info.Resource != "trainjobs" || c.info.Verb != "get" && c.info.Verb != "list" || response.StatusCode != http.StatusOK || !pythonClient.MatchString(c.UserAgent()) {
			return nil
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		response.Body = io.NopCloser(bytes.NewReader(withoutRunning(body)))
		response.Header.Del("Content-Length")
		return err
	})
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return apierrors.NewRequestEntityTooLargeError("the gateway takes at most 3 MiB")
	} else if err != nil {
		log.FromContext(ctx).V(1).Info("Cannot pass a request to the hub's API server", "cause", err)
		return apierrors.NewServiceUnavailable("the hub's API server did not answer the gateway; try again")
	}
	return nil
}

// withoutRunning removes the conditions of a running job, or of each in a list: the SDK calls a job
// Running only if it has none. All else stays as it is spelt.
func withoutRunning(text json.RawMessage) json.RawMessage {
	var object, status map[string]json.RawMessage
	var items []json.RawMessage
	var conditions []metav1.Condition
	switch {
	case json.Unmarshal(text, &object) != nil:
		return text
	case json.Unmarshal(object["items"], &items) == nil:
		for i := range items {
			items[i] = withoutRunning(items[i])
		}
		object["items"], _ = json.Marshal(items)
	case json.Unmarshal(object["status"], &status) == nil && json.Unmarshal(status["conditions"], &conditions) == nil && meta.IsStatusConditionTrue(conditions, api.ConditionRunning):
		delete(status, "conditions")
		object["status"], _ = json.Marshal(status)
	default:
		return text
	}
	// What was just decoded can be encoded.
	text, _ = json.Marshal(object)
	return text
}
