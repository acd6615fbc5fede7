package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	componentconfig "k8s.io/component-base/config/v1alpha1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueueconfig "sigs.k8s.io/kueue/apis/config/v1beta2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
	"github.com/trainyard-dev/trainyard/test/multicluster/tools"
)

const (
	kueueNamespace  = kueueconfig.DefaultNamespace
	dispatcherValue = "multiKueue.dispatcher=true"
	kueueAccount    = "kueue-controller-manager"
)

// InstallKueue installs and starts Kueue in a running cluster, with the queue QueueName in the
// namespace default. CreateNamespace adds the queue to other namespaces.
func (c *Cluster) InstallKueue(ctx context.Context) error {
	if c.Process(Kueue) != nil {
		return fmt.Errorf("%s has Kueue already", c.Name)
	}
	if err := c.installKueue(ctx); err != nil {
		return err
	}
	return c.startAddition(ctx, Kueue)
}

// UseDispatcher restarts a hub and its Kueue, with the hub as MultiKueue's dispatcher and with these chart values.
func (c *Cluster) UseDispatcher(ctx context.Context, values ...string) error {
	c.options.Values = append(append(c.options.Values, dispatcherValue), values...)
	if err := errors.Join(c.InstallTrainyard(ctx), c.installKueue(ctx)); err != nil {
		return err
	}
	return c.Process(Kueue).Start(ctx)
}

func (c *Cluster) installKueue(ctx context.Context) error {
	var webhook, health port
	if err := c.fleet.ports.take(&webhook, &health); err != nil {
		return err
	}
	frameworks := []string{"trainer.kubeflow.org/trainjob"}
	groups := []string{kueue.GroupVersion.Group, trainerv1.GroupVersion.Group}
	if (c.role == workerRole || c.fleet.options.BesideHub) && c.fleet.options.KueueForChildren {
		frameworks = append(frameworks, "batch/job", "jobset.x-k8s.io/jobset")
		groups = append(groups, batchv1.GroupName, jobset.GroupVersion.Group)
	}
	if err := steps.InOrder(ctx, c.createKueueIdentity, c.applyHubJobSetCRD); err != nil {
		return err
	}
	if err := c.applyKueueCRDs(ctx, webhook); err != nil {
		return err
	}
	if err := c.applyShippedWebhooks(ctx, tools.Kueue, kubebuilderWebhooks, webhook, groups...); err != nil {
		return err
	}
	config, err := writeYAML(c, "kueue.yaml", c.kueueConfiguration(webhook, health, frameworks))
	if err != nil {
		return err
	}
	return c.define(ctx, string(Kueue), &Process{
		Component: Kueue,
		ready:     answers(probeClient, health.http()+"/readyz"),
		args:      []string{"--kubeconfig=" + c.componentKubeconfig(Kueue), "--config=" + config},
	})
}

// kueueConfiguration leaves Kueue's certificate management on, because without it Kueue insists on
// files under /etc. The certificate that it makes goes unused.
func (c *Cluster) kueueConfiguration(webhook, health port, frameworks []string) kueueconfig.Configuration {
	limit := c.fleet.options.PeerLimit
	var multiKueue *kueueconfig.MultiKueue
	if slices.Contains(c.options.Values, dispatcherValue) {
		multiKueue = &kueueconfig.MultiKueue{DispatcherName: new(api.Prefix + "dispatcher")}
	}
	return kueueconfig.Configuration{
		MultiKueue: multiKueue,
		TypeMeta:   metav1.TypeMeta{APIVersion: kueueconfig.GroupVersion.String(), Kind: "Configuration"},
		Namespace:  new(kueueNamespace),
		ControllerManager: kueueconfig.ControllerManager{
			Webhook:        kueueconfig.ControllerWebhook{Host: loopback, Port: new(int(webhook)), CertDir: c.certDir()},
			Health:         kueueconfig.ControllerHealth{HealthProbeBindAddress: health.address()},
			Metrics:        kueueconfig.ControllerMetrics{BindAddress: "0"},
			LeaderElection: &componentconfig.LeaderElectionConfiguration{LeaderElect: new(false)},
			Controller: &kueueconfig.ControllerConfigurationSpec{
				GroupKindConcurrency: map[string]int{"Workload.kueue.x-k8s.io": 5, "TrainJob.trainer.kubeflow.org": 5},
			},
		},
		ClientConnection: &kueueconfig.ClientConnection{QPS: &limit.QPS, Burst: &limit.Burst},
		Integrations:     &kueueconfig.Integrations{Frameworks: frameworks},
		FeatureGates:     map[string]bool{"VisibilityOnDemand": false}, // It would listen on all interfaces.
	}
}

func (c *Cluster) createKueueIdentity(ctx context.Context) error {
	if err := c.create(ctx,
		namespace(kueueNamespace),
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: kueueNamespace, Name: kueueconfig.DefaultWebhookSecretName}},
	); err != nil {
		return err
	}
	return c.signInAsAdminAccount(ctx, Kueue, kueueNamespace, kueueAccount)
}

// signInAsAdminAccount gives another project's controller its usual identity, with every right.
func (c *Cluster) signInAsAdminAccount(ctx context.Context, component Component, namespace, account string) error {
	if err := c.create(ctx,
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: account}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: account},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: namespace, Name: account}},
		},
	); err != nil {
		return err
	}
	return c.signIn(ctx, component, c.Config.Host, namespace, account)
}

// applyHubJobSetCRD gives a hub the CRD that Kueue watches, in the form that the hub chart offers.
func (c *Cluster) applyHubJobSetCRD(ctx context.Context) error {
	if c.role != hubRole || c.fleet.options.Operator == UpstreamTrainer || c.fleet.options.BesideHub {
		return nil
	}
	crd, err := readManifests(c.fleet.root, "charts/hub/files/jobset-crd.yaml")
	if err != nil {
		return err
	}
	return c.apply(ctx, crd...)
}

// applyKueueCRDs serves only the stored versions, so the conversion webhook is never called. Kueue
// still waits at its start until it has written its own CA into that webhook's settings.
func (c *Cluster) applyKueueCRDs(ctx context.Context, webhook port) error {
	crds, err := shippedManifests(ctx, tools.Kueue, "config/components/crd/bases/*.yaml")
	if err != nil {
		return err
	}
	for _, m := range crds {
		if err := edit(m, func(crd *apiextensionsv1.CustomResourceDefinition) {
			crd.Spec.Versions = slices.DeleteFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return !v.Storage })
			crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
				Strategy: apiextensionsv1.WebhookConverter,
				Webhook: &apiextensionsv1.WebhookConversion{
					ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: new(webhook.https() + "/convert")},
					ConversionReviewVersions: []string{"v1"},
				},
			}
		}); err != nil {
			return err
		}
	}
	return c.apply(ctx, crds...)
}
