// Package worker is the controller of a cluster that runs jobs: the hub's copies, MultiKueue's,
// and those submitted straight to it.
package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/admission"
	"github.com/trainyard-dev/trainyard/internal/operator"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/watch"
	"github.com/trainyard-dev/trainyard/worker/access"
	"github.com/trainyard-dev/trainyard/worker/internal/agent"
	"github.com/trainyard-dev/trainyard/worker/internal/archive"
	"github.com/trainyard-dev/trainyard/worker/internal/shared"
	"github.com/trainyard-dev/trainyard/worker/jobs"
	"github.com/trainyard-dev/trainyard/worker/progress"
	"github.com/trainyard-dev/trainyard/worker/report"
	"github.com/trainyard-dev/trainyard/worker/runtimes"
)

// Options are the worker's flags.
type Options struct {
	operator.Options
	ProgressAddress   string
	ProgressURL       string
	SDKStatus         bool
	HeartbeatInterval time.Duration
	CreateNamespaces  bool
	NamespaceLabels   string
	RuntimeRetention  time.Duration
	PackPods          bool
	// MaxJobBytes is a quantity that bounds the archived logs of one attempt.
	MaxJobBytes string
}

// Run runs the worker until the context ends.
func Run(ctx context.Context, config *rest.Config, o *Options) error {
	newNamespaceLabels, err := o.newNamespaceLabels()
	if err := errors.Join(err, o.check()); err != nil {
		return err
	}
	p, err := operator.NewProcess(ctx, config, &o.Options, caches(o.Namespace))
	if err != nil {
		return err
	}
	cached, live := p.GetClient(), p.GetAPIReader()
	jobSets, err := watch.NewOptional(p, jobset.GroupVersion.WithResource("jobsets"), jobSetCache)
	if err != nil {
		return err
	}
	kueue, err := queueing.Watch(p)
	if err != nil {
		return err
	}
	reports := &progress.Reports{Client: cached, Live: live}
	// Admission renders without the progress protocol's additions.
	renderer, err := render.New(ctx, p.GetScheme(), nil)
	if err != nil {
		return err
	}
	if !o.BesideHub {
		admission.Setup(p, renderer, admission.Options{KueueUsername: o.KueueUsername, PriorityClasses: o.PriorityClasses})
	}
	if o.ProgressAddress != "0" {
		if renderer, err = setupProgress(ctx, p, o, reports); err != nil {
			return err
		}
	}

	jobController := &jobs.Controller{
		Client: cached, Live: live, Renderer: renderer, JobSets: jobSets, Kueue: kueue,
		Reports: reports, Namespace: o.Namespace, SDKStatus: o.SDKStatus, PackPods: o.PackPods, HideOutput: o.HideOutput, BesideHub: o.BesideHub,
	}
	tunnelAgent := &agent.Agent{Client: cached, Live: live, Namespace: o.Namespace, Clock: clock.RealClock{}}
	publisher := &report.Publisher{
		Client: cached, Live: live, JobSets: jobSets, Kueue: kueue.Optional,
		Namespace: o.Namespace, Interval: o.HeartbeatInterval, NewNamespaceLabels: newNamespaceLabels, PacksPods: o.PackPods,
		BesideHub: o.BesideHub, LastOutput: !o.HideOutput, Tunnel: tunnelAgent.Status,
		// Sooner than the probes, so that the hub learns the cause before a restart.
		Check: func() error { return p.Check(p.HealthTimeout / 4) },
	}
	if p.Archive != nil {
		limit, err := resource.ParseQuantity(o.MaxJobBytes)
		if err != nil || limit.Sign() <= 0 || limit.Cmp(resource.MustParse("100Gi")) > 0 {
			return fmt.Errorf("--archive-max-job-bytes %q must be a size such as 10Gi, and at most 100Gi", o.MaxJobBytes)
		}
		archiver := &archive.Archiver{Client: cached, Store: p.Archive, MaxJobBytes: limit.Value()}
		if err := archiver.Setup(ctx, p); err != nil {
			return err
		}
		jobController.AwaitsLogs, publisher.ArchiveProblem = archiver.Awaits, archiver.Problem
	}
	owners := &shared.Collector{Client: cached, Live: live}
	p.AddChecks(jobController.Check, jobSets.Check, kueue.Check, owners.Check)
	if err := errors.Join(
		jobController.Setup(ctx, p),
		publisher.Setup(ctx, p),
		owners.Setup(ctx, p),
		tunnelAgent.Setup(ctx, p),
		(&access.Controller{Client: cached, Namespace: o.Namespace}).Setup(p),
		p.Add(&runtimes.Collector{Client: cached, Retention: o.RuntimeRetention}),
	); err != nil {
		return err
	}
	return p.Start(ctx)
}

// setupProgress starts the progress server, and returns the renderer to go with it.
func setupProgress(ctx context.Context, p *operator.Process, o *Options, reports *progress.Reports) (*render.Renderer, error) {
	if err := errors.Join(
		p.Add(progress.NewServer(o.ProgressAddress, p.Certificates.Get, reports)),
		p.Add(&progress.CARefresher{Client: p.GetClient(), Live: p.GetAPIReader(), CA: p.Certificates.CA}),
	); err != nil {
		return nil, err
	}
	address := cmp.Or(o.ProgressURL, fmt.Sprintf("https://%s.%s.svc:10443", api.WorkerName, o.Namespace))
	return render.New(ctx, p.GetScheme(), &render.Progress{URL: address, CA: p.Certificates.CA})
}

func (o *Options) check() error {
	switch address, err := url.Parse(o.ProgressURL); {
	case o.ProgressURL != "" && (err != nil || address.Scheme != "https" || address.Host == ""):
		return fmt.Errorf("--progress-url %q must look like https://host:port", o.ProgressURL)
	case o.HeartbeatInterval < time.Second || o.HeartbeatInterval > time.Minute:
		return errors.New("--heartbeat-interval must be from 1s to 1m")
	case o.RuntimeRetention < time.Second:
		return errors.New("--runtime-retention must be at least 1s")
	}
	return nil
}

func (o *Options) newNamespaceLabels() (map[string]string, error) {
	if !o.CreateNamespaces {
		return nil, nil
	}
	set, err := labels.ConvertSelectorToLabelsMap(o.NamespaceLabels)
	if err != nil {
		return nil, fmt.Errorf("--namespace-labels must look like key=value,key=value: %w", err)
	}
	set[api.LabelHubAccess] = "true"
	return set, nil
}
