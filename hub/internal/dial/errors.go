package dial

import (
	"errors"
	"net"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// localPort differs with each attempt, and would rewrite a status each time.
var localPort = regexp.MustCompile(`\S+:\d+->`)

// Error is why a worker cannot be used, as the reason and message of a WorkerCluster's condition.
type Error struct{ Reason, Message string }

func (e *Error) Error() string { return e.Message }

// Diagnose names the cause of a failed call, and the next step.
func (e Endpoint) Diagnose(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	detail := text.Line(localPort.ReplaceAllString(e.Redact(err.Error()), ""), 500)
	switch network, _ := errors.AsType[net.Error](err); {
	case apierrors.IsUnauthorized(err):
		return &Error{api.ReasonUnauthorized, "the worker rejects the hub's credential, which may have been revoked or expired; " + e.Source.rejoin()}
	case apierrors.IsForbidden(err):
		return &Error{api.ReasonForbidden, "the hub's credential lacks a permission that the worker chart gives; is that chart installed? " + detail}
	case apierrors.IsNotFound(err):
		return &Error{api.ReasonWorkerNotInstalled, "the cluster lacks Trainyard's CRDs or its WorkerReport; install the worker chart and check that its pods run"}
	case network != nil && network.Timeout():
		return &Error{api.ReasonUnreachable, "the worker's API server does not answer; check the network path from the hub"}
	}
	return &Error{api.ReasonUnreachable, "the worker's API server cannot be reached: " + detail}
}

// Redact removes the credential from text that the worker, or something in its place, has sent.
func (e Endpoint) Redact(s string) string {
	if e.Config == nil || e.Config.BearerToken == "" {
		return s
	}
	return strings.ReplaceAll(s, e.Config.BearerToken, "<token>")
}
