package fleet

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

// runtimeExample is the manifest of the runtime RuntimeName, relative to the checkout.
const runtimeExample = "examples/torch-distributed.yaml"

// CreateNamespace calls Cluster.CreateNamespace on every cluster.
func (f *Fleet) CreateNamespace(ctx context.Context, name string) error {
	return steps.Each(ctx, f.Clusters(), func(c *Cluster, ctx context.Context) error { return c.CreateNamespace(ctx, name) })
}

// CreateNamespace makes a namespace, new or not, ready for jobs. It gets the LocalQueue QueueName
// if the cluster runs Kueue. On a worker it is opened to the hub and, if the worker's controller
// is running, the call returns once its report says so.
func (c *Cluster) CreateNamespace(ctx context.Context, name string) error {
	if err := c.create(ctx, namespace(name)); err != nil {
		return err
	}
	// Pods need this ServiceAccount, and the controller manager may be slow to make it.
	if err := c.create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "default"}}); err != nil {
		return err
	}
	if c.Process(Kueue) != nil {
		if err := c.createLocalQueue(ctx, name); err != nil {
			return err
		}
	}
	if c.role != workerRole {
		return nil
	}
	return c.openToHub(ctx, name)
}

func (c *Cluster) openToHub(ctx context.Context, name string) error {
	opened := namespace(name)
	opened.Labels = map[string]string{api.LabelHubAccess: "true"}
	if err := c.Client.Patch(ctx, opened, client.MergeFrom(namespace(name))); err != nil {
		return err
	}
	controller := c.Controller()
	if c.fleet.options.Operator != Trainyard || controller == nil {
		return nil
	}
	return poll.Until(ctx, "waiting for "+c.Name+" to report the namespace "+name, func(ctx context.Context) error {
		if err := controller.crash(); err != nil {
			return steps.Final(err)
		}
		if controller.PID() == 0 {
			return nil
		}
		var report yardv1.WorkerReport
		if err := c.Client.Get(ctx, client.ObjectKey{Name: yardv1.WorkerReportName}, &report); err != nil {
			return err
		}
		if !slices.Contains(report.Status.Namespaces, name) {
			return errors.New("the WorkerReport does not list it")
		}
		return nil
	})
}

// furnish adds what needs running controllers: queues, the runtime, and the namespace default.
func (c *Cluster) furnish(ctx context.Context) error {
	if c.Process(Kueue) != nil {
		if err := c.createClusterQueue(ctx); err != nil {
			return err
		}
	}
	// Trainyard's workers need no runtime, but MultiKueue's do.
	if c.Controller() != nil && (c.role == hubRole || c.fleet.options.Kueue == MultiKueue) {
		if err := c.InstallRuntime(ctx); err != nil {
			return err
		}
	}
	return c.CreateNamespace(ctx, metav1.NamespaceDefault)
}

// InstallRuntime applies the ClusterTrainingRuntime RuntimeName. Hubs have it from the start; a
// worker needs it only for jobs submitted straight to it.
func (c *Cluster) InstallRuntime(ctx context.Context) error {
	runtime, err := readManifests(c.fleet.root, runtimeExample)
	if err != nil {
		return err
	}
	return c.apply(ctx, runtime...)
}

func namespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
}
