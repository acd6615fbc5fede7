package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/trainyard-dev/trainyard/test/multicluster/bench/meter"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/report"
)

const (
	// growthFactor is how many times larger the second burst of growth is than the first.
	growthFactor = 10
	// Beyond these, idle API servers crowd out the load, or memory runs short.
	workersPerCore = 4
	gibPerWorker   = 2
)

var errUsage = errors.New("give one of the commands compare, scale, fleet, replay, archive, gateway, ui and report; add -h for its flags")

// settings are a command and its flags.
type settings struct {
	command         string
	root            string
	out, profile    string
	release         string
	publish         bool
	jobs, samples   int
	workers, rounds int
	idle            time.Duration
	rows, scenarios choice
	run             report.Run
}

func parseSettings(args []string, root string, machine meter.Machine, help io.Writer) (*settings, error) {
	if len(args) == 0 {
		return nil, errUsage
	}
	s := &settings{command: args[0], root: root, rows: allOf(report.RowNames), scenarios: allOf(scenarios)}
	flags := flag.NewFlagSet("bench "+s.command, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&s.out, "out", filepath.Join(root, "bin", "bench-results"), "`directory` of results.json and the fleets' logs")
	flags.BoolVar(&s.publish, "publish", false, "write the results into docs/performance.md and draw its chart")
	least := map[string]int{}
	count := func(value *int, name string, usual, minimum int, usage string) {
		flags.IntVar(value, name, usual, usage)
		least[name] = minimum
	}
	switch s.command {
	case "compare":
		flags.Var(&s.rows, "rows", "`list` of the rows to measure")
		count(&s.jobs, "jobs", 200, 1, "jobs in each burst")
		count(&s.samples, "samples", 15, 1, "single jobs to time")
		count(&s.rounds, "rounds", 5, 1, "fleets on which to measure each row of Trainyard or its last release")
		flags.StringVar(&s.release, "release", "", "`directory` of a built checkout of the last release")
	case "scale":
		flags.Var(&s.scenarios, "scenarios", "`list` of the scenarios to run")
		count(&s.jobs, "jobs", 10000, growthFactor, "jobs that wait, and jobs in the larger burst of growth; the smaller has a tenth")
		count(&s.samples, "samples", 100, 1, "single jobs to time before, and again during, the black hole")
		count(&s.workers, "workers", max(2, min(machine.Cores*workersPerCore, int(machine.MemoryGiB/gibPerWorker))), 1, "workers in growth")
		flags.DurationVar(&s.idle, "idle", 25*time.Second, "how long the idle fleet is watched")
	case "fleet":
		s.scenarios = allOf([]string{largeHub, cutWorker, largeWorker})
		flags.Var(&s.scenarios, "scenarios", "`list` of the scenarios to run")
		count(&s.jobs, "jobs", 100_000, 10, "jobs on the hub, of which a tenth run and a tenth wait")
		count(&s.workers, "workers", 100, realWorkers+1, "clusters, all but two of them stand-ins")
		count(&s.samples, "samples", 200, 1, "jobs to time")
		flags.DurationVar(&s.idle, "idle", 25*time.Second, "how long the idle fleet is watched")
	case "replay":
		count(&s.jobs, "jobs", 300, 1, "jobs in the trace")
	case "archive", "gateway", "ui", "report":
	default:
		return nil, errUsage
	}
	if s.command == "compare" || s.command == "scale" || s.command == "fleet" {
		flags.StringVar(&s.profile, "profile", "", "save CPU and heap profiles of the bursts in this `directory`")
	}
	if err := flags.Parse(args[1:]); err != nil {
		flags.SetOutput(help)
		flags.PrintDefaults()
		return nil, err
	}
	for name, value := range map[string]int{"jobs": s.jobs, "samples": s.samples, "workers": s.workers, "rounds": s.rounds} {
		if value < least[name] {
			return nil, fmt.Errorf("-%s is %d: give %d or more", name, value, least[name])
		}
	}
	switch {
	case flags.NArg() > 0:
		return nil, fmt.Errorf("unexpected argument %q: %s takes only flags", flags.Arg(0), s.command)
	case s.command == "scale" && s.idle <= 0:
		return nil, fmt.Errorf("-idle is %s: give a duration such as 25s", s.idle)
	}
	return s, nil
}

// choice is a flag that picks some of a list of names.
type choice struct{ known, chosen []string }

func allOf(names []string) choice { return choice{known: names, chosen: names} }

func (c *choice) has(name string) bool { return slices.Contains(c.chosen, name) }

func (c *choice) String() string { return strings.Join(c.chosen, ",") }

func (c *choice) Set(list string) error {
	c.chosen = strings.Split(list, ",")
	for _, name := range c.chosen {
		if !slices.Contains(c.known, name) {
			return fmt.Errorf("%q is unknown: choose from %s", name, strings.Join(c.known, ", "))
		}
	}
	return nil
}
