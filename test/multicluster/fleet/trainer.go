package fleet

import (
	"context"
	"fmt"
	"os"

	trainerconfig "github.com/kubeflow/trainer/v2/pkg/apis/config/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kueueconfig "sigs.k8s.io/kueue/apis/config/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

const (
	trainerNamespace = "kubeflow-system"
	trainerAccount   = "kubeflow-trainer-controller-manager"
	trainerFile      = "trainer.yaml"
)

// installTrainer puts Kubeflow Trainer in the place of Trainyard's controller.
func (c *Cluster) installTrainer(ctx context.Context) error {
	var webhook, health port
	if err := c.fleet.ports.take(&webhook, &health); err != nil {
		return err
	}
	if err := c.applyTrainerCRDs(ctx); err != nil {
		return err
	}
	if err := c.applyShippedWebhooks(ctx, tools.Trainer, "manifests/base/webhook/manifests.yaml", webhook); err != nil {
		return err
	}
	if err := c.create(ctx, namespace(trainerNamespace)); err != nil {
		return err
	}
	if err := c.signInAsAdminAccount(ctx, Controller, trainerNamespace, trainerAccount); err != nil {
		return err
	}
	config, err := writeYAML(c, trainerFile, trainerconfig.Configuration{
		TypeMeta: metav1.TypeMeta{APIVersion: trainerconfig.GroupVersion.String(), Kind: "Configuration"},
		Webhook:  trainerconfig.ControllerWebhook{Host: new(loopback), Port: new(int32(webhook))},
		Health:   trainerconfig.ControllerHealth{HealthProbeBindAddress: health.address()},
		Metrics:  trainerconfig.ControllerMetrics{BindAddress: "0"},
		Controller: &trainerconfig.ControllerConfigurationSpec{
			GroupKindConcurrency: map[string]int32{"TrainJob.trainer.kubeflow.org": 5},
		},
		CertManagement:   &trainerconfig.CertManagement{Enable: new(false)},
		ClientConnection: &trainerconfig.ClientConnection{QPS: new(float32(1000)), Burst: new(int32(1000))},
	})
	if err != nil {
		return err
	}
	return c.define(ctx, string(tools.Trainer), &Process{
		Component: Controller,
		ready:     answers(probeClient, health.http()+"/readyz"),
		args:      []string{"--kubeconfig=" + c.componentKubeconfig(Controller), "--config=" + config},
		env:       []string{"TMPDIR=" + c.dir}, // See certDir.
	})
}

func (c *Cluster) applyTrainerCRDs(ctx context.Context) error {
	crds, err := shippedManifests(ctx, tools.Trainer, "manifests/base/crds/trainer.*.yaml")
	if err != nil {
		return err
	}
	if err := c.apply(ctx, crds...); err != nil || c.role != hubRole {
		return err
	}
	return c.applyJobSetCRD(ctx) // Trainer watches JobSets, on a hub too.
}

// LimitPeerRequests restarts the cluster's Trainer and Kueue with another limit on the requests to
// their own API server. The fleet starts them at 1,000 a second.
func (c *Cluster) LimitPeerRequests(ctx context.Context, qps float32, burst int32) error {
	if c.fleet.options.Operator != UpstreamTrainer || c.Process(Kueue) == nil {
		return fmt.Errorf("%s does not run both Trainer and Kueue: choose UpstreamTrainer and a Kueue mode", c.Name)
	}
	return together(ctx,
		reconfigure(c, Controller, trainerFile, func(config *trainerconfig.Configuration) {
			config.ClientConnection = &trainerconfig.ClientConnection{QPS: &qps, Burst: &burst}
		}),
		reconfigure(c, Kueue, kueueFile, func(config *kueueconfig.Configuration) {
			config.ClientConnection = &kueueconfig.ClientConnection{QPS: &qps, Burst: &burst}
		}),
	)
}

// reconfigure changes a component's configuration file and restarts it.
func reconfigure[T any](c *Cluster, component Component, file string, change func(*T)) step {
	return func(ctx context.Context) error {
		data, err := os.ReadFile(c.path(file))
		if err != nil {
			return err
		}
		var config T
		if err := yaml.Unmarshal(data, &config); err != nil {
			return err
		}
		change(&config)
		if _, err := writeYAML(c, file, config); err != nil {
			return err
		}
		return c.Process(component).Restart(ctx)
	}
}
