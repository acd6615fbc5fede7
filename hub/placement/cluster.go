package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/trainyard-dev/trainyard/api"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

// Cluster is a worker as its WorkerCluster and its latest report describe it. It never changes.
type Cluster struct {
	name string
	// closed says why the cluster takes no job at all, if so.
	closed            string
	labels            labels.Set
	namespaceSelector labels.Selector
	defaultQueue      string
	ceiling           amounts

	namespaces        sets.Set[string]
	createsNamespaces bool
	counted           sets.Set[string]
	kueue             bool
	queues            map[queueKey]*yardv1.Queue
	// omitted tells whether the report may have left a node label out.
	omitted  func(label string) bool
	capacity amounts
	// empty is the cluster's nodes with nothing on them, and reported as they are now.
	empty, reported nodes
}

type queueKey struct{ namespace, name string }

// NewCluster describes a worker. NotReady is the reason why it is not Ready, or empty.
func NewCluster(object *yardv1.WorkerCluster, notReady string, room *yardv1.Room) *Cluster {
	c := &Cluster{
		name: object.Name, labels: labels.Merge(object.Labels, labels.Set{api.LabelClusterName: object.Name}),
		namespaceSelector: labels.Everything(), defaultQueue: object.Spec.DefaultQueue, ceiling: amountsOf(object.Spec.AutoscaleTo),
		namespaces: sets.New(room.Namespaces...), createsNamespaces: room.NewNamespaceLabels != nil, counted: sets.New(room.Counted...),
		kueue: room.Kueue, queues: map[queueKey]*yardv1.Queue{}, omitted: omittedBy(room), capacity: amounts{},
	}
	var err error
	if object.Spec.NamespaceSelector != nil {
		c.namespaceSelector, err = metav1.LabelSelectorAsSelector(object.Spec.NamespaceSelector)
	}
	switch scheduling := object.Scheduling(); {
	case scheduling != yardv1.SchedulingOpen:
		c.closed = map[yardv1.Scheduling]string{
			yardv1.SchedulingCordoned: "cordoned", yardv1.SchedulingDraining: "draining", yardv1.SchedulingDeleting: "being deleted",
		}[scheduling]
	case notReady != "":
		c.closed = fmt.Sprintf("not Ready (%s)", notReady)
	case object.Spec.Unreadable != "":
		c.closed = "its " + object.Spec.Unreadable
	case err != nil:
		c.closed = "its namespaceSelector is invalid: " + err.Error()
	}

	for i := range room.Queues {
		c.queues[queueKey{room.Queues[i].Namespace, room.Queues[i].Name}] = &room.Queues[i]
	}
	for _, reported := range room.NodeShapes {
		s := &shape{reported.Labels, reported.Taints}
		whole := nodeGroup{s, amountsOf(reported.Allocatable), 0}
		for _, free := range reported.Free {
			if free.Nodes > 0 {
				c.reported = append(c.reported, nodeGroup{s, amountsOf(free.Resources), int64(free.Nodes)})
				whole.count += int64(free.Nodes)
			}
		}
		c.empty = append(c.empty, whole)
		for name, amount := range whole.free {
			c.capacity.add(name, amount, whole.count)
		}
	}
	return c
}

func omittedBy(room *yardv1.Room) func(label string) bool {
	if !room.MoreOmittedLabels {
		return sets.New(room.OmittedLabels...).Has
	}
	kept := sets.New[string]()
	for _, shape := range room.NodeShapes {
		kept.Insert(slices.Collect(maps.Keys(shape.Labels))...)
	}
	return func(label string) bool { return !kept.Has(label) }
}

// queueOf returns the name of the LocalQueue that a job would join here, and that queue if it exists.
func (c *Cluster) queueOf(namespace, named string) (string, *yardv1.Queue) {
	if !c.kueue {
		return "", nil
	}
	if name := cmp.Or(named, c.defaultQueue); name != "" {
		return name, c.queues[queueKey{namespace, name}]
	}
	// Kueue sends unlabelled jobs to a queue of this name.
	if queue := c.queues[queueKey{namespace, "default"}]; queue != nil {
		return queue.Name, queue
	}
	return "", nil
}

// View is a cluster less the jobs that are on their way to its nodes.
type View struct {
	*Cluster
	nodes nodes
	// free and quota go below zero when more is on its way than there is room for.
	free  amounts
	quota map[string]amounts
	jobs  int
}

// NewView returns the cluster as reported.
func NewView(c *Cluster) *View {
	v := &View{Cluster: c, nodes: slices.Clone(c.reported), free: amounts{}, quota: map[string]amounts{}}
	for _, group := range c.reported {
		for name, amount := range group.free {
			v.free.add(name, amount, group.count)
		}
	}
	for queue := range maps.Values(c.queues) {
		if v.quota[queue.ClusterQueue] == nil {
			v.quota[queue.ClusterQueue] = amountsOf(queue.Free)
		}
	}
	return v
}

// Load is what a job puts on its cluster.
type Load struct {
	Demand    *Demand
	Namespace string
	// Queue is the LocalQueue that the job names, if any.
	Queue string
}

// Take subtracts a number of jobs that the report does not show yet.
func (v *View) Take(load Load, jobs int64) {
	_, queue := v.queueOf(load.Namespace, load.Queue)
	for _, n := range load.Demand.total {
		v.free.add(n.name, n.amount, -jobs)
		if queue != nil {
			if _, limited := v.quota[queue.ClusterQueue][n.name]; limited {
				v.quota[queue.ClusterQueue].add(n.name, n.amount, -jobs)
			}
		}
	}
	for i := range load.Demand.sets {
		set := &load.Demand.sets[i]
		v.nodes, _ = v.nodes.take(set, set.count*jobs, v.filter(queue))
	}
}

func (c *Cluster) filter(queue *yardv1.Queue) nodeFilter {
	var added []corev1.Toleration
	if queue != nil {
		added = queue.Tolerations
	}
	return nodeFilter{c.omitted, added}
}
