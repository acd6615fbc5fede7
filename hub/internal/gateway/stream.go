package gateway

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/util/flushwriter"
	"sigs.k8s.io/controller-runtime/pkg/client"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
)

// serveLog passes one pod's log on, unchanged. The worker's stream ends with the request.
func (h *handler) serveLog(w http.ResponseWriter, r *http.Request, job client.ObjectKey) error {
	ctx := r.Context()
	options, err := logsv1.ParseLogOptions(r.URL.Query())
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	run, err := h.findRun(ctx, job)
	if err != nil {
		return err
	}
	// A foreign pod gets the same answer as a missing one, so that names cannot be probed.
	noSuchPod := notFound(fmt.Sprintf("TrainJob %s has no pod %s", job.Name, options.Pod))
	if run == nil {
		return noSuchPod
	}
	pod, err := get[corev1.Pod](ctx, run.worker, run.corePath("pods", options.Pod), nil)
	switch {
	case apierrors.IsNotFound(err), err == nil && !run.owns(pod):
		return noSuchPod
	case err != nil:
		return err
	}
	if containers := summarizeContainers(pod); options.Container == "" && len(containers) > 0 {
		options.Container = containers[0].Name
	}

	logPath := run.corePath("pods", options.Pod, "log")
	options.Pod = ""
	return h.streamLog(ctx, w, run.worker, logPath, options.Query())
}

func (h *handler) streamLog(ctx context.Context, w http.ResponseWriter, worker *worker, path string, query url.Values) error {
	release, err := h.streams.admit(callerOf(ctx).GetName(), worker.name)
	if err != nil {
		return err
	}
	defer release()
	log, err := worker.open(ctx, path, query)
	if err != nil {
		return err
	}
	defer log.Close()

	sendLog(w, func(to io.Writer) error {
		_, err := io.Copy(to, log)
		return err
	})
	return nil
}

func sendLog(w http.ResponseWriter, write func(io.Writer) error) {
	w.Header().Set("Content-Type", "text/plain")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	// The client must learn that the stream is open even if the pod is silent.
	if http.NewResponseController(w).Flush() != nil || write(flushwriter.Wrap(w)) != nil {
		// The status is sent, so only a broken stream can tell the client that the log is not whole.
		panic(http.ErrAbortHandler)
	}
}
