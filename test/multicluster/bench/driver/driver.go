// Package driver puts a load on a fleet through the Kubernetes API, in the same way whatever
// serves the TrainJobs. It submits jobs, and stands in for the JobSet controller to complete them.
package driver

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

const (
	trainJobs = "/apis/trainer.kubeflow.org/v1alpha1/namespaces/default/trainjobs"
	jobSets   = "/apis/jobset.x-k8s.io/v1alpha2/namespaces/default/jobsets"

	// inFlight is how many requests the driver makes at once.
	inFlight = 16
)

// Driver loads one fleet.
type Driver struct {
	*board
	fleet   *fleet.Fleet
	clients map[string]rest.Interface
	named   atomic.Int32
	// floor is what a direct driver writes in place of a TrainJob.
	floor *jobset.JobSet
}

// New starts to watch a fleet, until the context ends. It calls fail if a watch breaks, a job
// fails or a job starts twice. If the hub has no controller, the driver writes the JobSets of
// two-node jobs straight to the workers.
func New(ctx context.Context, f *fleet.Fleet, fail func(error)) (_ *Driver, err error) {
	d := &Driver{board: newBoard(f.Hub.Controller() == nil, fail), fleet: f, clients: map[string]rest.Interface{}}
	for _, cluster := range f.Clusters() {
		config := rest.CopyConfig(cluster.Config)
		config.DisableCompression = true
		config.Timeout = 24 * time.Hour // The discovery client's default would end the watches.
		client, err := discovery.NewDiscoveryClientForConfig(config)
		if err != nil {
			return nil, err
		}
		d.clients[cluster.Name] = client.RESTClient()
	}
	for _, worker := range f.Workers() {
		if err := d.follow(ctx, d.clients[worker.Name], jobSets, func(set *sighting, now time.Time) {
			d.sawJobSet(worker.Name, set, now)
		}); err != nil {
			return nil, err
		}
	}
	if d.direct {
		d.floor, err = Job{Nodes: 2}.jobSet(ctx)
		return d, err
	}
	return d, d.follow(ctx, d.clients[f.Hub.Name], trainJobs, d.sawJob)
}

// Submit creates jobs as fast as the API server takes them, and returns their names.
func (d *Driver) Submit(ctx context.Context, job Job, count int) ([]string, error) {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("job-%06d", d.named.Add(1))
	}
	workers := d.fleet.Workers()
	return names, forEach(ctx, names, func(ctx context.Context, i int) error {
		if d.direct {
			set := *d.floor
			set.Name = names[i]
			return create(ctx, d.clients[workers[i%len(workers)].Name], jobSets, &set)
		}
		return create(ctx, d.clients[d.fleet.Hub.Name], trainJobs, job.trainJob(names[i]))
	})
}

// Complete marks the JobSets of runnable jobs as completed.
func (d *Driver) Complete(ctx context.Context, jobs []string) error {
	patch, err := completion()
	if err != nil {
		return err
	}
	return forEach(ctx, jobs, func(ctx context.Context, i int) error {
		return d.clients[d.worker(jobs[i])].Patch(types.MergePatchType).AbsPath(jobSets, jobs[i], "status").Body(patch).Do(ctx).Error()
	})
}

// Dispatch submits jobs, and returns them with the time until the last was runnable.
func (d *Driver) Dispatch(ctx context.Context, job Job, count int) ([]string, time.Duration, error) {
	began := time.Now()
	jobs, err := d.Submit(ctx, job, count)
	if err != nil {
		return nil, 0, err
	}
	last, err := d.Await(ctx, Runnable, jobs)
	return jobs, last.Sub(began), err
}

// Finish completes jobs, and returns the time until the last result was on the hub.
func (d *Driver) Finish(ctx context.Context, jobs []string) (time.Duration, error) {
	began := time.Now()
	if err := d.Complete(ctx, jobs); err != nil {
		return 0, err
	}
	last, err := d.Await(ctx, Finished, jobs)
	return last.Sub(began), err
}

func create[T any](ctx context.Context, client rest.Interface, collection string, object *T) error {
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return client.Post().AbsPath(collection).SetHeader("Content-Type", "application/json").Body(body).Do(ctx).Error()
}

func forEach(ctx context.Context, jobs []string, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	for i, job := range jobs {
		group.Go(func() error {
			if err := do(ctx, i); err != nil {
				return fmt.Errorf("writing %s: %w", job, err)
			}
			return nil
		})
	}
	return group.Wait()
}
