package fleet

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

// Link returns the proxy through which this hub reaches a worker. It is nil before the first
// Register or LinkKubeconfig for that worker, and with Options.DirectLinks.
func (c *Cluster) Link(worker string) *Proxy {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.links[worker]
}

// LinkKubeconfig returns a kubeconfig with which this hub reaches a worker: through its Link, as
// the worker chart's ServiceAccount for the hub. Each call makes a new token.
func (c *Cluster) LinkKubeconfig(ctx context.Context, worker *Cluster) ([]byte, error) {
	server, err := c.linkServer(worker)
	if err != nil {
		return nil, err
	}
	return worker.kubeconfigThrough(ctx, server, SystemNamespace, api.HubLinkName)
}

// Register gives this hub a WorkerCluster and a Secret, both with the worker's name. It replaces
// the kubeconfig if they exist, and does not wait: see AwaitReady.
func (c *Cluster) Register(ctx context.Context, worker *Cluster) error {
	if worker.tunnelled() && c == c.fleet.Hub {
		invitation, err := c.Invite(ctx, worker.Name)
		if err != nil {
			return err
		}
		return worker.Accept(ctx, invitation)
	}
	kubeconfig, err := c.LinkKubeconfig(ctx, worker)
	if err != nil {
		return err
	}
	if err := c.storeKubeconfig(ctx, SystemNamespace, worker.Name, kubeconfig); err != nil {
		return err
	}
	return c.create(ctx, &yardv1.WorkerCluster{
		ObjectMeta: metav1.ObjectMeta{Name: worker.Name},
		Spec:       yardv1.WorkerClusterSpec{KubeconfigSecretRef: yardv1.SecretReference{Name: worker.Name}},
	})
}

// AwaitReady waits until this hub's WorkerCluster of that name is Ready.
func (c *Cluster) AwaitReady(ctx context.Context, name string) error {
	return poll.Until(ctx, fmt.Sprintf("waiting for %s to see %s Ready", c.Name, name), func(ctx context.Context) error {
		if err := c.Controller().crash(); err != nil {
			return steps.Final(err)
		}
		var cluster yardv1.WorkerCluster
		if err := c.Client.Get(ctx, client.ObjectKey{Name: name}, &cluster); err != nil {
			return err
		}
		return isTrue(cluster.Status.Conditions, api.ConditionReady)
	})
}

func (c *Cluster) registerAll(ctx context.Context, workers []*Cluster) error {
	return steps.Each(ctx, workers, func(worker *Cluster, ctx context.Context) error {
		if err := c.Register(ctx, worker); err != nil {
			return err
		}
		if err := c.AwaitReady(ctx, worker.Name); err != nil {
			return err
		}
		c.fleet.report("%s: connected to %s", c.Name, worker.Name)
		return nil
	})
}

func (c *Cluster) linkServer(worker *Cluster) (string, error) {
	if c.fleet.options.DirectLinks {
		return worker.Config.Host, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.links[worker.Name] == nil {
		link, err := newProxy(c.fleet.ca, worker.apiPort)
		if err != nil {
			return "", err
		}
		c.links[worker.Name] = link
	}
	return c.links[worker.Name].URL, nil
}

func (c *Cluster) storeKubeconfig(ctx context.Context, namespace, name string, kubeconfig []byte) error {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	_, err := controllerutil.CreateOrUpdate(ctx, c.Client, secret, func() error {
		secret.Data = map[string][]byte{api.KubeconfigKey: kubeconfig}
		return nil
	})
	return err
}

func isTrue(conditions []metav1.Condition, conditionType string) error {
	condition := meta.FindStatusCondition(conditions, conditionType)
	switch {
	case condition == nil:
		return fmt.Errorf("it has no %s condition", conditionType)
	case condition.Status != metav1.ConditionTrue:
		return fmt.Errorf("%s: %s", condition.Reason, condition.Message)
	}
	return nil
}
