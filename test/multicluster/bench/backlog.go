package main

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/driver"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/meter"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/report"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

const (
	// The backlog's fleet has two workers of one node each.
	gpusPerWorker = 20
	// trials is how often a GPU is freed in each of the two ways.
	trials = 3
)

var poll = steps.Poll{Every: 500 * time.Millisecond, Limit: 5 * time.Minute}

// backlog is a full fleet with many more jobs waiting. No pod exists, so it is the hub that counts
// each placed job against the capacity.
type backlog struct {
	*rig
	running           []string
	finished, waiting int
}

func backlogOptions() fleet.Options {
	return fleet.Options{
		Workers: workerNames(2), Nodes: 1, DirectLinks: true,
		NodeCapacity: corev1.ResourceList{fleet.GPU: *resource.NewQuantity(gpusPerWorker, resource.DecimalSI)},
	}
}

// measureBacklog runs the scenarios that share one long line of waiting jobs.
func (s *settings) measureBacklog(ctx context.Context, results *store) error {
	return s.onRig(ctx, "backlog", backlogOptions(), func(ctx context.Context, r *rig) (err error) {
		b := &backlog{rig: r}
		if err := b.fill(ctx, s.jobs); err != nil {
			return err
		}
		scale := results.Scale
		if s.scenarios.has(waiting) {
			if scale.Waiting, err = b.freeRoom(ctx, s.run); err != nil {
				return err
			}
		}
		if s.scenarios.has(idle) {
			if scale.Idle, err = b.idle(ctx, s.run, s.idle); err != nil {
				return err
			}
		}
		if s.scenarios.has(restart) {
			if scale.Restart, err = b.restartHub(ctx, s.run); err != nil {
				return err
			}
		}
		results.Scale = scale
		return nil
	})
}

// fill leaves finished, running and waiting jobs on the hub.
func (b *backlog) fill(ctx context.Context, count int) (err error) {
	job := driver.Job{Nodes: 1}
	if err := b.warmUp(ctx, job); err != nil {
		return err
	}
	if b.running, _, err = b.Dispatch(ctx, job, gpusPerWorker*len(b.fleet.Workers())); err != nil {
		return err
	}
	b.finished, b.waiting = warmUpJobs, count
	b.note("submitting %d jobs that must wait", count)
	return b.profiler.During(ctx, "submit", func() error {
		jobs, err := b.Submit(ctx, job, count)
		if err == nil {
			_, err = b.Await(ctx, driver.Waiting, jobs)
		}
		return err
	})
}

// freeRoom frees one GPU at a time, by finishing a job and by enlarging a node, and then changes a
// report in a way that frees none.
func (b *backlog) freeRoom(ctx context.Context, run report.Run) (*report.Waiting, error) {
	b.note("freeing GPUs")
	measured := &report.Waiting{Run: run, Jobs: b.waiting}
	if _, err := b.settle(ctx); err != nil {
		return nil, err
	}
	var afterFinish, afterResize []time.Duration
	for _, ending := range b.running[:trials] {
		if err := b.observe(ctx, measured, func() ([]string, error) {
			started, took, err := b.NextStart(ctx, func() error { return b.Complete(ctx, []string{ending}) })
			afterFinish = append(afterFinish, took)
			return []string{ending, started}, err
		}); err != nil {
			return nil, err
		}
		if err := b.observe(ctx, measured, func() ([]string, error) {
			started, took, err := b.NextStart(ctx, func() error { return b.enlargeNode(ctx, fleet.GPU) })
			afterResize = append(afterResize, took)
			return []string{started}, err
		}); err != nil {
			return nil, err
		}
	}
	measured.AfterFinish, measured.AfterResize = report.LatencyOf(afterFinish), report.LatencyOf(afterResize)
	if err := b.observe(ctx, measured, func() ([]string, error) { return nil, b.addUselessCPU(ctx) }); err != nil {
		return nil, err
	}
	reading, err := b.settle(ctx)
	measured.HubPeakMiB = reading.Peak.Hub
	return measured, err
}

