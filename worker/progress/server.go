// Package progress serves Kubeflow Trainer's progress protocol. Trainer's own server cannot be
// reused whole: it listens on every interface, writes each report, and accepts any pod of the
// namespace.
package progress

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
	"unicode/utf8"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"github.com/kubeflow/trainer/v2/pkg/statusserver"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/internal/auth"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/serving"
)

const (
	// maxBody is the limit of Trainer's server.
	maxBody        = 64 << 10
	requestTimeout = 10 * time.Second
)

// Server takes reports from the pods of this cluster's jobs.
type Server struct {
	address string
	tls     *tls.Config
	reports *Reports
	gate    *gate
}

// NewServer returns a server for the manager to start, on every replica.
func NewServer(address string, getCertificate func(*tls.ClientHelloInfo) (*tls.Certificate, error), reports *Reports) *Server {
	return &Server{address, &tls.Config{GetCertificate: getCertificate}, reports, newGate(reports.Client, reports.Live)}
}

// NeedLeaderElection implements manager.LeaderElectionRunnable.
func (*Server) NeedLeaderElection() bool { return false }

// Start serves until the context ends, and then stores the reports that are still waiting.
func (s *Server) Start(ctx context.Context) error {
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+statusserver.StatusUrl("{namespace}", "{name}"), s.handle)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, refusal(http.StatusNotFound, metav1.StatusReasonNotFound, "POST reports to the URL in $KUBEFLOW_TRAINER_SERVER_URL"))
	})
	defer s.reports.flush()
	return serving.Serve(ctx, "progress", &http.Server{
		Addr: s.address, Handler: mux, TLSConfig: s.tls, ReadTimeout: requestTimeout, WriteTimeout: requestTimeout,
	}, requestTimeout)
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	request, err := s.accept(w, r)
	if err != nil {
		refuse(w, err)
		return
	}
	respond(w, http.StatusOK, request)
}

func (s *Server) accept(w http.ResponseWriter, r *http.Request) (*upstream.UpdateTrainJobStatusRequest, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, refusal(http.StatusRequestEntityTooLarge, metav1.StatusReasonRequestEntityTooLarge,
			fmt.Sprintf("a report may be at most %d KiB; send fewer metrics", maxBody>>10))
	} else if err != nil {
		return nil, apierrors.NewBadRequest("reading the report: " + err.Error())
	}
	job, err := s.gate.admit(r.Context(), auth.Bearer(r), client.ObjectKey{Namespace: r.PathValue("namespace"), Name: r.PathValue("name")})
	if err != nil {
		return nil, err
	}
	if lifecycle.Finished(job) {
		return nil, refusal(http.StatusConflict, metav1.StatusReasonConflict, "the job has finished, and takes no more reports")
	}
	request, err := parse(body)
	if err != nil {
		return nil, refusal(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid, "invalid report: "+err.Error())
	}
	if request.TrainerStatus != nil {
		s.reports.add(r.Context(), job, request.TrainerStatus)
	}
	return request, nil
}

// parse checks what the API server would, as the pod is answered before its report is written.
func parse(body []byte) (*upstream.UpdateTrainJobStatusRequest, error) {
	var request upstream.UpdateTrainJobStatusRequest
	if err := json.Unmarshal(body, &request); err != nil {
		return nil, err
	}
	status := request.TrainerStatus
	if status == nil {
		return &request, nil
	}
	switch percent := ptr.Deref(status.ProgressPercentage, 0); {
	case status.LastUpdatedTime.IsZero():
		return nil, errors.New("trainerStatus.lastUpdatedTime is required, as in 2026-01-02T15:04:05Z")
	case status.LastUpdatedTime.UTC().Year() < 1 || status.LastUpdatedTime.UTC().Year() > 9999:
		return nil, errors.New("trainerStatus.lastUpdatedTime is out of range")
	case percent < 0 || percent > 100:
		return nil, errors.New("trainerStatus.progressPercentage must be from 0 to 100")
	case ptr.Deref(status.EstimatedRemainingSeconds, 0) < 0:
		return nil, errors.New("trainerStatus.estimatedRemainingSeconds must not be negative")
	case len(status.Metrics) > lifecycle.MaxMetrics:
		return nil, fmt.Errorf("trainerStatus.metrics may have at most %d entries", lifecycle.MaxMetrics)
	}
	for i, metric := range status.Metrics {
		if metric.Name == "" || metric.Value == "" || max(utf8.RuneCountInString(metric.Name), utf8.RuneCountInString(metric.Value)) > lifecycle.MaxMetricText {
			return nil, fmt.Errorf("trainerStatus.metrics[%d] needs a name and a value of 1 to %d characters each", i, lifecycle.MaxMetricText)
		}
	}
	return &request, nil
}

func refusal(code int32, reason metav1.StatusReason, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message}}
}

func refuse(w http.ResponseWriter, err error) {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		status = apierrors.NewInternalError(err)
	}
	body := status.ErrStatus
	// Kubernetes clients take a body for an error only if it has these.
	body.APIVersion, body.Kind = "v1", "Status"
	respond(w, int(body.Code), &body)
}

func respond[B *metav1.Status | *upstream.UpdateTrainJobStatusRequest](w http.ResponseWriter, code int, body B) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	// If this fails the pod has gone, and there is nobody to tell.
	_ = json.NewEncoder(w).Encode(body)
}
