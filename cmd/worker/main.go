// Command worker runs TrainJobs as JobSets in its own cluster.
package main

import (
	"context"
	"flag"
	"time"

	"k8s.io/client-go/rest"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/operator"
	"github.com/trainyard-dev/trainyard/worker"
)

func main() {
	o := &worker.Options{Options: operator.Options{Name: api.WorkerName}}
	flag.StringVar(&o.ProgressAddress, "progress-bind-address", ":10443", "The address that pods report progress to, or 0 for none.")
	flag.StringVar(&o.ProgressURL, "progress-url", "", "How pods reach that address. The default is https://trainyard-worker.<namespace>.svc:10443.")
	flag.BoolVar(&o.SDKStatus, "sdk-status", false, "Leave Pending and Running off standalone jobs, so that the Kubeflow SDK can report them as running.")
	flag.DurationVar(&o.HeartbeatInterval, "heartbeat-interval", 10*time.Second, "The longest time between two WorkerReports.")
	flag.BoolVar(&o.CreateNamespaces, "create-namespaces", false, "Tell the hub that it may create missing namespaces.")
	flag.StringVar(&o.NamespaceLabels, "namespace-labels", "", "Labels for the namespaces that the hub creates, as key=value,key=value.")
	flag.DurationVar(&o.RuntimeRetention, "runtime-retention", time.Hour, "How long a runtime from the hub is kept after its last job has gone.")
	flag.BoolVar(&o.PackPods, "pack-pods", true, "Have the small GPU pods of the hub's jobs prefer nodes that are partly used.")
	flag.StringVar(&o.MaxJobBytes, "archive-max-job-bytes", "10Gi", "The most that is archived of the logs of one attempt of a job.")
	flag.BoolVar(&o.BesideHub, "beside-hub", false, "Run in the hub's own cluster, and only the jobs that the hub places there.")
	operator.Main(&o.Options, func(ctx context.Context, config *rest.Config) error { return worker.Run(ctx, config, o) })
}