// observe notes what a change cost the jobs other than those that it returns.
func (b *backlog) observe(ctx context.Context, measured *report.Waiting, change func() ([]string, error)) error {
	b.TakeEdits()
	before, err := meter.Reconciles(ctx, b.fleet.Hub)
	if err != nil {
		return err
	}
	concerned, err := change()
	if err != nil {
		return err
	}
	if _, err := b.settle(ctx); err != nil {
		return err
	}
	after, err := meter.Reconciles(ctx, b.fleet.Hub)
	edits := b.TakeEdits()
	for _, job := range concerned {
		delete(edits, job)
	}
	measured.OthersRewritten += len(edits)
	measured.MostReconciles = max(measured.MostReconciles, after-before)
	return err
}

// enlargeNode adds one of a resource to the first worker's node.
func (b *backlog) enlargeNode(ctx context.Context, name corev1.ResourceName) error {
	worker := b.fleet.Workers()[0]
	var nodes corev1.NodeList
	if err := worker.Client.List(ctx, &nodes); err != nil {
		return err
	}
	node := &nodes.Items[0]
	amount := node.Status.Capacity[name]
	amount.Add(resource.MustParse("1"))
	node.Status.Capacity[name], node.Status.Allocatable[name] = amount, amount
	return worker.Client.Status().Update(ctx, node)
}

// addUselessCPU returns once the hub shows that it has read the changed report.
func (b *backlog) addUselessCPU(ctx context.Context) error {
	cpus := func(ctx context.Context) (int64, error) {
		var cluster yardv1.WorkerCluster
		err := b.fleet.Hub.Client.Get(ctx, client.ObjectKey{Name: b.fleet.Workers()[0].Name}, &cluster)
		return cluster.Status.Capacity.Cpu().Value(), err
	}
	before, err := cpus(ctx)
	if err != nil {
		return err
	}
	if err := b.enlargeNode(ctx, corev1.ResourceCPU); err != nil {
		return err
	}
	return poll.Until(ctx, "waiting for the hub to show a worker's new CPU", func(ctx context.Context) error {
		if now, err := cpus(ctx); err != nil || now > before {
			return err
		}
		return errors.New("it shows the old figure")
	})
}

func (b *backlog) idle(ctx context.Context, run report.Run, duration time.Duration) (*report.Stillness, error) {
	b.note("idling for %s", duration)
	return b.stillness(ctx, run, func() error { return steps.Pause(ctx, duration) }, func(meter.Writes) {})
}

// restartHub kills the hub's controller, and waits for the new one to have looked at every job.
func (b *backlog) restartHub(ctx context.Context, run report.Run) (*report.Stillness, error) {
	b.note("restarting the hub")
	hub := b.fleet.Hub
	return b.stillness(ctx, run, func() error {
		if err := hub.Controller().Restart(ctx); err != nil {
			return err
		}
		return poll.Until(ctx, "waiting for the new hub to reconcile every job", func(ctx context.Context) error {
			if err := b.fleet.Crashes(); err != nil {
				return steps.Final(err)
			}
			if reconciles, err := meter.Reconciles(ctx, hub); err != nil || reconciles >= b.jobs() {
				return err
			}
			return errors.New("it has made too few reconciles")
		})
	}, func(writes meter.Writes) {
		// The fleet and the API server mark the logs API as available, and the new leader announces itself.
		for write := range writes {
			if write.Resource == "apiservices" || write.Resource == "apiservices/status" ||
				write == (meter.Write{Side: "hub", Resource: "events", Verb: "POST"}) && writes[write] == 1 {
				delete(writes, write)
			}
		}
	})
}

// stillness counts the writes during and after something that should cause none, but for those
// that excuse removes.
func (b *backlog) stillness(ctx context.Context, run report.Run, during func() error, excuse func(meter.Writes)) (*report.Stillness, error) {
	before, err := b.settle(ctx)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	if err := during(); err != nil {
		return nil, err
	}
	took := time.Since(began)
	after, err := b.settle(ctx)
	if err != nil {
		return nil, err
	}
	writes := after.Writes.Since(before.Writes).Without(meter.Leases, meter.Reports)
	excuse(writes)
	return &report.Stillness{Run: run, Jobs: b.jobs(), Seconds: took.Seconds(), Writes: writes.Total(), WritesByKind: writes.ByName()}, nil
}

func (b *backlog) jobs() int { return b.finished + len(b.running) + b.waiting }
