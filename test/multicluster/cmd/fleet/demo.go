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

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/reporter"
)

const (
	demoNamespace = "default"
	// demoLimit is several times what the jobs need, for a loaded machine.
	demoLimit = 3 * time.Minute
	// Exit codes of the plugin.
	exitJobFailed, exitInterrupted = 3, 130
)

// demo runs the examples on a new fleet, and fails unless each ends as its manifest says.
func demo(ctx context.Context) error {
	fmt.Println("Starting a hub and two workers. The control planes are real; the pods and their metrics are simulated.")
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
	if err := perform(ctx, f, changes, stories); err != nil {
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

// perform shows the jobs with the plugin, while it reports their progress and checks their stories.
func perform(ctx context.Context, f *fleet.Fleet, changes watch.Interface, stories []*story) error {
	group, ctx := errgroup.WithContext(ctx)
	reporting, stopReporting := context.WithCancel(ctx)
	defer stopReporting()
	args := []string{"trainyard", "watch"}
	for _, story := range stories {
		args = append(args, story.job)
		group.Go(func() error {
			return reporter.Pretend(reporting, f, client.ObjectKey{Namespace: demoNamespace, Name: story.job})
		})
	}
	group.Go(func() error {
		defer context.AfterFunc(ctx, changes.Stop)()
		return follow(ctx, changes, stories)
	})
	group.Go(func() error {
		defer stopReporting()
		return showWatch(ctx, f.Hub, args)
	})
	return group.Wait()
}

// showWatch gives the plugin this terminal. Two of the jobs are meant to fail, and it must say so.
func showWatch(ctx context.Context, hub *fleet.Cluster, args []string) error {
	fmt.Printf("\n%s$ kubectl %s\n", hub.Name, strings.Join(args, " "))
	var complaints strings.Builder
	command := hub.KubectlCommand(ctx, args...)
	command.Stdout, command.Stderr = os.Stdout, &complaints
	if err := command.Run(); command.ProcessState.ExitCode() != exitJobFailed {
		return fmt.Errorf("kubectl trainyard watch should exit with %d: %w: %s",
			exitJobFailed, cmp.Or(err, errors.New("it succeeded")), &complaints)
	}
	fmt.Printf("It exited with %d, as a job failed.\n\n", exitJobFailed)
	return nil
}

// follow checks each change of state on the hub, until every story has been told.
func follow(ctx context.Context, changes watch.Interface, stories []*story) error {
	for change := range changes.ResultChan() {
		job, ok := change.Object.(*trainerv1.TrainJob)
		if !ok {
			break
		}
		s := stories[slices.IndexFunc(stories, func(s *story) bool { return s.job == job.Name })]
		s.observe(job, change.Type == watch.Deleted)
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
