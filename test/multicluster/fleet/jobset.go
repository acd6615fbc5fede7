package fleet

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	componentconfig "k8s.io/component-base/config/v1alpha1"
	jobsetconfig "sigs.k8s.io/jobset/api/config/v1alpha1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

// kubebuilderWebhooks is where JobSet and Kueue keep their webhook configurations.
const kubebuilderWebhooks = "config/components/webhook/manifests.yaml"

func (c *Cluster) installJobSet(ctx context.Context) error {
	if err := c.applyJobSetCRD(ctx); err != nil || !c.fleet.options.runs(JobSet) {
		return err
	}
	var webhook, health port
	if err := c.fleet.ports.take(&webhook, &health); err != nil {
		return err
	}
	// The pod webhooks, which serve only exclusive placement, are left out.
	if err := c.applyShippedWebhooks(ctx, tools.JobSet, kubebuilderWebhooks, webhook, jobset.GroupVersion.Group); err != nil {
		return err
	}
	config, err := writeYAML(c, "jobset.yaml", jobsetconfig.Configuration{
		TypeMeta: metav1.TypeMeta{APIVersion: jobsetconfig.GroupVersion.String(), Kind: "Configuration"},
		ControllerManager: jobsetconfig.ControllerManager{
			Webhook:        jobsetconfig.ControllerWebhook{Host: loopback, Port: new(int(webhook)), CertDir: c.certDir()},
			Health:         jobsetconfig.ControllerHealth{HealthProbeBindAddress: health.address()},
			Metrics:        jobsetconfig.ControllerMetrics{BindAddress: "0"},
			LeaderElection: &componentconfig.LeaderElectionConfiguration{LeaderElect: new(false)},
		},
		InternalCertManagement: &jobsetconfig.InternalCertManagement{Enable: new(false)},
	})
	if err != nil {
		return err
	}
	return c.define(ctx, string(JobSet), &Process{
		Component: JobSet,
		ready:     answers(probeClient, health.http()+"/readyz"),
		args:      []string{"--kubeconfig=" + c.componentKubeconfig(JobSet), "--config=" + config, "--zap-log-level=info"},
	})
}

func (c *Cluster) applyJobSetCRD(ctx context.Context) error {
	crd, err := shippedManifests(ctx, tools.JobSet, "config/components/crd/bases/*.yaml")
	if err != nil {
		return err
	}
	return c.apply(ctx, crd...)
}
