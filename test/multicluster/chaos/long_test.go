//go:build chaos

package chaos

import (
	"bufio"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

var (
	seeds    = flag.String("seeds", "1", "the seeds to run, such as 7, 1-20 or 3,5-8")
	programs = flag.String("programs", "", "a directory with other builds of hub and worker than those in bin")
	dir      = flag.String("dir", "", "where to keep the fleet's logs and a failed seed's history; the default is a temporary directory")
)

var clockSkews = map[string]time.Duration{"east": 5 * time.Minute, "west": -5 * time.Minute}

func TestLong(t *testing.T) {
	list, err := ParseSeeds(*seeds)
	if err != nil {
		t.Fatal(err)
	}
	began, totals := time.Now(), Counts{}
	// Registered first, so that it runs once the fleet's processes have ended and their time is known.
	t.Cleanup(func() {
		fmt.Printf("\n%s\nIn %s, with %s of CPU time.\n", totals.Table(), time.Since(began).Round(time.Second), cpuTime(t).Round(time.Second))
	})
	options := Long.FleetOptions()
	if *programs != "" {
		options.Programs = map[string]string{"hub": filepath.Join(*programs, "hub"), "worker": filepath.Join(*programs, "worker")}
	} else {
		options.Programs = map[string]string{"worker": buildSkewedWorker(t)}
		for name, skew := range clockSkews {
			cluster := options.Clusters[name]
			cluster.Env = map[fleet.Component][]string{fleet.Controller: {envClockSkew + "=" + skew.String()}}
			options.Clusters[name] = cluster
		}
	}
	f := up(t, options)
	if *programs == "" {
		expectWrongClocks(t, f)
	}
	for _, seed := range list {
		outcome, err := Run(t.Context(), f, Long, seed, logger(seed))
		totals.Add(outcome.Counts)
		for _, violation := range outcome.Violations {
			t.Errorf("seed %d: %s", seed, violation)
		}
		if err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
		if t.Failed() {
			path := filepath.Join(f.Dir(), fmt.Sprintf("seed-%d.jsonl", seed))
			if err := save(path, outcome.History); err != nil {
				t.Fatal(err)
			}
			t.Fatalf("Every write of the seed is in %s, and the logs are beside it.", path)
		}
		logger(seed)(fmt.Sprintf("Passed: %d jobs, %d runs, %d of them after a move", outcome.Counts[Jobs], outcome.Counts[Runs], outcome.Counts[Reruns]))
	}
}

func expectWrongClocks(t *testing.T, f *fleet.Fleet) {
	t.Helper()
	g := NewWithT(t)
	for name, skew := range clockSkews {
		var report yardv1.WorkerReport
		g.Expect(f.Cluster(name).Client.Get(t.Context(), client.ObjectKey{Name: yardv1.WorkerReportName}, &report)).To(Succeed())
		g.Expect(report.Status.HeartbeatTime.Time).To(BeTemporally("~", time.Now().Add(skew), time.Minute), "the clock of %s", name)
	}
}

func up(t *testing.T, options fleet.Options) *fleet.Fleet {
	t.Helper()
	options.Dir = *dir
	f, err := fleet.Up(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := f.Down(); err != nil {
			t.Error(err)
		}
	})
	return f
}

func logger(seed uint64) func(string) {
	return func(line string) { fmt.Printf("%s seed %d: %s\n", time.Now().Format("15:04:05.000"), seed, line) }
}

func save(path string, history History) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(file)
	for _, event := range history {
		err = errors.Join(err, json.NewEncoder(buffer).Encode(event))
	}
	return errors.Join(err, buffer.Flush(), file.Close())
}

func cpuTime(t *testing.T) (total time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if err := syscall.Getrusage(who, &usage); err != nil {
			t.Error(err)
		}
		total += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return total
}
