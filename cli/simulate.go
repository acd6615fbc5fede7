package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/simulate"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/settings"
	"github.com/trainyard-dev/trainyard/internal/text"
)

func newSimulate(s *session) *cobra.Command {
	command := &cobra.Command{
		Use:   "simulate TRACE...",
		Short: "Replay a trace of jobs against a fleet, with the hub's own decisions",
		Long: `Replay CSV files, or directories of them, and show the waits and the GPU time that is stranded.

A file has the columns submission_time and duration, in seconds, and num_gpu. It may have namespace and priority.
A fleet has commas between its clusters, each of NODESxGPUS or a sum such as 4x8+16x4.`,
		Example: `  kubectl trainyard simulate jobs.csv --fleet 16x8,8x8 --svg waits.svg
  kubectl trainyard simulate jobs.csv --add 4x8 --reserve-after 1h`,
		Args: func(command *cobra.Command, args []string) error {
			return arguments("TRACE")(command, args[:min(len(args), 1)])
		},
	}
	format, flags := addOutput(command), command.Flags()
	described := flags.String("fleet", "", "The clusters to simulate, in place of the hub's open ones")
	added := flags.String("add", "", "More clusters, beside those")
	strategy := flags.String("strategy", placement.DefaultStrategy, "As the hub's placement.strategy: pack or spread")
	reserveAfter := flags.String("reserve-after", placement.DefaultReserveAfter, "As the hub's placement.reserveAfter: a duration, or never")
	packPods := flags.Bool("pack-pods", true, "As each worker's packPods. By default a live cluster's own, and otherwise off only with spread")
	perPod := flags.Uint16("gpus-per-pod", 0, "The most GPUs in one pod; by default those of the largest node")
	from := flags.String("from", "0", "Measure from this time in the trace, such as 21d")
	to := flags.String("to", "0", "Measure up to this time in the trace; 0 is its end")
	svg := flags.String("svg", "", "Also draw the result into this file")

	command.RunE = func(command *cobra.Command, args []string) error {
		policy, policyErr := placement.ParsePolicy(*strategy, *reserveAfter)
		fleet, fleetErr := simulate.ParseFleet(*described + "," + *added)
		if err := cmp.Or(policyErr, fleetErr); err != nil {
			return usagef("%v", err)
		}
		start, startKnown := settings.Duration(*from)
		end, endKnown := settings.Duration(*to)
		if !startKnown || !endKnown || end != 0 && end <= start {
			return usagef("--from and --to must be times such as 3600, 12h or 21d, in that order")
		}
		jobs, err := simulate.ReadTrace(args...)
		if err != nil {
			return err
		}
		for i := range fleet {
			fleet[i].PacksPods = policy.Pack
		}
		if *described == "" {
			live, err := s.liveFleet(command.Context())
			if err != nil {
				return fmt.Errorf("reading the fleet, which --fleet can describe instead: %w", err)
			}
			fleet = append(live, fleet...)
		}
		for i := range fleet {
			if flags.Changed("pack-pods") {
				fleet[i].PacksPods = *packPods
			}
		}
		result, err := simulate.Replay(command.Context(), jobs, fleet, simulate.Options{Policy: policy, GPUsPerPod: int64(*perPod), From: start.Seconds(), To: end.Seconds()})
		if err != nil {
			return err
		}
		tried := term.Clean(fmt.Sprintf("%s, strategy %s, reserveAfter %s", text.Count(len(fleet), "cluster"), *strategy, *reserveAfter))
		if format.structured() {
			err = printValue(s.Out, format, result)
		} else {
			_, err = fmt.Fprintf(s.Out, "%s.\n%s", tried, result)
		}
		if err != nil || *svg == "" {
			return err
		}
		var drawing bytes.Buffer
		if err := result.Draw(&drawing, tried); err != nil {
			return err
		}
		return os.WriteFile(*svg, drawing.Bytes(), 0o666)
	}
	return command
}

func (s *session) liveFleet(ctx context.Context) (fleet []simulate.Cluster, _ error) {
	hub, err := s.hub()
	if err != nil {
		return nil, err
	}
	workers, err := hub.Workers(ctx)
	for _, w := range workers {
		if w.NotReady != "" || w.Object.Scheduling() != yardv1.SchedulingOpen {
			term.Say(s.ErrOut, "Left out %s, which takes no jobs now (%s).", w.Object.Name, cmp.Or(w.NotReady, string(w.Object.Scheduling())))
		} else {
			fleet = append(fleet, simulate.ClusterOf(w.Object, &w.Room))
		}
	}
	return fleet, err
}
