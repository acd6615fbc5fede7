package kueue_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/controller/constants"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
	"github.com/trainyard-dev/trainyard/test/multicluster/kit"
)

const (
	urgentClass = "urgent"
	// exampleQueue is the queue that examples/kueue defines for Trainyard's dispatch.
	exampleQueue = "research"
	// noQuota is how Kueue says that a job does not fit its queue now.
	noQuota = "insufficient unused quota for nvidia.com/gpu"
)

func inQueue(name string) kit.Option { return kit.Labelled(constants.QueueLabel, name) }

func priority(class string) kit.Option {
	return kit.Labelled(constants.WorkloadPriorityClassLabel, class)
}

// addQueue creates a ClusterQueue with these GPUs in each flavor, and a LocalQueue of its name.
func addQueue(ctx context.Context, cluster *fleet.Cluster, name string, gpus int64, flavors ...string) {
	GinkgoHelper()
	group := kueue.ResourceGroup{CoveredResources: []corev1.ResourceName{fleet.GPU}}
	for _, flavor := range flavors {
		group.Flavors = append(group.Flavors, kueue.FlavorQuotas{
			Name:      kueue.ResourceFlavorReference(flavor),
			Resources: []kueue.ResourceQuota{{Name: fleet.GPU, NominalQuota: *resource.NewQuantity(gpus, resource.DecimalSI)}},
		})
	}
	kit.Create(ctx, cluster, &kueue.ClusterQueue{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: kueue.ClusterQueueSpec{
		NamespaceSelector: &metav1.LabelSelector{},
		Preemption:        &kueue.ClusterQueuePreemption{WithinClusterQueue: kueue.PreemptionPolicyLowerPriority},
		ResourceGroups:    []kueue.ResourceGroup{group},
	}})
	kit.Create(ctx, cluster, &kueue.LocalQueue{
		ObjectMeta: metav1.ObjectMeta{Namespace: space.Name, Name: name},
		Spec:       kueue.LocalQueueSpec{ClusterQueue: kueue.ClusterQueueReference(name)},
	})
	awaitActive(ctx, cluster, name)
}

// awaitActive waits until a LocalQueue takes jobs.
func awaitActive(ctx context.Context, cluster *fleet.Cluster, name string) {
	GinkgoHelper()
	kit.Until(ctx, cluster, &kueue.LocalQueue{ObjectMeta: metav1.ObjectMeta{Namespace: space.Name, Name: name}}, func(g Gomega, queue *kueue.LocalQueue) {
		g.Expect(meta.IsStatusConditionTrue(queue.Status.Conditions, kueue.LocalQueueActive)).To(BeTrue(), "%v", queue.Status.Conditions)
	})
	if cluster != hub {
		awaitReported(ctx, cluster, space.Name, name)
	}
}

// reserved returns a function that reads how many GPUs of a ClusterQueue are taken.
func reserved(ctx context.Context, cluster *fleet.Cluster, queue string) func() int {
	return func() (gpus int) {
		for _, flavor := range kit.Get[kueue.ClusterQueue](ctx, cluster, named("", queue)).Status.FlavorsReservation {
			for _, usage := range flavor.Resources {
				if usage.Name == fleet.GPU {
					gpus += int(usage.Total.Value())
				}
			}
		}
		return gpus
	}
}

func workloads(ctx context.Context, cluster *fleet.Cluster, selectors ...client.ListOption) []kueue.Workload {
	GinkgoHelper()
	var list kueue.WorkloadList
	Expect(cluster.Client.List(ctx, &list, append(selectors, client.InNamespace(space.Name))...)).To(Succeed())
	return list.Items
}

// workloadOf returns the one Workload of the job, or of its copy, in a cluster.
func workloadOf(ctx context.Context, cluster *fleet.Cluster, job *trainerv1.TrainJob) *kueue.Workload {
	GinkgoHelper()
	found := workloads(ctx, cluster, client.MatchingLabels{constants.JobUIDLabel: string(kit.Get[trainerv1.TrainJob](ctx, cluster, job).UID)})
	Expect(found).To(HaveLen(1))
	return &found[0]
}

// setActive evicts a job, or queues it again, as an administrator would.
func setActive(ctx context.Context, cluster *fleet.Cluster, job *trainerv1.TrainJob, active bool) {
	GinkgoHelper()
	kit.Edit(ctx, cluster, workloadOf(ctx, cluster, job), func(workload *kueue.Workload) { workload.Spec.Active = &active })
}
