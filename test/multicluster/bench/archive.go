package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/wait"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/objectstore"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

const (
	loggingJobs, podsPerJob, linesPerSecond = 20, 10, 50
	loggingTime                             = 2 * time.Minute
	pastJobs, week                          = 100_000, 7 * 24 * time.Hour
)

// archive measures how far the archive is behind busy containers, and how fast the history answers.
func (s *settings) archive(ctx context.Context) (err error) {
	f, err := fleet.Up(ctx, fleet.Options{Dir: filepath.Join(s.out, "fleets", "archive"), Workers: []string{"east"}, Archive: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Crashes(), f.Down()) }()
	if err := measureHistory(ctx, f); err != nil {
		return err
	}
	return measureLogs(ctx, f)
}

// measureHistory writes the index of a week, as the hub would have. No answer reads a single record.
func measureHistory(ctx context.Context, f *fleet.Fleet) error {
	store, err := f.Archive.Store(fleet.ArchiveAdmin)
	if err != nil {
		return err
	}
	hours := map[string][]byte{}
	for i := range pastJobs {
		ended := metav1.NewTime(time.Now().UTC().Add(-time.Hour - (week-2*time.Hour)/pastJobs*time.Duration(i)))
		began, id := metav1.NewTime(ended.Add(-time.Hour)), uuid.NewUUID()
		line, err := json.Marshal(logsv1.PastJob{
			Version: logsv1.RecordVersion, ID: string(id), Namespace: fmt.Sprint("team-", i%10), Name: fmt.Sprint("job-", i), SubmittedBy: fmt.Sprint("user-", i%50),
			State: api.ConditionComplete, Reason: "AllJobsCompleted", Created: began, Ended: ended, GPUs: 8,
			Attempts: []trainerv1.Attempt{{Number: 1, Cluster: "east", ClusterID: uuid.NewUUID(), CopyUID: id, Usage: []trainerv1.Usage{{Model: "H100", Start: began, End: ended, GPUSeconds: 8 * 3600}}}},
		})
		if err != nil {
			return err
		}
		key := "history/v1/index/" + ended.Format("2006-01-02T15") + ".jsonl.gz"
		hours[key] = append(append(hours[key], line...), '\n')
	}
	for key, lines := range hours {
		if err := store.Put(ctx, key, objectstore.Compress(lines, "")); err != nil {
			return err
		}
	}
	for _, command := range []string{"history -A", "history -A --name job-99999", "history -n team-3 --limit 100000", "history -A --limit 100000", "usage -A --since 7d --by user"} {
		var times []time.Duration
		var out string
		for range 5 {
			start := time.Now()
			if out, err = f.Hub.Kubectl(ctx, append([]string{"trainyard"}, strings.Fields(command)...)...); err != nil {
				return err
			}
			times = append(times, time.Since(start))
		}
		slices.Sort(times)
		fmt.Printf("%-36s %6d lines, median %.2f s\n", command, strings.Count(out, "\n"), times[2].Seconds())
	}
	return nil
}

// measureLogs asks the hub for the last archived line of one pod after another.
func measureLogs(ctx context.Context, f *fleet.Fleet) error {
	east := f.Cluster("east")
	for i := range loggingJobs {
		if err := f.Hub.Client.Create(ctx, kit.Job("default", fmt.Sprint("job-", i), kit.Nodes(podsPerJob, 0), kit.Env(fleet.EnvLogRate, fmt.Sprint(linesPerSecond)))); err != nil {
			return err
		}
	}
	var pods corev1.PodList
	if err := wait.PollUntilContextTimeout(ctx, time.Second, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		err := east.Client.List(ctx, &pods)
		return len(pods.Items) == loggingJobs*podsPerJob && !slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning }), err
	}); err != nil {
		return fmt.Errorf("waiting for the pods to run: %w", err)
	}
	// A container that has nothing in the archive after this long has missed the target.
	if err := steps.Pause(ctx, 15*time.Second); err != nil {
		return err
	}
	worker, err := procfs.NewProc(east.Controller().PID())
	if err != nil {
		return err
	}
	before, err := worker.Stat()
	var lags []time.Duration
	start := time.Now()
	for i := 0; err == nil && time.Since(start) < loggingTime; i++ {
		pod := pods.Items[i%len(pods.Items)]
		var line string
		if line, err = f.Hub.Kubectl(ctx, "get", "--raw", logsv1.Path("default", pod.Labels[jobset.JobSetNameKey], logsv1.SubresourceLog)+"?attempt=1&tailLines=1&pod="+pod.Name); err == nil {
			stamp, _, _ := strings.Cut(line, " ")
			var at time.Time
			at, err = time.Parse(time.RFC3339Nano, stamp)
			lags, err = append(lags, time.Since(at)), errors.Join(err, steps.Pause(ctx, 250*time.Millisecond))
		}
	}
	after, statErr := worker.Stat()
	status, statusErr := worker.NewStatus()
	if err := errors.Join(err, statErr, statusErr); err != nil {
		return err
	}
	slices.Sort(lags)
	fmt.Printf("%d containers at %d lines a second: %.1f s behind at the median and %.1f s at most, in %d samples; the worker peaks at %d MiB, and takes %.0f%% of a core\n",
		len(pods.Items), linesPerSecond, lags[len(lags)/2].Seconds(), lags[len(lags)-1].Seconds(), len(lags), status.VmHWM>>20, 100*(after.CPUTime()-before.CPUTime())/time.Since(start).Seconds())
	return nil
}
