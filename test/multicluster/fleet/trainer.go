package fleet

import (
	"context"

	trainerconfig "github.com/kubeflow/trainer/v2/pkg/apis/config/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

const (
	trainerNamespace = "kubeflow-system"
	trainerAccount   = "kubeflow-trainer-controller-manager"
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
	limit := c.fleet.options.PeerLimit
	config, err := writeYAML(c, "trainer.yaml", trainerconfig.Configuration{
		TypeMeta: metav1.TypeMeta{APIVersion: trainerconfig.GroupVersion.String(), Kind: "Configuration"},
		Webhook:  trainerconfig.ControllerWebhook{Host: new(loopback), Port: new(int32(webhook))},
		Health:   trainerconfig.ControllerHealth{HealthProbeBindAddress: health.address()},
		Metrics:  trainerconfig.ControllerMetrics{BindAddress: "0"},
		Controller: &trainerconfig.ControllerConfigurationSpec{
			GroupKindConcurrency: map[string]int32{"TrainJob.trainer.kubeflow.org": 5},
		},
		CertManagement:   &trainerconfig.CertManagement{Enable: new(false)},
		ClientConnection: &trainerconfig.ClientConnection{QPS: &limit.QPS, Burst: &limit.Burst},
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
