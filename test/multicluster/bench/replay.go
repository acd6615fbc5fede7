package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

// tracedJob is a row of a trace, with its times in seconds.
type tracedJob struct {
	submitted, duration float64
	gpus                int64
}

// newTrace asks for a little more than 64 GPUs can do, so that a queue builds up.
func newTrace(count int) (jobs []tracedJob, csv string) {
	random, now := rand.New(rand.NewPCG(1, 0)), 0.0
	csv = "submission_time,duration,num_gpu\n"
	for range count {
		now += random.ExpFloat64() * 1.2
		job := tracedJob{now, 10 + 30*random.Float64(), []int64{1, 1, 1, 1, 1, 1, 2, 4, 4, 16}[random.IntN(10)]}
		jobs, csv = append(jobs, job), csv+fmt.Sprintf("%.3f,%.3f,%d\n", job.submitted, job.duration, job.gpus)
	}
	return jobs, csv
}

// replay runs one trace through the simulator and through a fleet, and prints the waits of both.
func (s *settings) replay(ctx context.Context) (err error) {
	f, err := fleet.Up(ctx, fleet.Options{Dir: filepath.Join(s.out, "fleets", "replay"), Nodes: 8})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Crashes(), f.Down()) }()
	jobs, csv := newTrace(s.jobs)
	file := filepath.Join(s.out, "replay.csv")
	if err := os.WriteFile(file, []byte(csv), 0o644); err != nil {
		return err
	}
	predicted, err := f.Hub.Kubectl(ctx, "trainyard", "simulate", file, "--reserve-after", fleet.ReserveAfter)
	if err != nil {
		return err
	}
	progress("replay: submitting %d jobs over %.0f s", len(jobs), jobs[len(jobs)-1].submitted)
	start := time.Now()
	for i, job := range jobs {
		object := kit.Job("default", fmt.Sprintf("job-%05d", i), kit.Nodes(int32(max(job.gpus/4, 1)), min(job.gpus, 4)), kit.RunFor(job.duration))
		if err := errors.Join(steps.Pause(ctx, time.Duration(job.submitted*float64(time.Second))-time.Since(start)), f.Hub.Client.Create(ctx, object)); err != nil {
			return err
		}
	}
	var list trainerv1.TrainJobList
	if err := wait.PollUntilContextTimeout(ctx, 5*time.Second, time.Since(start)+time.Minute, true, func(ctx context.Context) (bool, error) {
		err := f.Hub.Client.List(ctx, &list)
		return !slices.ContainsFunc(list.Items, func(job trainerv1.TrainJob) bool { return !lifecycle.Finished(&job) }), err
	}); err != nil {
		return fmt.Errorf("waiting for the jobs to end: %w", err)
	}
	fmt.Printf("The simulator: %s\nThe fleet, from submission to the last placement:\n%s", predicted, waitsOf(list.Items))
	return nil
}

func waitsOf(jobs []trainerv1.TrainJob) string {
	bySize, moved := map[string][]float64{}, 0
	for _, job := range jobs {
		for _, size := range []string{fmt.Sprint(job.Status.Scheduling.GPUs), "all"} {
			bySize[size] = append(bySize[size], job.Status.Placement.Time.Sub(job.CreationTimestamp.Time).Seconds())
		}
		moved += len(job.Status.Placement.Departures)
	}
	var table strings.Builder
	for _, size := range []string{"1", "2", "4", "16", "all"} {
		waits, sum := slices.Sorted(slices.Values(bySize[size])), 0.0
		for _, waited := range waits {
			sum += waited
		}
		if n := len(waits); n > 0 {
			fmt.Fprintf(&table, "%3s GPUs: %3d jobs, mean %.1f s, p95 %.0f s, max %.0f s\n", size, n, sum/float64(n), waits[(95*n+99)/100-1], waits[n-1])
		}
	}
	return fmt.Sprintf("%s%d moves\n", &table, moved)
}
