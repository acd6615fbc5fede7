package logs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/trainyard-dev/trainyard/api"
)

const (
	// callTimeout bounds one read, and the wait for a stream's first answer.
	callTimeout = 10 * time.Second
	// One worker is read by at most maxCalls calls at a time, each of at most maxAnswer bytes.
	maxCalls  = 4
	maxAnswer = 8 << 20
	// maxRefusal bounds the body of an error.
	maxRefusal = 16 << 10
	// maxPages bounds a list.
	maxPages = 50
)

// worker reads from one worker's API server. client-go would read answers of any size.
type worker struct {
	name   string
	server *url.URL
	// transport is used without an http.Client, so a redirect cannot lead the credential elsewhere.
	transport http.RoundTripper
	calls     chan struct{}
}

func newWorker(name string, config *rest.Config) (*worker, error) {
	server, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	tlsConfig, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, err
	}
	// HTTP/1.1 only: a slow reader then holds the worker back, where HTTP/2 would buffer megabytes
	// for each stream.
	transport := &http.Transport{
		Proxy:                 config.Proxy,
		DialContext:           (&net.Dialer{Timeout: callTimeout}).DialContext,
		TLSClientConfig:       tlsConfig,
		TLSHandshakeTimeout:   callTimeout,
		ResponseHeaderTimeout: callTimeout,
		MaxIdleConnsPerHost:   maxCalls,
		IdleConnTimeout:       30 * time.Second,
		// Headers count against no other limit.
		MaxResponseHeaderBytes: 64 << 10,
	}
	if transport.Proxy == nil {
		transport.Proxy = http.ProxyFromEnvironment
	}
	authenticated, err := rest.HTTPWrappersForConfig(config, transport)
	if err != nil {
		return nil, err
	}
	return &worker{name: name, server: server, transport: authenticated, calls: make(chan struct{}, maxCalls)}, nil
}

// open returns the body of a successful GET, which lasts as long as the context.
func (w *worker) open(ctx context.Context, path string, query url.Values) (io.ReadCloser, error) {
	target := w.server.JoinPath(path)
	target.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json, */*")
	response, err := w.transport.RoundTrip(request)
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
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return unreachable(w.name, "it did not answer in time")
	}
	return unreachable(w.name, err.Error())
}

// refused words a worker's error. Its 401 or 403 is about the hub, and must not read as the caller's.
func (w *worker) refused(response *http.Response) error {
	var status metav1.Status
	if json.NewDecoder(io.LimitReader(response.Body, maxRefusal)).Decode(&status) != nil || status.Message == "" {
		status.Message = "HTTP status " + strconv.Itoa(response.StatusCode)
	}
	message := fmt.Sprintf("cluster %s: %s", w.name, status.Message)
	switch response.StatusCode {
	case http.StatusNotFound:
		return notFound(message)
	case http.StatusBadRequest:
		return apierrors.NewBadRequest(message)
	case http.StatusUnauthorized:
		message = fmt.Sprintf("cluster %s no longer accepts the hub's credential; an administrator can run kubectl trainyard join again", w.name)
	case http.StatusForbidden:
		message = fmt.Sprintf("cluster %s refuses the hub; check that the namespace has the label %s=true there", w.name, api.LabelHubAccess)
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
	data, err := io.ReadAll(io.LimitReader(body, maxAnswer+1))
	if err != nil {
		return nil, w.failed(err)
	}
	if len(data) > maxAnswer {
		return nil, apierrors.NewServiceUnavailable(fmt.Sprintf("cluster %s sent an answer of more than %d MiB", w.name, maxAnswer>>20))
	}
	var answer T
	if err := json.Unmarshal(data, &answer); err != nil {
		return nil, apierrors.NewServiceUnavailable(fmt.Sprintf("cluster %s sent an answer that the hub cannot read: %v", w.name, err))
	}
	return &answer, nil
}

// page is a part of a list. Its items are decoded one at a time, since a few bytes of JSON can
// stand for a large struct.
type page struct {
	Metadata metav1.ListMeta   `json:"metadata"`
	Items    []json.RawMessage `json:"items"`
}

// listing names a list on a worker.
type listing struct {
	path     string
	selector string
	pageSize int
}

// list visits the items of a list until visit returns false, and tells whether it left any out.
func list[T any](ctx context.Context, w *worker, of listing, visit func(*T) bool) (truncated bool, err error) {
	query := url.Values{"limit": {strconv.Itoa(of.pageSize)}, "labelSelector": {of.selector}}
	for range maxPages {
		part, err := get[page](ctx, w, of.path, query)
		if err != nil {
			return false, err
		}
		for _, raw := range part.Items {
			var item T
			if json.Unmarshal(raw, &item) != nil {
				truncated = true
			} else if !visit(&item) {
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
