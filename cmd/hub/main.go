// Command hub dispatches the TrainJobs of its own cluster to a fleet of workers.
package main

import (
	"context"
	"flag"
	"time"

	"k8s.io/client-go/rest"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/hub"
	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/operator"
)

func main() {
	o := &hub.Options{Options: operator.Options{Name: api.HubName}}
	flag.StringVar(&o.LogsAddress, "logs-bind-address", ":8444", "The address of the aggregated API for pods, logs and events, or 0 for none. It may be that of the webhooks.")
	flag.BoolVar(&o.GatewayWrites, "gateway-writes", true, "Let users write TrainJobs through the gateway, as the Kubeflow SDK does.")
	flag.DurationVar(&o.FenceMargin, "fence-margin", time.Minute,
		"Extra time that a lost worker gets to stop a job's pods before the job is rescheduled. It must cover any outage of that worker's own controllers.")
	flag.StringVar(&o.Strategy, "placement-strategy", placement.DefaultStrategy, "pack sends a job with GPUs to the tightest cluster that fits, and spread to the roomiest.")
	flag.StringVar(&o.ReserveAfter, "reserve-after", placement.DefaultReserveAfter, "How long the first job in line waits before room is held for it, or never.")
	flag.StringVar(&o.ProviderFile, "clusterprofile-provider-file", "", "A JSON file of access plugins, for WorkerClusters that refer to a ClusterProfile.")
	flag.StringVar(&o.ProfileNamespace, "clusterprofile-namespace", "", "The namespace of those ClusterProfiles. The default is the hub's own.")
	flag.BoolVar(&o.MultiKueueDispatcher, "multikueue-dispatcher", false, "Nominate clusters for MultiKueue, as its external dispatcher.")
	flag.DurationVar(&o.WidenAfter, "multikueue-widen-after", 5*time.Minute, "How long a TrainJob waits for one cluster before all that it allows are nominated.")
	operator.Main(&o.Options, func(ctx context.Context, config *rest.Config) error { return hub.Run(ctx, config, o) })
}
