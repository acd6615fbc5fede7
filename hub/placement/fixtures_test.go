package placement

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

const gpu corev1.ResourceName = "nvidia.com/gpu"

func gpus(n int64) corev1.ResourceList {
	return corev1.ResourceList{gpu: *resource.NewQuantity(n, resource.DecimalSI)}
}

func nodeWith(n int64) corev1.ResourceList {
	list := gpus(n)
	list[corev1.ResourceCPU], list[corev1.ResourcePods] = resource.MustParse("32"), resource.MustParse("1M")
	return list
}

// worker is a cluster under construction.
type worker struct {
	object   yardv1.WorkerCluster
	room     yardv1.Room
	notReady string
}

// workerOf has one node of 4 GPUs for each number, with that many free.
func workerOf(name string, free ...int64) *worker {
	w := &worker{object: yardv1.WorkerCluster{ObjectMeta: metav1.ObjectMeta{Name: name}}, room: yardv1.Room{Namespaces: []string{"team"}}}
	if len(free) > 0 {
		w.room.NodeShapes = []yardv1.NodeShape{{Allocatable: nodeWith(4)}}
	}
	for _, n := range free {
		w.room.NodeShapes[0].Free = append(w.room.NodeShapes[0].Free, yardv1.FreeNodes{Nodes: 1, Resources: nodeWith(n)})
	}
	return w
}

func (w *worker) with(change func(*worker)) *worker {
	change(w)
	return w
}

func (w *worker) withQuota(free int64) *worker {
	w.room.Kueue, w.room.Queues = true, []yardv1.Queue{{Namespace: "team", Name: "q", ClusterQueue: "cq", Active: true, Free: gpus(free)}}
	return w
}

func (w *worker) cluster() *Cluster { return NewCluster(&w.object, w.notReady, &w.room) }

func viewsOf(workers ...*worker) (views []*View) {
	for _, w := range workers {
		views = append(views, NewView(w.cluster()))
	}
	return views
}

func requestOf(all ...Pods) *Request {
	return &Request{Load: Load{Demand: NewDemand(all...), Namespace: "team"}, Selector: labels.Everything()}
}

func podsOf(count, each int64) Pods { return Pods{Count: count, Requests: gpus(each)} }

func (r *Request) with(change func(*Request)) *Request {
	change(r)
	return r
}
