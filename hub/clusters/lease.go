package clusters

import (
	"context"
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

// renew echoes a heartbeat in this hub's Lease on the worker, which fences jobs by its age.
func (n *connector) renew(ctx context.Context, c *Connection, report *yardv1.WorkerReportStatus) error {
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: report.LeaseNamespace, Name: api.HubLeaseName(string(n.fleet.Hub))}}
	patch := client.MergeFrom(lease.DeepCopy())
	lease.Spec = coordinationv1.LeaseSpec{HolderIdentity: &c.session, RenewTime: report.HeartbeatTime.DeepCopy()}

	// Noted before it is sent: a call that seems to fail may still have landed.
	n.fleet.noteRenewal(c.endpoint.Identity)
	err := c.Client.Patch(ctx, lease, patch)
	if apierrors.IsNotFound(err) {
		err = client.IgnoreAlreadyExists(c.Client.Create(ctx, lease))
	}
	if err != nil {
		return fmt.Errorf("renewing the hub's Lease: %w", err)
	}
	return nil
}
