// Command bench measures Trainyard on local fleets, beside MultiKueue and at scale. See
// docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trainyard-dev/trainyard/internal/version"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/meter"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/report"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

var began = time.Now()

func main() {
	log.SetLogger(logr.Discard()) // Without any, the renderer prints a stack trace.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	root, rootErr := tools.Root()
	machine, machineErr := meter.ThisMachine()
	if err := errors.Join(rootErr, machineErr); err != nil {
		return err
	}
	s, err := parseSettings(args, root, machine, os.Stderr)
	if err != nil {
		return err
	}
	s.run = report.Run{Began: began.UTC().Truncate(time.Second), Version: version.Version, Machine: machine.String(), Profiled: s.profile != ""}
	results, err := openStore(s.out)
	if err != nil {
		return err
	}

	// What was measured before an error is still worth showing.
	switch s.command {
	case "compare":
		err = s.compare(ctx, results)
		fmt.Print(results.Comparison(), results.AgainstRelease(), results.WriteBreakdown())
	case "scale":
		err = s.scale(ctx, results)
		fmt.Print(results.Scale.Tables())
	case "fleet":
		err = s.fleet(ctx, results)
		fmt.Print(results.Fleet.Table())
	case "ui":
		return s.ui(ctx)
	case "archive":
		return s.archive(ctx)
	case "gateway":
		return s.gateway(ctx)
	case "replay":
		return s.replay(ctx)
	default:
		tables := results.Comparison() + results.AgainstRelease() + results.WriteBreakdown() + results.Scale.Tables() + results.Fleet.Table()
		if tables == "" {
			return fmt.Errorf("%s holds no results: run `make bench` or `make bench-scale` first", results.file)
		}
		fmt.Print(tables)
	}
	if err != nil {
		return err
	}
	progress("The results are in %s", results.file)
	if s.publish {
		return results.publish(filepath.Join(root, "docs"))
	}
	return nil
}

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "%4.0fs  %s\n", time.Since(began).Seconds(), fmt.Sprintf(format, args...))
}
