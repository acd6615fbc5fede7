package clusters

import (
	"context"
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/dial"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// renew echoes a heartbeat in this hub's Lease on the worker, which fences jobs by its age.
func (n *connector) renew(ctx context.Context, c *Connection, report *yardv1.WorkerReportStatus) error {
	lease := leaseOf(n.fleet.Hub, report)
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
	if successor := lease.Annotations[api.AnnotationSupersededBy]; successor != "" {
		return &dial.Error{Reason: api.ReasonSuperseded, Message: fmt.Sprintf(
			"hub %s has taken over this hub's runs there; shut this hub down, or see docs/recovery.md to go back", text.Line(successor, 64))}
	}
	return nil
}

func leaseOf(hub types.UID, report *yardv1.WorkerReportStatus) *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: report.LeaseNamespace, Name: api.HubLeaseName(string(hub))}}
}

// LeaseOf returns another hub's Lease on the worker, which is empty if it has none.
func (c *Connection) LeaseOf(ctx context.Context, hub types.UID) (*coordinationv1.Lease, error) {
	lease := leaseOf(hub, c.firstReport)
	// The hub may patch a Lease, but not get one.
	return lease, client.IgnoreNotFound(c.Client.Patch(ctx, lease, client.RawPatch(types.MergePatchType, []byte("{}"))))
}

// Supersede marks a Lease that LeaseOf returned, so that its hub stops using the worker. Unless
// forced, it fails if that hub has renewed it since.
func (c *Connection) Supersede(ctx context.Context, lease *coordinationv1.Lease, by types.UID, force bool) error {
	marked := lease.DeepCopy()
	metav1.SetMetaDataAnnotation(&marked.ObjectMeta, api.AnnotationSupersededBy, string(by))
	switch {
	case lease.UID == "":
		return c.Client.Create(ctx, marked)
	case force:
		return c.Client.Patch(ctx, marked, client.MergeFrom(lease))
	}
	return c.Client.Patch(ctx, marked, client.MergeFromWithOptions(lease, client.MergeFromWithOptimisticLock{}))
}
