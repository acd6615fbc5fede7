package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/driver"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/report"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

// The scenarios of scale.
const (
	placement = "placement"
	blackHole = "blackhole"
	waiting   = "waiting"
	idle      = "idle"
	restart   = "restart"
	growth    = "growth"
)

// scenarios are in the order they run, the slowest last.
var scenarios = []string{placement, blackHole, waiting, idle, restart, growth}

const (
	// stuckJobs are sent to the black-holed worker: more than the hub will call it for at once.
	stuckJobs    = 50
	blackHoleGap = 50 * time.Millisecond
)

func (s *settings) scale(ctx context.Context, results *store) error {
	for _, part := range []struct {
		scenarios []string
		measure   func(context.Context, *store) error
	}{
		{[]string{placement}, s.measurePlacement},
		{[]string{blackHole}, s.measureBlackHole},
		{[]string{waiting, idle, restart}, s.measureBacklog},
		{[]string{growth}, s.measureGrowth},
	} {
		if !slices.ContainsFunc(part.scenarios, s.scenarios.has) {
			continue
		}
		if err := part.measure(ctx, results); err != nil {
			return err
		}
		if err := results.save(); err != nil {
			return err
		}
	}
	return nil
}

// measureGrowth runs a small and a large burst, each on a new fleet.
func (s *settings) measureGrowth(ctx context.Context, results *store) error {
	job := driver.Job{Nodes: 2}
	options := fleet.Options{Workers: workerNames(s.workers), DirectLinks: true}
	measure := func(jobs int, into *report.Burst) error {
		return s.onRig(ctx, fmt.Sprintf("%s-%d", growth, jobs), options, func(ctx context.Context, r *rig) (err error) {
			if err := r.warmUp(ctx, job); err != nil {
				return err
			}
			*into, err = r.burst(ctx, job, jobs)
			return err
		})
	}
	measured := &report.Growth{Run: s.run}
	if err := measure(s.jobs/growthFactor, &measured.Small); err != nil {
		return err
	}
	if err := measure(s.jobs, &measured.Large); err != nil {
		return err
	}
	results.Scale.Growth = measured
	return nil
}

// measureBlackHole times jobs to two workers, before and while the hub's calls to a third hang.
func (s *settings) measureBlackHole(ctx context.Context, results *store) error {
	workers := workerNames(3)
	victim := workers[0]
	healthy := driver.Job{Nodes: 2, ClusterSelector: api.LabelClusterName + "!=" + victim}
	doomed := driver.Job{Nodes: 2, ClusterSelector: api.LabelClusterName + "=" + victim}
	return s.onRig(ctx, blackHole, fleet.Options{Workers: workers}, func(ctx context.Context, r *rig) (err error) {
		for _, job := range []driver.Job{doomed, healthy, healthy} {
			if err := r.warmUp(ctx, job); err != nil {
				return err
			}
		}
		measured := &report.BlackHole{Run: s.run, StuckJobs: stuckJobs}
		r.note("timing %d jobs before the cut, and as many during it", s.samples)
		if measured.Before, _, err = r.latency(ctx, healthy, s.samples, blackHoleGap); err != nil {
			return err
		}
		r.fleet.Hub.Link(victim).Cut()
		// The hub still takes the worker for Ready, so these calls hang.
		if _, err := r.Submit(ctx, doomed, stuckJobs); err != nil {
			return err
		}
		// Submitting them is load of its own, which is not the black hole's doing.
		if err := steps.Pause(ctx, time.Second); err != nil {
			return err
		}
		if measured.During, _, err = r.latency(ctx, healthy, s.samples, blackHoleGap); err != nil {
			return err
		}
		results.Scale.BlackHole = measured
		return nil
	})
}
