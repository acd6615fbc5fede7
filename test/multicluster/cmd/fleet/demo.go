package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

const (
	demoNamespace = "default"
	// demoLimit is several times what the jobs need, for a loaded machine.
	demoLimit = 3 * time.Minute
)

// demo runs the examples on a new fleet, and fails unless each ends as its manifest says.
func demo(ctx context.Context) error {
	fmt.Println("Starting a hub and two workers. The control planes are real; the pods are simulated.")
	f, err := fleet.Up(ctx, fleet.Options{Progress: os.Stdout})
	if err != nil {
		return err
	}
	if err := errors.Join(runDemo(ctx, f), f.Crashes(), f.Down()); err != nil {
		return fmt.Errorf("%w\nThe logs are in %s", err, f.Dir())
	}
	fmt.Println("\nOne job completed and was collected, one failed, and one was stopped by its deadline.")
	fmt.Println("For a fleet of your own, run: bin/fleet up")
	return os.RemoveAll(f.Dir())
}

func runDemo(ctx context.Context, f *fleet.Fleet) error {
	ctx, cancel := context.WithTimeout(ctx, demoLimit)
	defer cancel()
	if err := showKubectl(ctx, f.Hub, "get", "workerclusters"); err != nil {
		return err
	}
	changes, err := f.Hub.Client.Watch(ctx, &trainerv1.TrainJobList{}, client.InNamespace(demoNamespace))
	if err != nil {
		return err
	}
	defer changes.Stop()

	stories := demoStories()
	apply := []string{"apply"}
	for _, story := range stories {
		apply = append(apply, "-f", "examples/"+story.job+".yaml")
	}
	if err := showKubectl(ctx, f.Hub, apply...); err != nil {
		return err
	}
	if err := follow(ctx, changes, stories); err != nil {
		return err
	}
	for _, story := range stories {
		if err := story.awaitCleanup(ctx, f); err != nil {
			return err
		}
	}
	if err := showKubectl(ctx, f.Hub, "get", "trainjobs"); err != nil {
		return err
	}
	for _, worker := range f.Workers() {
		if err := showKubectl(ctx, worker, "get", "jobsets,pods"); err != nil {
			return err
		}
	}
	return nil
}

// follow prints each change of state on the hub, until every story has been told.
func follow(ctx context.Context, changes watch.Interface, stories []*story) error {
	const row = "%-6s %-10s %-9s %-18s %-8s %s\n"
	fmt.Printf("\n"+row, "TIME", "JOB", "STATE", "REASON", "CLUSTER", "MESSAGE")
	started := time.Now()
	for change := range changes.ResultChan() {
		job, ok := change.Object.(*trainerv1.TrainJob)
		if !ok {
			break
		}
		s := stories[slices.IndexFunc(stories, func(s *story) bool { return s.job == job.Name })]
		now, changed := s.observe(job, change.Type == watch.Deleted)
		if changed {
			fmt.Printf(row, time.Since(started).Round(time.Second), job.Name, now.Type, now.Reason, s.cluster, now.Message)
		}
		if err := s.check(); err != nil {
			return err
		}
		if !slices.ContainsFunc(stories, (*story).unfinished) {
			return nil
		}
	}
	errs := []error{fmt.Errorf("the watch on the hub ended early: %w", cmp.Or(ctx.Err(), io.EOF))}
	for _, story := range stories {
		if story.unfinished() {
			errs = append(errs, story.mismatch())
		}
	}
	return errors.Join(errs...)
}

func showKubectl(ctx context.Context, cluster *fleet.Cluster, args ...string) error {
	fmt.Printf("\n%s$ kubectl %s\n", cluster.Name, strings.Join(args, " "))
	out, err := cluster.Kubectl(ctx, args...)
	if err == nil {
		fmt.Print(out)
	}
	return err
}
