package operator

import (
	"context"
	"fmt"
	"slices"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
)

const (
	trainerLease    = "trainer.kubeflow.org"
	trainerWebhooks = "validator.trainer.kubeflow.org"
	besideHubAdvice = "to have both here, set besideHub=true in the worker's chart"
	oneController   = "a cluster can have only one TrainJob controller, or jobs would run twice"
)

// checkInstall runs before a chart is applied, and so also refuses the other chart while that is not running.
func checkInstall(ctx context.Context, config *rest.Config, o *Options) error {
	live, err := client.New(config, client.Options{})
	if err != nil {
		return err
	}
	other := api.HubName
	if o.Name == api.HubName {
		other = api.WorkerName
	}
	switch err := live.Get(ctx, client.ObjectKey{Name: other}, &admissionregistrationv1.ValidatingWebhookConfiguration{}); {
	case err == nil:
		return fmt.Errorf("refusing to install: this cluster has %s, and %s; %s", other, oneController, besideHubAdvice)
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("looking for other TrainJob controllers: %w", err)
	}
	return checkSoleController(ctx, live, o.Name, o.Namespace, time.Now())
}

// checkSoleController fails if another TrainJob controller is installed or holds its leader Lease.
func checkSoleController(ctx context.Context, live client.Reader, own, namespace string, now time.Time) error {
	for _, rival := range []struct{ lease, name, advice string }{
		{trainerLease, "Kubeflow Trainer's controller", "follow docs/migration.md to replace it"},
		{api.HubName, "Trainyard's hub", besideHubAdvice},
		{api.WorkerName, "Trainyard's worker", besideHubAdvice},
	} {
		if rival.lease == own {
			continue
		}
		var leases coordinationv1.LeaseList
		if err := live.List(ctx, &leases, client.MatchingFields{"metadata.name": rival.lease}); err != nil {
			return fmt.Errorf("looking for other TrainJob controllers: %w", err)
		}
		trusted, err := homesOf(ctx, live, rival.lease)
		if err != nil {
			return err
		}
		for _, lease := range leases.Items {
			if lease.Namespace != namespace && !slices.Contains(trusted, lease.Namespace) {
				continue
			}
			lasts := time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
			if ptr.Deref(lease.Spec.HolderIdentity, "") != "" && lease.Spec.RenewTime != nil && now.Before(lease.Spec.RenewTime.Add(lasts)) {
				return fmt.Errorf("refusing to start: %s runs in this cluster (it holds the Lease %s/%s), and %s; %s",
					rival.name, lease.Namespace, lease.Name, oneController, rival.advice)
			}
		}
	}

	switch err := live.Get(ctx, client.ObjectKey{Name: trainerWebhooks}, &admissionregistrationv1.ValidatingWebhookConfiguration{}); {
	case err == nil:
		return fmt.Errorf("refusing to start: Kubeflow Trainer is installed in this cluster (it has the ValidatingWebhookConfiguration %s), and %s; "+
			"follow docs/migration.md to replace it", trainerWebhooks, oneController)
	case !apierrors.IsNotFound(err):
		return fmt.Errorf("looking for Kubeflow Trainer: %w", err)
	}
	return nil
}

// homesOf returns the namespaces where a rival may be installed. Anywhere else, a tenant could
// have made its Lease.
func homesOf(ctx context.Context, live client.Reader, rival string) ([]string, error) {
	homes := []string{api.DefaultNamespace, "kubeflow-system", "kubeflow"}
	var webhooks admissionregistrationv1.ValidatingWebhookConfiguration
	if err := live.Get(ctx, client.ObjectKey{Name: rival}, &webhooks); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("looking for other TrainJob controllers: %w", err)
	}
	for _, webhook := range webhooks.Webhooks {
		if service := webhook.ClientConfig.Service; service != nil {
			homes = append(homes, service.Namespace)
		}
	}
	return homes, nil
}
