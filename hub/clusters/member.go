package clusters

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

// leastHeartbeatsLost keeps a short lostAfter from fencing jobs between two healthy heartbeats.
const leastHeartbeatsLost = 4

// Member is what the hub knew of one worker at one moment. It never changes.
type Member struct {
	Object *yardv1.WorkerCluster
	// Identity is empty until the hub has reached the cluster once.
	Identity types.UID
	// Connection is nil while the worker's API does not answer.
	Connection *Connection
	// Report is the last one seen, or nil.
	Report *yardv1.WorkerReportStatus
	// LastHeard is when the last heartbeat came, or else when this hub began to listen.
	LastHeard time.Time

	Health     Finding
	Kubeconfig Finding
	// kubeconfigVersion is that of the Secret last accepted, or empty.
	kubeconfigVersion string
	credential        credentialState
}

// Finding is the reason and message of a condition, which is true if the reason is Connected.
type Finding struct {
	Reason  string
	Message string
}

func (f *Finding) Error() string { return f.Message }

func (f Finding) status() metav1.ConditionStatus {
	switch f.Reason {
	case api.ReasonConnected:
		return metav1.ConditionTrue
	case api.ReasonConnecting:
		return metav1.ConditionUnknown
	}
	return metav1.ConditionFalse
}

// Name returns the WorkerCluster's name.
func (m *Member) Name() string { return m.Object.Name }

// NotReady returns why the cluster cannot take jobs, or "" if it can. A cluster gets none before
// its identity and finalizer are stored, since its removal relies on both.
func (m *Member) NotReady() string {
	switch {
	case m.Health.Reason != api.ReasonConnected:
		return m.Health.Reason
	case m.Object.Status.Identity != m.Identity || !controllerutil.ContainsFinalizer(m.Object, api.FinalizerCopies):
		return api.ReasonConnecting
	}
	return ""
}

// Forced tells whether the cluster is being deleted without waiting for its jobs.
func (m *Member) Forced() bool {
	forced, _ := settings.Bool(m.Object.Annotations[api.AnnotationForceDelete])
	return forced && m.Object.DeletionTimestamp != nil
}

// LostAfter returns how long the worker may be silent before it counts as lost.
func (m *Member) LostAfter() time.Duration {
	lostAfter := ptr.Deref(m.Object.Spec.LostAfter, metav1.Duration{Duration: yardv1.DefaultLostAfter}).Duration
	if m.Report != nil {
		return max(lostAfter, leastHeartbeatsLost*m.Report.HeartbeatInterval.Duration)
	}
	return lostAfter
}

// StartTimeout returns how long a job may wait on the worker before it may move.
func (m *Member) StartTimeout() time.Duration {
	return ptr.Deref(m.Object.Spec.StartTimeout, metav1.Duration{Duration: yardv1.DefaultStartTimeout}).Duration
}
