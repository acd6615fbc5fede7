package clusters

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/credential"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// credentialState is that of the hub's credential for a worker.
type credentialState struct {
	// expires is zero if it never does.
	expires time.Time
	// problem says why it is overdue for renewal.
	problem string
}

// pluginDue tells whether to connect again, for a new credential from a ClusterProfile's plugin.
func (n *connector) pluginDue(now time.Time) bool {
	return n.connection.endpoint.Outdated(now) && !now.Before(n.nextToken)
}

// renewToken has the Secret's token replaced in time. The connection then follows the Secret as after any change.
func (n *connector) renewToken(ctx context.Context) {
	c, now := n.connection, n.fleet.clock.Now()
	if !c.endpoint.Token.Due(now) || c.endpoint.Outdated(now) || now.Before(n.nextToken) {
		return
	}
	n.nextToken = now.Add(credential.RenewalPause)
	n.async(func() func() {
		err := c.endpoint.Renew(ctx, n.fleet.mgr.GetClient())
		return func() {
			if err != nil && n.connection == c {
				n.fleet.update(n, func(m *Member) { m.credential.problem = err.Error() })
			}
		}
	})
}

// expiry returns when the first of the credentials between hub and worker expires, and any trouble with renewing either.
func (m *Member) expiry() (first time.Time, problem string) {
	if first = m.credential.expires; m.credential.problem != "" {
		problem = "the hub's credential for the worker: " + m.credential.problem
	}
	if m.Report == nil || !m.Object.Spec.Tunnel {
		return first, problem
	}
	theirs := m.Report.Tunnel
	if !theirs.CredentialExpiry.IsZero() && (first.IsZero() || theirs.CredentialExpiry.Time.Before(first)) {
		first = theirs.CredentialExpiry.Time
	}
	if problem == "" && theirs.RenewalProblem != "" {
		problem = "the worker's credential for the hub: " + theirs.RenewalProblem
	}
	return first, problem
}

// setExpiry keeps what an earlier leader wrote until this one has connected.
func setExpiry(object *yardv1.WorkerCluster, m *Member) {
	if m.Connection == nil {
		return
	}
	expires, problem := m.expiry()
	if object.Status.CredentialExpiry = nil; !expires.IsZero() {
		object.Status.CredentialExpiry = lifecycle.Stamp(expires)
	}
	if problem == "" {
		meta.RemoveStatusCondition(&object.Status.Conditions, api.ConditionCredentialExpiring)
	} else {
		setCondition(object, api.ConditionCredentialExpiring, metav1.ConditionTrue, Finding{api.ReasonNotRenewed, text.Line(problem, 700)})
	}
}
