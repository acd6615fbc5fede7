package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	"sigs.k8s.io/yaml"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/driver"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/meter"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/report"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

// The scenarios of fleet.
const largeHub, cutWorker, largeWorker = "hub", "cut", "worker"

const (
	// arrivalGap is between two new jobs, and between the ends of two on the stand-ins.
	arrivalGap      = 200 * time.Millisecond
	waitingAtCut    = 1000
	nodes, podsEach = 5000, 10
)

func (s *settings) fleet(ctx context.Context, results *store) error {
	results.Fleet.Run = s.run
	for scenario, measure := range map[string]func(context.Context, *report.Fleet) error{largeHub: s.measureHub, cutWorker: s.measureCut, largeWorker: s.measureWorker} {
		if s.scenarios.has(scenario) {
			if err := errors.Join(measure(ctx, &results.Fleet), results.save()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *settings) measureHub(ctx context.Context, results *report.Fleet) error {
	options := fleet.Options{Workers: workerNames(realWorkers), DirectLinks: true, Clusters: map[string]fleet.ClusterOptions{
		// The chart's defaults, which the fleet changes or has no pod for.
		fleet.HubName: {Values: []string{"placement.reserveAfter=4h"}, Env: map[fleet.Component][]string{fleet.Controller: {"GOMEMLIMIT=" + memoryLimit}}},
	}}
	return s.onRig(ctx, "large-hub", options, func(ctx context.Context, r *rig) error {
		l, job := &largeFleet{rig: r}, driver.Job{Nodes: 2, ClusterSelector: "!" + standInLabel}
		measured := &report.LargeHub{Jobs: s.jobs, Clusters: s.workers, Real: realWorkers}
		if err := errors.Join(r.warmUp(ctx, job), l.join(ctx, s.workers-realWorkers)); err != nil {
			return err
		}
		r.note("storing %d jobs", s.jobs)
		if err := l.load(ctx, s.jobs); err != nil {
			return err
		}
		if err := l.startLeader(ctx, job, measured); err != nil {
			return err
		}
		if err := l.awaitIdle(ctx); err != nil {
			return err
		}
		before, err := r.settle(ctx)
		if err != nil {
			return err
		}
		r.note("idling for %s", s.idle)
		began := time.Now()
		if err := r.profiler.During(ctx, "idle", func() error { return steps.Pause(ctx, s.idle) }); err != nil {
			return err
		}
		after, err := r.settle(ctx)
		if err != nil {
			return err
		}
		measured.IdleCores = (after.CPU.Hub - before.CPU.Hub) / float64(time.Since(began).Milliseconds())
		r.note("timing %d jobs, five a second", s.samples)
		if err := r.profiler.During(ctx, "busy", func() (err error) {
			measured.Latency, err = l.arrivals(ctx, job, s.samples)
			return err
		}); err != nil {
			return err
		}
		after, err = r.settle(ctx)
		measured.PeakMiB, results.Hub = after.Peak.Hub, measured
		return err
	})
}

// memoryLimit is the charts'.
const memoryLimit = "1GiB"

// startLeader times a job that was submitted while the hub was down, from the hub's first reconcile.
func (l *largeFleet) startLeader(ctx context.Context, job driver.Job, measured *report.LargeHub) error {
	hub, first := l.fleet.Hub, kit.Job(metav1.NamespaceDefault, "first", kit.Nodes(1, 1), kit.Annotation(api.AnnotationClusterSelector, job.ClusterSelector))
	first.UID, first.CreationTimestamp, first.Generation = uidOf(4, 0), metav1.Now(), 1
	for _, worker := range l.standIns {
		worker.AddGPUs(0)
	}
	if err := hub.Store(ctx, fleet.JobsFolder, 1, func(int) client.Object { return first }); err != nil {
		return err
	}
	// The API server's own cache must have the jobs first, or the hub would be timed waiting for it.
	if err := poll.Until(ctx, "waiting for the API server", func(ctx context.Context) error {
		return hub.Client.Get(ctx, client.ObjectKeyFromObject(first), first.DeepCopy(), &client.GetOptions{Raw: &metav1.GetOptions{ResourceVersion: "0"}})
	}); err != nil {
		return err
	}
	l.note("starting the hub")
	began, full := time.Now(), time.Now()
	start := func(ctx context.Context) error { return hub.Controller().Start(ctx) }
	if err := steps.Together(ctx, start, func(ctx context.Context) error {
		return poll.Until(ctx, "waiting for the hub's caches", func(ctx context.Context) error {
			asked := time.Now()
			if reconciles, err := meter.Reconciles(ctx, hub); err == nil && reconciles > 0 {
				return nil
			}
			full = asked
			return errors.New("it has made no reconcile")
		})
	}); err != nil {
		return err
	}
	return l.profiler.During(ctx, "start", func() error {
		placed, err := l.Await(ctx, driver.Runnable, []string{first.Name})
		measured.CacheSeconds, measured.FirstPlacementSeconds = full.Sub(began).Seconds(), placed.Sub(full).Seconds()
		l.note("its caches took %.0f s, and the first job %.0f s more", measured.CacheSeconds, measured.FirstPlacementSeconds)
		return errors.Join(err, l.awaitReady(ctx))
	})
}

// awaitIdle waits until the hub has caught up with the finished jobs too. It reconciles an empty request for each probe.
func (l *largeFleet) awaitIdle(ctx context.Context) error {
	last := 0
	return steps.Poll{Every: 3 * time.Second, Limit: poll.Limit}.Until(ctx, "waiting for the hub to have seen every job", func(ctx context.Context) error {
		now, err := meter.Reconciles(ctx, l.fleet.Hub)
		if err == nil && now-last > 10 {
			last, err = now, errors.New("it is still at work")
		}
		return err
	})
}

// arrivals times jobs that come at a steady rate, while as many end on the stand-ins and waiting ones take their places.
func (l *largeFleet) arrivals(ctx context.Context, job driver.Job, count int) (report.Latency, error) {
	var all sync.WaitGroup
	took, errs, ticker := make([]time.Duration, count), make([]error, count), time.NewTicker(arrivalGap)
	defer ticker.Stop()
	for i := range count {
		<-ticker.C
		l.standIns[rand.IntN(len(l.standIns))].FinishOldest()
		all.Go(func() { _, took[i], errs[i] = l.Dispatch(ctx, job, 1) })
	}
	all.Wait()
	return report.LatencyOf(took), errors.Join(errs...)
}

func (s *settings) measureCut(ctx context.Context, results *report.Fleet) error {
	options := backlogOptions()
	options.DirectLinks = false
	return s.onRig(ctx, cutWorker, options, func(ctx context.Context, r *rig) error {
		hub, victim := r.fleet.Hub, options.Workers[0]
		if err := (&backlog{rig: r}).fill(ctx, waitingAtCut); err != nil {
			return err
		}
		before, err := r.settle(ctx)
		if err != nil {
			return err
		}
		hub.Link(victim).Cut()
		if err := poll.Until(ctx, "waiting for the hub to notice the cut", func(ctx context.Context) error {
			var cluster yardv1.WorkerCluster
			if err := hub.Client.Get(ctx, client.ObjectKey{Name: victim}, &cluster); err != nil || cluster.NotReady() == api.ReasonUnreachable {
				return err
			}
			return errors.New("it has not")
		}); err != nil {
			return err
		}
		_, err = r.settle(ctx)
		hub.Link(victim).Mend()
		if err := errors.Join(err, hub.AwaitReady(ctx, victim)); err != nil {
			return err
		}
		after, err := r.settle(ctx)
		results.Cut = &report.Cut{Waiting: waitingAtCut, Placed: gpusPerWorker}
		for write, count := range after.Writes.Since(before.Writes) {
			if write.Side == "hub" && strings.HasSuffix(write.Resource, "/status") {
				results.Cut.Writes += count
			}
		}
		return err
	})
}

// measureWorker starts a worker's controller on a cluster that is full of JobSets' pods, which it keeps the most of.
func (s *settings) measureWorker(ctx context.Context, results *report.Fleet) error {
	options := fleet.Options{Workers: workerNames(1), DirectLinks: true}
	return s.onRig(ctx, "large-worker", options, func(ctx context.Context, r *rig) error {
		worker := r.fleet.Workers()[0]
		worker.Controller().Stop()
		// It would take nodes without a kubelet for dead.
		worker.Process(fleet.ControllerManager).Stop()
		var pod corev1.Pod
		if err := yaml.UnmarshalStrict(runningPod, &pod); err != nil {
			return err
		}
		r.note("storing %d nodes and %d pods", nodes, nodes*podsEach)
		if err := errors.Join(
			worker.Store(ctx, "minions", nodes, func(i int) client.Object {
				node := worker.NewNode(fmt.Sprint("node-", i))
				node.UID, node.Status.Allocatable[fleet.GPU] = uidOf(1, i), resource.MustParse("16")
				node.Labels[corev1.LabelTopologyZone], node.Labels[corev1.LabelInstanceTypeStable] = fmt.Sprint("zone-", i%3), fmt.Sprint("type-", i%7)
				return node
			}),
			worker.Store(ctx, "pods", nodes*podsEach, func(i int) client.Object {
				pod.Name, pod.UID, pod.Spec.NodeName = fmt.Sprint("job-node-0-", i), uidOf(2, i), fmt.Sprint("node-", i%nodes)
				pod.Labels[jobset.JobSetUIDKey], pod.Labels[jobset.JobSetNameKey] = string(uidOf(3, i/podsEach)), fmt.Sprint("job-", i/podsEach)
				return &pod
			}),
			worker.Controller().Start(ctx),
		); err != nil {
			return err
		}
		if err := poll.Until(ctx, "waiting for a report that counts every pod", func(ctx context.Context) error {
			var cluster yardv1.WorkerCluster
			if err := r.fleet.Hub.Client.Get(ctx, client.ObjectKey{Name: worker.Name}, &cluster); err != nil || cluster.Status.GPUs-cluster.Status.FreeGPUs == nodes*podsEach {
				return err
			}
			return fmt.Errorf("it has %d of %d GPUs free", cluster.Status.FreeGPUs, cluster.Status.GPUs)
		}); err != nil {
			return err
		}
		err := r.profiler.During(ctx, "reports", func() error { return steps.Pause(ctx, s.idle) })
		reading, readErr := r.settle(ctx)
		results.Worker = &report.LargeWorker{Nodes: nodes, Pods: nodes * podsEach, PeakMiB: reading.Peak.Workers}
		return errors.Join(err, readErr)
	})
}

//go:embed pod.yaml
var runningPod []byte
