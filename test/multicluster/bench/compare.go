package main

import (
	"context"
	"time"

	"github.com/trainyard-dev/trainyard/test/multicluster/bench/driver"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/report"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

// latencyGap lets the peer finish with one job, and regain its request budget, before the next.
const latencyGap = 400 * time.Millisecond

// shippedLimit is in the configurations that Trainer and Kueue ship.
var shippedLimit = fleet.RequestLimit{QPS: 50, Burst: 100}

var rowOptions = map[string]fleet.Options{
	report.Trainyard:      {},
	report.TrainyardKueue: {Kueue: fleet.KueueWorkers},
	report.PeerLifted:     {Operator: fleet.UpstreamTrainer, Kueue: fleet.MultiKueue},
	report.PeerStock:      {Operator: fleet.UpstreamTrainer, Kueue: fleet.MultiKueue, PeerLimit: shippedLimit},
	report.Floor:          {Operator: fleet.NoOperator},
}

// compare measures each chosen row on a fleet of its own.
func (s *settings) compare(ctx context.Context, results *store) error {
	for _, name := range s.rows.chosen {
		options := rowOptions[name]
		options.Workers, options.DirectLinks = workerNames(2), true
		if name == report.PeerLifted {
			program, err := liftedKueue(ctx)
			if err != nil {
				return err
			}
			options.Programs = map[string]string{string(tools.Kueue): program}
		}
		if err := s.onRig(ctx, name, options, func(ctx context.Context, r *rig) error {
			row, err := s.measureRow(ctx, r, driver.Job{Nodes: 2, Queued: options.Kueue != fleet.KueueOff})
			if err != nil {
				return err
			}
			results.Rows[name] = row
			return results.save()
		}); err != nil {
			return err
		}
	}
	return nil
}

func (s *settings) measureRow(ctx context.Context, r *rig, job driver.Job) (report.Row, error) {
	row := report.Row{Run: s.run}
	if err := r.warmUp(ctx, job); err != nil {
		return row, err
	}
	r.note("timing %d single jobs", s.samples)
	latency, singles, err := r.latency(ctx, job, s.samples, latencyGap)
	if err != nil {
		return row, err
	}
	if _, err := r.Finish(ctx, singles); err != nil {
		return row, err
	}
	row.Latency = latency
	row.Burst, err = r.burst(ctx, job, s.jobs)
	return row, err
}
