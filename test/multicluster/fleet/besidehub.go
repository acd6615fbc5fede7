package fleet

import (
	"context"
	"errors"
	"os"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

// addBesideHub makes the first hub's cluster a worker too.
func (f *Fleet) addBesideHub(ctx context.Context) error {
	c, err := f.Hub.newGuest(LocalName, workerRole)
	if err != nil {
		return err
	}
	f.report("%s: installing beside the hub", c.Name)
	install := func(ctx context.Context) error { return c.installChart(ctx, nil) }
	return steps.InOrder(ctx, install, c.installWorkerParts, c.startProcesses, func(ctx context.Context) error { return c.startAddition(ctx, Controller) })
}

// AddHubBeside upgrades a standalone worker with besideHub, and starts a hub in its cluster, which does not know it yet.
func (c *Cluster) AddHubBeside(ctx context.Context, name string) (*Cluster, error) {
	hub, err := c.newGuest(name, hubRole)
	if err != nil {
		return nil, err
	}
	c.besideHub = true
	own := metav1.ObjectMeta{Name: api.WorkerName}
	if err := errors.Join(
		c.Client.Delete(ctx, &admissionv1.MutatingWebhookConfiguration{ObjectMeta: own}), c.Client.Delete(ctx, &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: own}),
		c.connect(), c.InstallTrainyard(ctx),
		// A controller that is not killed gives its Lease back.
		c.Client.Delete(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: SystemNamespace, Name: api.WorkerName}}),
	); err != nil {
		return nil, err
	}
	return hub, hub.InstallTrainyard(ctx)
}

// newGuest returns a hub or a worker that shares this cluster's control plane.
func (c *Cluster) newGuest(name string, role role) (*Cluster, error) {
	guest, err := c.fleet.newCluster(name, role)
	if err != nil {
		return nil, err
	}
	guest.host, guest.besideHub, guest.apiPort, guest.etcdPort, guest.Kubeconfig = c, role == workerRole, c.apiPort, c.etcdPort, c.Kubeconfig
	for _, component := range []Component{Scheduler, KWOK, JobSet} {
		err = errors.Join(err, os.Link(c.componentKubeconfig(component), guest.componentKubeconfig(component)))
	}
	return guest, errors.Join(err, guest.connect())
}

// BesideHub tells whether this worker is in its hub's cluster. Its Client then reads the copies there as TrainJobs.
func (c *Cluster) BesideHub() bool { return c.besideHub }
