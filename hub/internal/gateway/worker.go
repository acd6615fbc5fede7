package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/dial"
)

const (
	// callTimeout bounds one read, and the wait for a stream's first answer.
	callTimeout = 10 * time.Second
	// One worker is read by at most maxCalls calls at a time, each of at most dial.MaxAnswer bytes.
	maxCalls = 4
	// maxRefusal bounds the body of an error.
	maxRefusal = 16 << 10
	// maxPages bounds a list.
	maxPages = 50
)

// worker reads from one worker's API server. client-go would read answers of any size.
type worker struct {
	name     string
	endpoint dial.Endpoint
	streams  *http.Client
	calls    chan struct{}
	// rejected is set once the worker has refused the credential.
	rejected atomic.Bool
}

func newWorker(ctx context.Context, dialer *dial.Dialer, cluster *yardv1.WorkerCluster, source dial.Source) (w *worker, err error) {
	ctx, closeSockets := context.WithCancel(ctx)
	defer closeSockets()
	w = &worker{name: cluster.Name, calls: make(chan struct{}, maxCalls)}
	if w.endpoint, err = dialer.Open(ctx, source, cluster.Status.Identity, nil); err == nil {
		w.streams, err = w.endpoint.Streams(callTimeout, maxCalls)
	}
	return w, err
}

func (w *worker) outdated() bool { return w.rejected.Load() || w.endpoint.Outdated(time.Now()) }

// open returns the body of a successful GET, which lasts as long as the context.
func (w *worker) open(ctx context.Context, path string, query url.Values) (io.ReadCloser, error) {
	target, err := url.JoinPath(w.endpoint.Config.Host, path)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Accept", "application/json, */*")
	response, err := w.streams.Do(request)
	if err != nil {
		return nil, w.failed(err)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, w.refused(response)
	}
	return response.Body, nil
}

func (w *worker) failed(err error) error {
	return unreachable(w.name, w.endpoint.Diagnose(err).Message)
}

// refused words a worker's error. Its 401 or 403 is about the hub, and must not read as the caller's.
func (w *worker) refused(response *http.Response) error {
	var status metav1.Status
	if json.NewDecoder(io.LimitReader(response.Body, maxRefusal)).Decode(&status) != nil || status.Message == "" {
		status.Message = "HTTP status " + strconv.Itoa(response.StatusCode)
	}
	message := fmt.Sprintf("cluster %s: %s", w.name, w.endpoint.Redact(status.Message))
	switch response.StatusCode {
	case http.StatusNotFound:
		return notFound(message)
	case http.StatusBadRequest:
		return apierrors.NewBadRequest(message)
	case http.StatusUnauthorized:
		w.rejected.Store(true)
		message = fmt.Sprintf("cluster %s no longer accepts the hub's credential; an administrator can run kubectl trainyard join again", w.name)
	case http.StatusForbidden:
		message = fmt.Sprintf("cluster %s refuses the hub; check that the namespace has the label %s=true there, and that its chart is as new as the hub's", w.name, api.LabelHubAccess)
	}
	return apierrors.NewServiceUnavailable(message)
}

// get reads one object or page.
func get[T any](ctx context.Context, w *worker, path string, query url.Values) (*T, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	select {
	case w.calls <- struct{}{}:
		defer func() { <-w.calls }()
	case <-ctx.Done():
		return nil, w.failed(ctx.Err())
	}
	body, err := w.open(ctx, path, query)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	answer, err := dial.ReadAnswer[T](body)
	if bad, ok := errors.AsType[dial.BadAnswer](err); ok {
		return nil, apierrors.NewServiceUnavailable(fmt.Sprintf("cluster %s sent %s", w.name, w.endpoint.Redact(bad.Error())))
	} else if err != nil {
		return nil, w.failed(err)
	}
	return answer, nil
}

// listing names a list on a worker.
type listing struct {
	path     string
	selector string
	fields   string
	pageSize int
	// version, if set, gets that of the list.
	version *string
}

// list visits the items of a list until visit returns false, and tells whether it left any out.
func list[T any](ctx context.Context, w *worker, of listing, visit func(*T) bool) (truncated bool, err error) {
	query := url.Values{"limit": {strconv.Itoa(of.pageSize)}, "labelSelector": {of.selector}}
	if of.fields != "" {
		query.Set("fieldSelector", of.fields)
	}
	for range maxPages {
		part, err := get[dial.Page](ctx, w, of.path, query)
		if err != nil {
			return false, err
		}
		if of.version != nil {
			*of.version = name(part.Metadata.ResourceVersion)
		}
		for _, raw := range part.Items {
			if item := dial.Item[T](raw); item == nil {
				truncated = true
			} else if !visit(item) {
				return true, nil
			}
		}
		if part.Metadata.Continue == "" {
			return truncated, nil
		}
		query.Set("continue", part.Metadata.Continue)
	}
	return true, nil
}
