package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/procfs"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

const gatewayPods, gatewayLists, gatewayStreams, gatewayUsers = 8, 300, 500, 5

// gateway measures what it adds to a list of pods, and the hub's memory under open logs.
func (s *settings) gateway(ctx context.Context) (err error) {
	f, err := fleet.Up(ctx, fleet.Options{Dir: filepath.Join(s.out, "fleets", "gateway")})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Crashes(), f.Down()) }()
	for _, worker := range f.Workers() {
		if err := f.Hub.Client.Create(ctx, kit.Job("default", worker.Name, kit.Nodes(gatewayPods, 0), kit.On(worker.Name), kit.Env(fleet.EnvLogRate, "5"))); err != nil {
			return err
		}
	}
	var pods *corev1.PodList
	if err := wait.PollUntilContextTimeout(ctx, time.Second, time.Minute, true, func(ctx context.Context) (_ bool, err error) {
		pods, err = clientOf(f.Hub, "user").CoreV1().Pods("default").List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running"})
		return err == nil && len(pods.Items) == 2*gatewayPods, nil
	}); err != nil {
		return fmt.Errorf("waiting for the pods to run: %w", err)
	}
	for _, c := range []struct{ what, selector string }{{"one job's 8 pods", jobset.JobSetNameKey + "=east"}, {"16 pods on two workers, against one's 8", ""}} {
		var times [2][]time.Duration
		clients := []*kubernetes.Clientset{clientOf(f.Cluster("east"), ""), clientOf(f.Hub, "user")}
		for i := range 2 * gatewayLists {
			start := time.Now()
			if _, err := clients[i%2].CoreV1().RESTClient().Get().Namespace("default").Resource("pods").SetHeader("Accept", "application/json").Param("labelSelector", c.selector).DoRaw(ctx); err != nil {
				return err
			}
			times[i%2] = append(times[i%2], time.Since(start))
		}
		slices.Sort(times[0])
		slices.Sort(times[1])
		at := func(side, percent int) float64 { return times[side][gatewayLists*percent/100].Seconds() * 1000 }
		fmt.Printf("%s: directly %.1f ms, through the gateway %.1f ms at the median; %.1f and %.1f at p95\n", c.what, at(0, 50), at(1, 50), at(0, 95), at(1, 95))
	}
	return measureStreams(ctx, f, pods.Items)
}

// clientOf returns a cluster's own, or for a user the gateway's.
func clientOf(cluster *fleet.Cluster, user string) *kubernetes.Clientset {
	config := rest.CopyConfig(cluster.Config)
	if config.QPS = -1; user != "" {
		config.Host, config.Impersonate = config.Host+logsv1.GatewayPath("default"), rest.ImpersonationConfig{UserName: user, Groups: []string{"system:masters"}}
	}
	return kubernetes.NewForConfigOrDie(config)
}

func measureStreams(ctx context.Context, f *fleet.Fleet, pods []corev1.Pod) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var lines, ended atomic.Int64
	for i := range gatewayStreams {
		log, err := clientOf(f.Hub, fmt.Sprint("user-", i%gatewayUsers)).CoreV1().Pods("default").GetLogs(pods[i%len(pods)].Name, &corev1.PodLogOptions{Follow: true, TailLines: new(int64(0))}).Stream(ctx)
		if err != nil {
			return fmt.Errorf("opening stream %d: %w", i+1, err)
		}
		go func() {
			defer log.Close()
			defer ended.Add(1)
			for scanner := bufio.NewScanner(log); scanner.Scan(); {
				lines.Add(1)
			}
		}()
	}
	lines.Store(0)
	hub, err := procfs.NewProc(f.Hub.Controller().PID())
	if err = errors.Join(err, steps.Pause(ctx, time.Minute)); err != nil {
		return err
	}
	status, err := hub.NewStatus()
	fmt.Printf("%d log streams stayed open for a minute, with %d lines a second in all; the hub peaks at %d MiB\n", gatewayStreams-ended.Load(), lines.Load()/60, status.VmHWM>>20)
	return err
}
