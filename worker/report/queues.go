package report

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/requeue"
	"github.com/trainyard-dev/trainyard/internal/resources"
)

// describeQueues lists the LocalQueues of the open namespaces, which are sorted, and tells
// whether that is all of them.
func describeQueues(ctx context.Context, cached client.Reader, open []string, namespaces []corev1.Namespace) (_ []yardv1.Queue, all bool, _ error) {
	var local kueue.LocalQueueList
	var cluster kueue.ClusterQueueList
	var flavors kueue.ResourceFlavorList
	if err := errors.Join(cached.List(ctx, &local), cached.List(ctx, &cluster), cached.List(ctx, &flavors)); err != nil {
		return nil, false, err
	}
	rooms, admits, labelsOf := map[string]yardv1.Queue{}, map[string]labels.Selector{}, map[string]labels.Set{}
	for i := range namespaces {
		labelsOf[namespaces[i].Name] = namespaces[i].Labels
	}
	for i := range cluster.Items {
		// Kueue refuses a selector that does not parse, and takes none for no namespace.
		admits[cluster.Items[i].Name], _ = metav1.LabelSelectorAsSelector(cluster.Items[i].Spec.NamespaceSelector)
		rooms[cluster.Items[i].Name] = roomOf(&cluster.Items[i], flavors.Items)
	}
	var queues []yardv1.Queue
	for i := range local.Items {
		item := &local.Items[i]
		if _, isOpen := slices.BinarySearch(open, item.Namespace); isOpen {
			queue := rooms[string(item.Spec.ClusterQueue)]
			queue.Namespace, queue.Name, queue.ClusterQueue = item.Namespace, item.Name, string(item.Spec.ClusterQueue)
			queue.Excluded = admits[queue.ClusterQueue] != nil && !admits[queue.ClusterQueue].Matches(labelsOf[item.Namespace])
			queue.Active = !queue.Excluded && meta.IsStatusConditionTrue(item.Status.Conditions, kueue.LocalQueueActive)
			queues = append(queues, queue)
		}
	}
	slices.SortFunc(queues, func(a, b yardv1.Queue) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	kept := fairShare(queues)
	return kept, len(kept) == len(queues), nil
}

// queuesBudget bounds the queues of a report, in bytes of JSON.
const queuesBudget = 512 << 10

// fairShare takes queues from each namespace in turn, so that many in one push out no other's.
func fairShare(queues []yardv1.Queue) (kept []yardv1.Queue) {
	var turns requeue.Fair[yardv1.Queue]
	for _, queue := range queues {
		turns.Add(queue.Namespace, queue)
	}
	for size := 0; turns.Len() > 0 && len(kept) < yardv1.MaxQueues; {
		queue := turns.Pop()
		if size += sizeOf(queue); size > queuesBudget {
			break
		}
		kept = append(kept, queue)
	}
	return kept
}

func roomOf(queue *kueue.ClusterQueue, flavors []kueue.ResourceFlavor) (room yardv1.Queue) {
	var quota, reserved corev1.ResourceList
	var unlimited []corev1.ResourceName
	room.Most = corev1.ResourceList{}
	for _, group := range queue.Spec.ResourceGroups {
		for _, flavor := range group.Flavors {
			for _, resource := range flavor.Resources {
				quota = resources.Add(quota, corev1.ResourceList{resource.Name: resource.NominalQuota}, 1)
				most := resources.Bound(resource.NominalQuota).DeepCopy()
				if queue.Spec.CohortName != "" && resource.BorrowingLimit == nil {
					unlimited = append(unlimited, resource.Name)
				} else if queue.Spec.CohortName != "" {
					most.Add(resources.Bound(*resource.BorrowingLimit))
				}
				if most.Cmp(room.Most[resource.Name]) >= 0 {
					room.Most[resource.Name] = most
				}
			}
			if i := slices.IndexFunc(flavors, func(f kueue.ResourceFlavor) bool { return f.Name == string(flavor.Name) }); i >= 0 {
				room.Tolerations = append(room.Tolerations, flavors[i].Spec.Tolerations...)
			}
		}
	}
	for _, flavor := range queue.Status.FlavorsReservation {
		for _, resource := range flavor.Resources {
			reserved = resources.Add(reserved, corev1.ResourceList{resource.Name: resource.Total}, 1)
		}
	}
	for _, name := range unlimited {
		delete(room.Most, name)
	}
	room.Free = resources.Left(quota, reserved)
	return room
}
