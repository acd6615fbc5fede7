package clusters

import (
	"context"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/dial"
	"github.com/trainyard-dev/trainyard/hub/internal/reports"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/version"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// connect returns a connection whose worker is the right one and whose caches are full. Whatever
// it opens, even with an error, ends with the context.
func (n *connector) connect(ctx context.Context, from dial.Source) (c *Connection, err error) {
	c = &Connection{ctx: ctx, session: string(uuid.NewUUID()), reported: requeue.NewSignal(), watches: watch.NewHealth(n.fleet.clock)}
	m := n.fleet.Member(n.name)
	if m == nil {
		return c, context.Canceled
	}
	c.endpoint, err = n.fleet.Dialer.Open(ctx, from, m.Identity, func(next http.RoundTripper) http.RoundTripper { return countingTransport{n.name, next} })
	if c.Client = c.endpoint.Client; err == nil {
		err = n.handshake(ctx, c)
	}
	if err == nil {
		err = c.watchWorker(&n.fleet.indexes)
	}
	return c, err
}

func (n *connector) handshake(ctx context.Context, c *Connection) (err error) {
	c.firstReport, err = c.liveReport(ctx)
	switch own, beside := c.endpoint.Identity == n.fleet.Hub, err == nil && c.firstReport.BesideHub; {
	case own && !beside && (err == nil || apierrors.IsNotFound(err)):
		return &dial.Error{Reason: api.ReasonWorkerNotInstalled, Message: "the kubeconfig leads to the hub itself; to run jobs there, install the worker chart with besideHub=true"}
	case err != nil:
		return err
	case beside && !own:
		return &dial.Error{Reason: api.ReasonWorkerNotInstalled, Message: "the worker has besideHub=true, and so serves only the hub in its own cluster"}
	}
	if err := checkProtocol(c.firstReport); err != nil {
		return err
	}
	// Before the Lease is renewed: a hub that cannot see its copies must let them be fenced.
	if err := c.Client.List(ctx, &trainerv1.TrainJobList{}, client.Limit(1)); err != nil {
		return err
	}
	if err := n.fleet.claim(n, c.endpoint.Identity); err != nil {
		return err
	}
	return n.renew(ctx, c, c.firstReport)
}

func (c *Connection) liveReport(ctx context.Context) (*yardv1.WorkerReportStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, dial.ProbeTimeout)
	defer cancel()
	var report yardv1.WorkerReport
	if err := c.Client.Get(ctx, client.ObjectKey{Name: yardv1.WorkerReportName}, &report); err != nil {
		return nil, err
	}
	reports.Clamp(&report)
	return &report.Status, nil
}

func checkProtocol(report *yardv1.WorkerReportStatus) error {
	if report.Protocol == yardv1.Protocol {
		return nil
	}
	older := "worker"
	if report.Protocol > yardv1.Protocol {
		older = "hub"
	}
	return &dial.Error{Reason: api.ReasonVersionSkew, Message: fmt.Sprintf("the worker (%s) speaks protocol %d and the hub (%s) protocol %d; upgrade the %s",
		report.Version, report.Protocol, version.Version, yardv1.Protocol, older)}
}
