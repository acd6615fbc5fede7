package fleet

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/test/multicluster/steps"
)

const (
	// FlavorName is the ResourceFlavor of the ClusterQueue QueueName. It matches every node.
	FlavorName = "default"

	multiKueueName = "multikueue"
)

// createClusterQueue limits only GPUs: 8 on a worker and 16 on a hub.
func (c *Cluster) createClusterQueue(ctx context.Context) error {
	gpus := "8"
	if c.role == hubRole {
		gpus = "16"
	}
	queue := &kueue.ClusterQueue{
		ObjectMeta: metav1.ObjectMeta{Name: QueueName},
		Spec: kueue.ClusterQueueSpec{
			NamespaceSelector: &metav1.LabelSelector{},
			Preemption:        &kueue.ClusterQueuePreemption{WithinClusterQueue: kueue.PreemptionPolicyLowerPriority},
			ResourceGroups: []kueue.ResourceGroup{{
				CoveredResources: []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, GPU},
				Flavors: []kueue.FlavorQuotas{{
					Name: FlavorName,
					Resources: []kueue.ResourceQuota{
						{Name: corev1.ResourceCPU, NominalQuota: resource.MustParse("100k")},
						{Name: corev1.ResourceMemory, NominalQuota: resource.MustParse("1Pi")},
						{Name: GPU, NominalQuota: resource.MustParse(gpus)},
					},
				}},
			}},
		},
	}
	return c.create(ctx, &kueue.ResourceFlavor{ObjectMeta: metav1.ObjectMeta{Name: FlavorName}}, queue)
}

func (c *Cluster) createLocalQueue(ctx context.Context, namespace string) error {
	queue := &kueue.LocalQueue{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: QueueName},
		Spec:       kueue.LocalQueueSpec{ClusterQueue: QueueName},
	}
	if err := c.create(ctx, queue); err != nil {
		return err
	}
	return poll.Until(ctx, "waiting for "+c.Name+"'s LocalQueue in "+namespace, func(ctx context.Context) error {
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(queue), queue); err != nil {
			return err
		}
		return isTrue(queue.Status.Conditions, kueue.LocalQueueActive)
	})
}

// connectMultiKueue makes this hub's ClusterQueue dispatch to the workers. MultiKueue goes straight
// to their API servers, so cutting a Link does not affect it.
func (c *Cluster) connectMultiKueue(ctx context.Context, workers []*Cluster) error {
	if err := steps.Each(ctx, workers, func(worker *Cluster, ctx context.Context) error {
		return c.addMultiKueueCluster(ctx, worker)
	}); err != nil {
		return err
	}
	if err := c.create(ctx,
		&kueue.MultiKueueConfig{
			ObjectMeta: metav1.ObjectMeta{Name: multiKueueName},
			Spec:       kueue.MultiKueueConfigSpec{Clusters: names(workers)},
		},
		&kueue.AdmissionCheck{
			ObjectMeta: metav1.ObjectMeta{Name: multiKueueName},
			Spec: kueue.AdmissionCheckSpec{
				ControllerName: kueue.MultiKueueControllerName,
				Parameters: &kueue.AdmissionCheckParametersReference{
					APIGroup: kueue.GroupVersion.Group, Kind: "MultiKueueConfig", Name: multiKueueName,
				},
			},
		},
	); err != nil {
		return err
	}
	if err := c.requireMultiKueueCheck(ctx); err != nil {
		return err
	}
	c.fleet.report("%s: MultiKueue is connected", c.Name)
	return nil
}

func (c *Cluster) addMultiKueueCluster(ctx context.Context, worker *Cluster) error {
	kubeconfig, err := worker.ServiceAccountKubeconfig(ctx, kueueNamespace, kueueAccount)
	if err != nil {
		return err
	}
	if err := c.storeKubeconfig(ctx, kueueNamespace, worker.Name, kubeconfig); err != nil {
		return err
	}
	cluster := &kueue.MultiKueueCluster{
		ObjectMeta: metav1.ObjectMeta{Name: worker.Name},
		Spec: kueue.MultiKueueClusterSpec{ClusterSource: kueue.ClusterSource{
			KubeConfig: &kueue.KubeConfig{LocationType: kueue.SecretLocationType, Location: worker.Name},
		}},
	}
	if err := c.create(ctx, cluster); err != nil {
		return err
	}
	return poll.Until(ctx, "waiting for MultiKueue to reach "+worker.Name, func(ctx context.Context) error {
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(cluster), cluster); err != nil {
			return err
		}
		return isTrue(cluster.Status.Conditions, kueue.MultiKueueClusterActive)
	})
}

func (c *Cluster) requireMultiKueueCheck(ctx context.Context) error {
	queue := &kueue.ClusterQueue{ObjectMeta: metav1.ObjectMeta{Name: QueueName}}
	before := client.MergeFrom(queue.DeepCopy())
	queue.Spec.AdmissionChecksStrategy = &kueue.AdmissionChecksStrategy{
		AdmissionChecks: []kueue.AdmissionCheckStrategyRule{{Name: multiKueueName}},
	}
	if err := c.Client.Patch(ctx, queue, before); err != nil {
		return err
	}
	return poll.Until(ctx, "waiting for "+c.Name+"'s ClusterQueue to use MultiKueue", func(ctx context.Context) error {
		if err := c.Client.Get(ctx, client.ObjectKeyFromObject(queue), queue); err != nil {
			return err
		}
		current := slices.DeleteFunc(queue.Status.Conditions, func(condition metav1.Condition) bool {
			return condition.ObservedGeneration != queue.Generation
		})
		return isTrue(current, kueue.ClusterQueueActive)
	})
}
