package lifecycle

import (
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trainyard-dev/trainyard/api"
)

// StateError is an error that knows the state in which it leaves a job.
type StateError struct{ State State }

func (e *StateError) Error() string { return e.State.Message }

// Blocked returns an error that leaves a job in this state.
func Blocked(state State) error { return &StateError{state} }

// Permanent marks an error as one that no retry can cure.
func Permanent(err error) error {
	return Blocked(Failed(api.ReasonResourcesCreationFailed, err.Error()))
}

// StateAfter returns the state of a job whose objects could not be made. Failed is final and
// starts the TTL, so anything that might pass is Pending.
func StateAfter(err error) State {
	if known, ok := errors.AsType[*StateError](err); ok {
		return known.State
	}
	if incurable(err) {
		return Failed(api.ReasonResourcesCreationFailed, err.Error())
	}
	return Pending(api.ReasonResourcesCreationFailed, err.Error()+"; retrying")
}

func incurable(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	// Denials come with any status code, so only their text tells them apart. JobSet's webhook is
	// part of its schema; any other is a policy, which its owner may change.
	switch message := status.Status().Message; {
	case strings.HasPrefix(message, `admission webhook "vjobset.kb.io" denied`):
		return !apierrors.IsInternalError(err)
	case strings.HasPrefix(message, "admission webhook "), strings.Contains(message, "ValidatingAdmissionPolicy"):
		return false
	}
	return apierrors.IsInvalid(err) || apierrors.IsRequestEntityTooLargeError(err)
}
