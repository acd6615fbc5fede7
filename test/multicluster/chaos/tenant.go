package chaos

import (
	"context"
	"errors"
	"fmt"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

// badAmounts each stop a controller that decodes or compares them without care.
var badAmounts = []string{"1e1.5", "1e999999999", "1e-999999999"}

// hostileObjects is what attack stores: three Leases in each of three clusters, and a job for each bad amount in at least two.
const hostileObjects = 15

func (t *trial) tenant() string { return "tenant-" + t.namespace }

// attack stores a hostile tenant's objects in every cluster, where they stay through all the faults,
// so that each restarted controller meets them. They go in past admission, which would refuse them.
func (t *trial) attack(ctx context.Context) error {
	return steps.Each(ctx, apart(t.Clusters()), func(cluster *fleet.Cluster, ctx context.Context) error {
		errs := cluster.CreateNamespace(ctx, t.tenant())
		for _, name := range []string{"trainer.kubeflow.org", api.HubName, api.WorkerName} {
			errs = errors.Join(errs, cluster.Client.Create(ctx, &coordinationv1.Lease{
				ObjectMeta: metav1.ObjectMeta{Namespace: t.tenant(), Name: name},
				Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("tenant"), LeaseDurationSeconds: new(int32(3600)), RenewTime: new(metav1.NowMicro())},
			}))
			t.count(HostileWrites)
		}
		// Kueue's own cache fails on these.
		if cluster.Process(fleet.Kueue) != nil {
			return errs
		}
		for i, amount := range badAmounts {
			job := kit.Job(t.tenant(), jobName(i), kit.CPUs("7531m"), kit.Suspend(true))
			errs = errors.Join(errs, cluster.Client.Create(ctx, job), cluster.Corrupt(ctx, "trainjobs", job, "7531m", amount))
			t.count(HostileWrites)
		}
		return errs
	})
}

// witness runs a job on each worker. By now every controller has restarted beside the tenant's objects.
func (t *trial) witness(ctx context.Context) error {
	for _, worker := range t.Workers() {
		job := t.newProbe(kit.On(worker.Name), kit.RunFor(0.1))
		if err := t.submit(ctx, job, 1); err != nil {
			return err
		}
		t.remember(job.UID, t.script.Witnesses)
		if err := insist(ctx, "waiting for "+job.Name+" to end", func(ctx context.Context) error {
			if err := t.Hub.Client.Get(ctx, client.ObjectKeyFromObject(job), job); err != nil || finished(job) {
				return err
			}
			return fmt.Errorf("it has conditions %+v", job.Status.Conditions)
		}); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) evictTenant(ctx context.Context) error {
	return steps.Each(ctx, apart(t.Clusters()), func(cluster *fleet.Cluster, ctx context.Context) error {
		return cluster.Client.DeleteAllOf(ctx, &trainerv1.TrainJob{}, client.InNamespace(t.tenant()))
	})
}
