package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

// Cluster is a worker as its WorkerCluster and its latest report describe it. It never changes.
type Cluster struct {
	name string
	// closed says why the cluster takes no job at all, if so.
	closed string
	// down is true if that is for not being Ready.
	down              bool
	labels            labels.Set
	namespaceSelector labels.Selector
	defaultQueue      string
	ceiling           amounts
	preference        int32

	namespaces        sets.Set[string]
	createsNamespaces bool
	counted           sets.Set[string]
	kueue             bool
	queues            map[queueKey]*yardv1.Queue
	packs             bool

	runtimeClasses map[string]yardv1.RuntimeClass
	priorities     map[string]int32
	policies       map[string]*yardv1.NamespacePolicy
	// rejecting is true if its nodes keep rejecting the pods of any namespace.
	rejecting bool
	// admissions keeps the answers of admitted.
	admissions sync.Map

	// omitted tells whether the report may have left a node label out.
	omitted  func(label string) bool
	capacity amounts
	// The cluster's nodes: with nothing on them, with only the pods that never end, and as they are now.
	empty, eventual, reported nodes
	// reportedTiers are by rising priority.
	reportedTiers []tier
}

// tier is the nodes as a pod of some priority finds them, having preempted all that it may.
type tier struct {
	priority int32
	nodes    nodes
}

type queueKey struct{ namespace, name string }

// NewCluster describes a worker. NotReady is the reason why it is not Ready, or empty.
func NewCluster(object *yardv1.WorkerCluster, notReady string, room *yardv1.Room) *Cluster {
	c := &Cluster{
		name: object.Name, labels: object.SelectorLabels(), preference: object.Spec.Preference, packs: room.PacksPods,
		runtimeClasses: map[string]yardv1.RuntimeClass{}, priorities: map[string]int32{}, policies: map[string]*yardv1.NamespacePolicy{},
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
		c.closed, c.down = fmt.Sprintf("not Ready (%s)", notReady), true
	case object.Spec.Unreadable != "":
		c.closed = "its " + object.Spec.Unreadable
	case err != nil:
		c.closed = "its namespaceSelector is invalid: " + err.Error()
	}

	for i := range room.Queues {
		c.queues[queueKey{room.Queues[i].Namespace, room.Queues[i].Name}] = &room.Queues[i]
	}
	for _, class := range room.RuntimeClasses {
		c.runtimeClasses[class.Name] = class
	}
	for _, class := range room.PriorityClasses {
		c.priorities[class.Name] = class.Value
	}
	for i := range room.Policies {
		c.policies[room.Policies[i].Namespace], c.rejecting = &room.Policies[i], c.rejecting || room.Policies[i].Rejection != ""
	}
	c.reportedTiers = tiersOf(room)
	for i := range room.NodeShapes {
		c.addNodes(&room.NodeShapes[i])
	}
	return c
}

func tiersOf(room *yardv1.Room) (tiers []tier) {
	priorities := sets.New[int32]()
	for _, shape := range room.NodeShapes {
		for _, group := range shape.Free {
			for _, preempted := range group.Preempted {
				priorities.Insert(preempted.Priority)
			}
		}
	}
	for _, priority := range sets.List(priorities)[:min(len(priorities), yardv1.MaxPriorities)] {
		tiers = append(tiers, tier{priority: priority})
	}
	return tiers
}

func (c *Cluster) addNodes(reported *yardv1.NodeShape) {
	plain := &shape{reported.Labels, reported.Taints, amountsOf(reported.Allocatable)}
	whole := nodeGroup{plain, plain.eventual, 0}
	for _, free := range reported.Free {
		if free.Nodes <= 0 {
			continue
		}
		group := nodeGroup{plain, amountsOf(free.Resources), int64(free.Nodes)}
		if len(free.Eventual) > 0 {
			group.shape = &shape{reported.Labels, reported.Taints, amountsOf(free.Eventual)}
		}
		whole.count += group.count
		c.reported, c.eventual = append(c.reported, group), append(c.eventual, nodeGroup{group.shape, group.shape.eventual, group.count})
		for i, t := range c.reportedTiers {
			if j := slices.IndexFunc(free.Preempted, func(p yardv1.Preempted) bool { return p.Priority == t.priority }); j >= 0 {
				group.free = amountsOf(free.Preempted[j].Resources)
			}
			c.reportedTiers[i].nodes = append(t.nodes, group)
		}
	}
	c.empty = append(c.empty, whole)
	for name, amount := range whole.free {
		c.capacity.add(name, amount, whole.count)
	}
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

// Name returns the cluster's name.
func (c *Cluster) Name() string { return c.name }

func (c *Cluster) filter(queue *yardv1.Queue) nodeFilter {
	var added []corev1.Toleration
	if queue != nil {
		added = queue.Tolerations
	}
	return nodeFilter{c.omitted, added, c.packs}
}
