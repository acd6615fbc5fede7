// Package hub is the controller of the cluster that users submit jobs to. It owns each job, and
// has a worker run it.
package hub

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	mcmanager "sigs.k8s.io/multicluster-runtime/pkg/manager"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/hub/dispatch"
	"github.com/trainyard-dev/trainyard/hub/internal/code"
	"github.com/trainyard-dev/trainyard/hub/internal/dial"
	"github.com/trainyard-dev/trainyard/hub/internal/gateway"
	"github.com/trainyard-dev/trainyard/hub/internal/history"
	"github.com/trainyard-dev/trainyard/hub/internal/multikueue"
	"github.com/trainyard-dev/trainyard/hub/internal/recovery"
	"github.com/trainyard-dev/trainyard/hub/internal/tunnels"
	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/admission"
	"github.com/trainyard-dev/trainyard/internal/operator"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/render"
)

// Options are the hub's flags.
type Options struct {
	operator.Options
	LogsAddress string
	// GatewayWrites lets users write TrainJobs through the gateway.
	GatewayWrites bool
	FenceMargin   time.Duration
	// Strategy and ReserveAfter are as placement.ParsePolicy reads them.
	Strategy, ReserveAfter string
	// ProviderFile lists the access plugins for the ClusterProfiles in ProfileNamespace. It may be empty.
	ProviderFile, ProfileNamespace string
	// MultiKueueDispatcher nominates clusters for MultiKueue, and all that a job allows after WidenAfter.
	MultiKueueDispatcher bool
	WidenAfter           time.Duration
}

// Run runs the hub until the context ends.
func Run(ctx context.Context, config *rest.Config, o *Options) error {
	if o.FenceMargin < 0 {
		return errors.New("--fence-margin must not be negative")
	}
	policy, err := placement.ParsePolicy(o.Strategy, o.ReserveAfter)
	if err != nil {
		return err
	}
	var profiles dial.Profiles
	if o.ProviderFile != "" {
		if profiles, err = dial.ReadProfiles(cmp.Or(o.ProfileNamespace, o.Namespace), o.ProviderFile); err != nil {
			return err
		}
	}
	p, err := operator.NewProcess(ctx, config, &o.Options, caches(o.Namespace, profiles), logsv1.GroupVersion.Version+"."+logsv1.GroupVersion.Group)
	if err != nil {
		return err
	}
	renderer, err := render.New(ctx, p.GetScheme(), nil)
	if err != nil {
		return err
	}
	admission.Setup(p, renderer, admission.Options{Hub: true, Namespace: o.Namespace, KueueUsername: o.KueueUsername, PriorityClasses: o.PriorityClasses, Nominates: o.MultiKueueDispatcher})
	fleet, err := clusters.NewFleet(ctx, p, o.Namespace)
	if err != nil {
		return err
	}
	tunnelServer := &tunnels.Server{Client: p.GetClient(), Live: p.GetAPIReader(), Namespace: o.Namespace}
	if fleet.Dialer.Profiles = profiles; o.LogsAddress != "0" {
		fleet.Dialer.Tunnel = tunnelServer.Dial
	}
	mgr, err := mcmanager.WithMultiCluster(p.Manager, fleet)
	if err != nil {
		return err
	}
	kueue, err := queueing.Watch(p)
	if err != nil {
		return err
	}

	dispatcher := &dispatch.Controller{
		Client: p.GetClient(), Live: p.GetAPIReader(), Renderer: renderer,
		Fleet: fleet, Kueue: kueue, FenceMargin: o.FenceMargin, Policy: policy, HideOutput: o.HideOutput,
	}
	if o.MultiKueueDispatcher {
		dispatcher.Nominator = &multikueue.Dispatcher{Client: p.GetClient(), Live: p.GetAPIReader(), Renderer: renderer, Kueue: kueue, WidenAfter: o.WidenAfter}
	}
	if p.Archive != nil {
		recorder := &history.Recorder{Cache: p.GetCache(), Store: p.Archive}
		if err := errors.Join(p.Add(recorder), metrics.Registry.Register(recorder)); err != nil {
			return err
		}
		dispatcher.Recorded = recorder.Recorded
	}
	meter := &history.Meter{Cache: p.GetCache()}
	p.AddChecks(dispatcher.Check)
	if err := errors.Join(
		(&recovery.Controller{Client: p.GetClient(), Fleet: fleet}).Setup(p),
		(&clusters.Controller{Client: p.GetClient(), Fleet: fleet}).Setup(ctx, p),
		dispatcher.Setup(ctx, mgr),
		metrics.Registry.Register(fleet),
		p.Add(meter), metrics.Registry.Register(meter),
		metrics.Registry.Register(dispatch.JobMetrics{Client: p.GetClient(), Elected: p.Elected()}),
		tunnelServer.Setup(ctx, p.GetCache()),
		gateway.Setup(p, gateway.Options{
			BindAddress: o.LogsAddress, WithWebhooks: o.LogsAddress == o.WebhookAddress, Dialer: fleet.Dialer, Tunnels: tunnelServer, GetCertificate: p.Certificates.Get,
			Archive: p.Archive, ReadOnly: !o.GatewayWrites, Pack: policy.Pack,
		}),
		(&code.Collector{Client: p.GetClient(), Live: p.GetAPIReader(), Archive: p.Archive}).Setup(p),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
