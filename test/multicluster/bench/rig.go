package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/test/multicluster/bench/driver"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/meter"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/report"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

// warmUpJobs run before anything is measured, to fill the caches that every program builds lazily.
const warmUpJobs = 6

// ample is more of any resource than a benchmark asks for.
var ample = resource.MustParse("1M")

// rig is a fleet under measurement.
type rig struct {
	*driver.Driver
	fleet    *fleet.Fleet
	profiler meter.Profiler
}

// onRig starts a fleet that runs no pods, calls measure, and stops the fleet.
func (s *settings) onRig(ctx context.Context, name string, options fleet.Options, measure func(context.Context, *rig) error) (err error) {
	progress("%s: starting a hub and %d workers", name, len(options.Workers))
	options.Dir = filepath.Join(s.out, "fleets", name)
	options.Without = []fleet.Component{fleet.JobSet, fleet.Scheduler, fleet.KWOK}
	if options.NodeCapacity == nil {
		options.NodeCapacity = corev1.ResourceList{fleet.GPU: ample, corev1.ResourcePods: ample}
	}
	options.Clusters = map[string]fleet.ClusterOptions{fleet.HubName: options.Clusters[fleet.HubName]}
	for _, worker := range options.Workers {
		// The chart's default, which the fleet shortens for tests.
		options.Clusters[worker] = fleet.ClusterOptions{Values: []string{"heartbeatInterval=10s"}}
	}
	f, err := fleet.Up(ctx, options)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		stop(nil)
		if err = errors.Join(err, f.Crashes(), f.Down()); err != nil {
			err = fmt.Errorf("%s: %w (logs: %s)", name, err, filepath.Join(f.Dir(), "logs"))
		}
	}()
	r := &rig{fleet: f, profiler: meter.Profiler{Fleet: f, Dir: s.profile, Name: name}}
	if err := r.raiseQuotas(ctx); err != nil {
		return err
	}
	if r.Driver, err = driver.New(ctx, f, stop); err != nil {
		return err
	}
	return measure(ctx, r)
}

func workerNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("worker%d", i+1)
	}
	return names
}

func (r *rig) raiseQuotas(ctx context.Context) error {
	for _, cluster := range r.fleet.Clusters() {
		if cluster.Process(fleet.Kueue) == nil {
			continue
		}
		var queue kueue.ClusterQueue
		if err := cluster.Client.Get(ctx, client.ObjectKey{Name: fleet.QueueName}, &queue); err != nil {
			return err
		}
		before := client.MergeFrom(queue.DeepCopy())
		for i := range queue.Spec.ResourceGroups[0].Flavors[0].Resources {
			if quota := &queue.Spec.ResourceGroups[0].Flavors[0].Resources[i]; quota.Name == fleet.GPU {
				quota.NominalQuota = ample
			}
		}
		if err := cluster.Client.Patch(ctx, &queue, before); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) note(format string, args ...any) {
	progress("%s: %s", r.profiler.Name, fmt.Sprintf(format, args...))
}

func (r *rig) settle(ctx context.Context) (meter.Reading, error) { return meter.Settle(ctx, r.fleet) }

// warmUp takes a few jobs for each two workers through their whole lives.
func (r *rig) warmUp(ctx context.Context, job driver.Job) error {
	jobs, _, err := r.Dispatch(ctx, job, warmUpJobs*max(1, len(r.fleet.Workers())/2))
	if err != nil {
		return err
	}
	if _, err := r.Finish(ctx, jobs); err != nil {
		return err
	}
	_, err = r.settle(ctx)
	return err
}

// latency dispatches jobs one at a time, with a gap for each one's aftermath, and returns them.
func (r *rig) latency(ctx context.Context, job driver.Job, samples int, gap time.Duration) (report.Latency, []string, error) {
	var all []string
	var times []time.Duration
	for range samples {
		jobs, took, err := r.Dispatch(ctx, job, 1)
		if err == nil {
			err = steps.Pause(ctx, gap)
		}
		if err != nil {
			return report.Latency{}, nil, err
		}
		all, times = append(all, jobs...), append(times, took)
	}
	return report.LatencyOf(times), all, nil
}

// burst submits jobs all at once and then, when the fleet is quiet again, completes them all at once.
func (r *rig) burst(ctx context.Context, job driver.Job, count int) (burst report.Burst, err error) {
	before, err := r.settle(ctx)
	if err != nil {
		return burst, err
	}
	var jobs []string
	var dispatch, results time.Duration
	r.note("dispatching %d jobs", count)
	if err := r.profiler.During(ctx, "dispatch", func() (err error) {
		jobs, dispatch, err = r.Dispatch(ctx, job, count)
		return err
	}); err != nil {
		return burst, err
	}
	if _, err := r.settle(ctx); err != nil {
		return burst, err
	}
	r.note("dispatched in %.1f s; completing", dispatch.Seconds())
	if err := r.profiler.During(ctx, "results", func() (err error) {
		results, err = r.Finish(ctx, jobs)
		return err
	}); err != nil {
		return burst, err
	}
	r.note("results back in %.1f s", results.Seconds())
	after, err := r.settle(ctx)
	if err != nil {
		return burst, err
	}
	writes := after.Writes.Since(before.Writes).Without(meter.Leases)
	return report.Burst{
		Jobs: count, Workers: len(r.fleet.Workers()),
		DispatchSeconds: dispatch.Seconds(), ResultSeconds: results.Seconds(),
		Writes: writes.Total(), WritesByKind: writes.ByName(),
		CPUPerJob: after.CPU.PerJob(before.CPU, count), IdleMemory: before.Memory, PeakMemory: after.Peak,
	}, nil
}
