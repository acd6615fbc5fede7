package main

import (
	"context"
	"errors"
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
	report.Release:        {},
	report.Tunnel:         {Tunnel: workerNames(2)},
	report.TrainyardKueue: {Kueue: fleet.KueueWorkers},
	report.ReleaseKueue:   {Kueue: fleet.KueueWorkers},
	report.PeerLifted:     {Operator: fleet.UpstreamTrainer, Kueue: fleet.MultiKueue},
	report.PeerStock:      {Operator: fleet.UpstreamTrainer, Kueue: fleet.MultiKueue, PeerLimit: shippedLimit},
	report.Floor:          {Operator: fleet.NoOperator},
}

// compare measures each chosen row on a fleet of its own. The rows of Trainyard and its last release take
// turns for more rounds, as they are too close to tell apart by one burst each.
func (s *settings) compare(ctx context.Context, results *store) error {
	rounds := map[string][]report.Row{}
	for round := range s.rounds {
		for _, name := range s.rows.chosen {
			if round > 0 && rowOptions[name].Operator != fleet.Trainyard {
				continue
			}
			options, err := s.optionsOf(ctx, name)
			if err != nil {
				return err
			}
			if err := s.onRig(ctx, name, options, func(ctx context.Context, r *rig) error {
				row, err := s.measureRow(ctx, r, driver.Job{Nodes: 2, Queued: options.Kueue != fleet.KueueOff})
				if err != nil {
					return err
				}
				rounds[name] = append(rounds[name], row)
				results.Rows[name] = report.MedianOf(rounds[name])
				return results.save()
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *settings) optionsOf(ctx context.Context, row string) (fleet.Options, error) {
	options := rowOptions[row]
	options.Workers, options.DirectLinks = workerNames(2), true
	switch row {
	case report.PeerLifted:
		program, err := liftedKueue(ctx)
		options.Programs = map[string]string{string(tools.Kueue): program}
		return options, err
	case report.Release, report.ReleaseKueue:
		if s.release == "" {
			return options, errors.New("the rows of the release need -release, which `make bench` gives")
		}
		options.Release = s.release
	}
	return options, nil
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
