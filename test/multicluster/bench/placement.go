package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/trainyard-dev/trainyard/test/multicluster/bench/report"
)

// benchmarkLine matches a result of `go test -bench`, whose name may end in the number of cores.
var benchmarkLine = regexp.MustCompile(`(?m)^Benchmark(\S+?)(?:-\d+)?\s+\d+\s+([\d.]+) ns/op`)

// measurePlacement runs the Go benchmark of hub/placement.
func (s *settings) measurePlacement(ctx context.Context, results *store) error {
	progress("%s: running the Go benchmark", placement)
	out, err := goCommand(ctx, s.root, "test", "-ldflags", "-s -w", "-run", "^$", "-bench", "Choose", "./hub/placement").CombinedOutput()
	measured := &report.Placement{Run: s.run}
	if err == nil {
		measured.Milliseconds, err = parseBenchmarks(string(out))
	}
	if err != nil {
		return fmt.Errorf("go test -bench Choose ./hub/placement: %w\n%s", err, out)
	}
	results.Scale.Placement = measured
	return nil
}

// parseBenchmarks returns the milliseconds an operation of each benchmark.
func parseBenchmarks(output string) (map[string]float64, error) {
	milliseconds := map[string]float64{}
	for _, match := range benchmarkLine.FindAllStringSubmatch(output, -1) {
		nanoseconds, err := strconv.ParseFloat(match[2], 64)
		if err != nil {
			return nil, err
		}
		milliseconds[match[1]] = nanoseconds / 1e6
	}
	if len(milliseconds) == 0 {
		return nil, errors.New("no benchmark ran")
	}
	return milliseconds, nil
}
