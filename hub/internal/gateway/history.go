package gateway

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/code"
)

func (h *handler) findRecord(ctx context.Context, job client.ObjectKey, id string) (*logsv1.Record, error) {
	// Both become parts of a key.
	if len(validation.IsDNS1123Label(job.Namespace))+len(validation.IsDNS1123Label(job.Name)) > 0 {
		return nil, notFound("no TrainJob can have that name")
	}
	switch record, err := h.history.Record(ctx, job, id); {
	case err != nil:
		return nil, archiveFailed(ctx, err)
	case record != nil:
		return record, nil
	case h.history.Store == nil:
		return nil, notFound(fmt.Sprintf("the namespace %s has no TrainJob %s, and the hub has no archive of past ones", job.Namespace, job.Name))
	}
	return nil, notFound(fmt.Sprintf("the namespace %s has no such TrainJob %s, now or in its history", job.Namespace, job.Name))
}

func (h *handler) serveRecord(w http.ResponseWriter, r *http.Request, job client.ObjectKey) error {
	return answerFromHistory(h, w, r, func(ctx context.Context, _ logsv1.HistoryOptions) (*logsv1.Record, error) {
		return h.findRecord(ctx, job, r.URL.Query().Get("id"))
	})
}

func (h *handler) serveHistory(w http.ResponseWriter, r *http.Request, in client.ObjectKey) error {
	return answerFromHistory(h, w, r, func(ctx context.Context, options logsv1.HistoryOptions) (logsv1.History, error) {
		history, err := h.history.History(ctx, in.Namespace, options)
		history.TypeMeta = answerType(logsv1.HistoryKind)
		return history, archiveFailed(ctx, err)
	})
}

func (h *handler) serveUsage(w http.ResponseWriter, r *http.Request, in client.ObjectKey) error {
	return answerFromHistory(h, w, r, func(ctx context.Context, options logsv1.HistoryOptions) (logsv1.Usage, error) {
		usage, err := h.history.Usage(ctx, in.Namespace, options, time.Now())
		usage.TypeMeta = answerType(logsv1.UsageKind)
		return usage, archiveFailed(ctx, err)
	})
}

func (h *handler) serveCode(w http.ResponseWriter, r *http.Request, key client.ObjectKey) error {
	if err := h.authorizeIn(r.Context(), corev1.SchemeGroupVersion, "get", "configmaps", key); err != nil {
		return err
	}
	return answerFromHistory(h, w, r, func(ctx context.Context, _ logsv1.HistoryOptions) (*corev1.ConfigMap, error) {
		part, err := code.Archived(ctx, h.history.Store, key)
		if err == nil && part == nil {
			return nil, notFound("the hub has no archive with ConfigMap " + key.Name)
		}
		return part, archiveFailed(ctx, err)
	})
}

func answerFromHistory[T any](h *handler, w http.ResponseWriter, r *http.Request, ask func(context.Context, logsv1.HistoryOptions) (T, error)) error {
	options, err := logsv1.ParseHistoryOptions(r.URL.Query())
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	release, err := h.admitToArchive(r.Context())
	if err != nil {
		return err
	}
	defer release()
	ctx, cancel := context.WithTimeout(r.Context(), answerTimeout)
	defer cancel()
	answer, err := ask(ctx, options)
	if err == nil {
		writeJSON(w, http.StatusOK, answer)
	}
	return err
}

// archiveFailed keeps the bucket's address from the caller.
func archiveFailed(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	log.FromContext(ctx).Error(err, "Cannot read the archive")
	if _, ofNetwork := errors.AsType[*url.Error](err); ofNetwork {
		err = errors.New("its server does not answer")
	}
	return apierrors.NewServiceUnavailable(fmt.Sprintf("the archive cannot be read: %s; try again, or ask an administrator to read the hub's log", strings.TrimSuffix(err.Error(), ".")))
}
