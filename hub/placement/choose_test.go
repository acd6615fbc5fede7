package placement

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

type choice struct {
	workers []*worker
	request *Request
	// want is the chosen cluster, or else why is part of the explanation.
	want, why string
}

func checkChoices(t *testing.T, table map[string]choice) {
	for name, c := range table {
		t.Run(name, func(t *testing.T) {
			views, got := viewsOf(c.workers...), ""
			if chosen := Choose(views, c.request); chosen != nil {
				got = chosen.Name()
			}
			if got != c.want {
				t.Fatalf("chose %q, want %q", got, c.want)
			}
			if why := Explain(views, c.request); got == "" && !strings.Contains(why, c.why) {
				t.Errorf("explained %q, want %q in it", why, c.why)
			}
		})
	}
}

func TestChoose(t *testing.T) {
	one, queued := requestOf(podsOf(1, 1)), func(r *Request) { r.Queue = "q" }
	tainted := func(key string) func(*worker) {
		return func(w *worker) {
			w.room.NodeShapes[0].Taints = []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}}
		}
	}
	inZone := func(w *worker) { w.room.NodeShapes[0].Labels = map[string]string{"zone": "a"} }
	affinity := func(zones ...string) (pods Pods) {
		pods = podsOf(1, 1)
		pods.Affinity = &corev1.NodeSelector{}
		for _, zone := range zones {
			pods.Affinity.NodeSelectorTerms = append(pods.Affinity.NodeSelectorTerms, corev1.NodeSelectorTerm{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "zone", Operator: corev1.NodeSelectorOpIn, Values: []string{zone}}},
			})
		}
		return pods
	}
	checkChoices(t, map[string]choice{
		"the most room wins":           {workers: []*worker{workerOf("a", 1, 1), workerOf("b", 3)}, request: one, want: "b"},
		"a tie goes to the first":      {workers: []*worker{workerOf("a", 2), workerOf("b", 2)}, request: one, want: "a"},
		"the previous beats more room": {workers: []*worker{workerOf("a", 4), workerOf("b", 1)}, request: requestOf(podsOf(1, 1)).with(func(r *Request) { r.Previous = "b" }), want: "b"},
		"a pod does not span nodes":    {workers: []*worker{workerOf("a", 3, 3)}, request: requestOf(podsOf(1, 4)), why: "a: not enough free room for 1 pod of nvidia.com/gpu=4"},
		"all pods must fit":            {workers: []*worker{workerOf("a", 4, 4)}, request: requestOf(podsOf(3, 4)), why: "a: too small, even when empty, for 3 pods"},
		"two kinds of pod share nodes": {workers: []*worker{workerOf("a", 4, 1)}, request: requestOf(podsOf(1, 2), podsOf(1, 4)), why: "a: not enough free room"},
		"the largest pod goes first":   {workers: []*worker{workerOf("a", 4, 2)}, request: requestOf(podsOf(1, 2), podsOf(1, 4)), want: "a"},
		"an absurd request does not overflow": {workers: []*worker{workerOf("a", 4)}, why: "a: too small",
			request: requestOf(Pods{Count: 10000, Requests: corev1.ResourceList{gpu: resource.MustParse("9e30")}})},
		"no cluster":       {request: one, why: "no WorkerCluster is registered"},
		"no nodes":         {workers: []*worker{workerOf("a")}, request: one, why: "a: has no schedulable node"},
		"not ready":        {workers: []*worker{workerOf("a", 4).with(func(w *worker) { w.notReady = "Unreachable" })}, request: one, why: "a: not Ready (Unreachable)"},
		"draining":         {workers: []*worker{workerOf("a", 4).with(func(w *worker) { w.object.Spec.Drain = true })}, request: one, why: "a: draining"},
		"refused":          {workers: []*worker{workerOf("a", 4)}, request: requestOf(podsOf(1, 1)).with(func(r *Request) { r.Refusals = map[string]string{"a": "lacks x"} }), why: "a: lacks x"},
		"closed namespace": {workers: []*worker{workerOf("a", 4).with(func(w *worker) { w.room.Namespaces = nil })}, request: one, why: "a: namespace team is missing"},
		"a namespace that the hub may create": {request: one, want: "a",
			workers: []*worker{workerOf("a", 4).with(func(w *worker) { w.room.Namespaces, w.room.NewNamespaceLabels = nil, map[string]string{"x": "y"} })}},
		"an invalid namespaceSelector closes the cluster": {request: one, why: "a: its namespaceSelector is invalid", workers: []*worker{workerOf("a", 4).with(func(w *worker) {
			w.object.Spec.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "k", Operator: "Near"}}}
		})}},
		"every cluster has its name as a label": {workers: []*worker{workerOf("a", 4), workerOf("b", 1)}, want: "b",
			request: requestOf(podsOf(1, 1)).with(func(r *Request) { r.Selector = labels.Set{"trainyard.dev/name": "b"}.AsSelector() })},

		"a taint keeps pods off":               {workers: []*worker{workerOf("a", 4).with(tainted("reserved"))}, request: one, why: "a: no node matches"},
		"but not that of a requested resource": {workers: []*worker{workerOf("a", 4).with(tainted(string(gpu)))}, request: one, want: "a"},
		"nor one that is tolerated": {workers: []*worker{workerOf("a", 4).with(tainted("reserved"))}, want: "a",
			request: requestOf(Pods{Count: 1, Tolerations: []corev1.Toleration{{Key: "reserved", Operator: corev1.TolerationOpExists}}})},
		"nor one that a flavor tolerates": {request: requestOf(podsOf(1, 1)).with(queued), want: "a", workers: []*worker{workerOf("a", 4).withQuota(4).with(tainted("spot")).with(func(w *worker) {
			w.room.Queues[0].Tolerations = []corev1.Toleration{{Key: "spot", Operator: corev1.TolerationOpExists}}
		})}},
		"any affinity term will do":                 {workers: []*worker{workerOf("a", 4).with(inZone)}, request: requestOf(affinity("b", "a")), want: "a"},
		"but one must":                              {workers: []*worker{workerOf("a", 4).with(inZone)}, request: requestOf(affinity("b")), why: "a: no node matches"},
		"an omitted label is the worker's to judge": {workers: []*worker{workerOf("a", 4).with(func(w *worker) { w.room.OmittedLabels = []string{"zone"} })}, request: requestOf(affinity("b")), want: "a"},

		"autoscaleTo counts nodes to come": {workers: []*worker{workerOf("a").with(func(w *worker) { w.object.Spec.AutoscaleTo = gpus(16) })}, request: requestOf(podsOf(2, 8)), want: "a"},
		"less what is in use":              {workers: []*worker{workerOf("a", 3).with(func(w *worker) { w.object.Spec.AutoscaleTo = gpus(16) })}, request: requestOf(podsOf(2, 8)), why: "a: not enough free room"},

		"free quota beats free nodes":        {workers: []*worker{workerOf("a", 4, 4).withQuota(0), workerOf("b", 1).withQuota(1)}, request: requestOf(podsOf(1, 1)).with(queued), want: "b"},
		"a full queue still takes a job":     {workers: []*worker{workerOf("a", 0).withQuota(0)}, request: requestOf(podsOf(1, 1)).with(queued), want: "a"},
		"but not one that waits elsewhere":   {workers: []*worker{workerOf("a", 4).withQuota(0)}, request: requestOf(podsOf(1, 1)).with(queued).with(func(r *Request) { r.NeedsRoom = true }), why: "a: not enough"},
		"nor one that can never fit":         {workers: []*worker{workerOf("a", 4).withQuota(99)}, request: requestOf(podsOf(2, 4)).with(queued), why: "a: too small"},
		"the default queue must exist":       {workers: []*worker{workerOf("a", 4).withQuota(4).with(func(w *worker) { w.object.Spec.DefaultQueue = "other" })}, request: one, why: "a: has no LocalQueue other in namespace team"},
		"without Kueue a queue is no matter": {workers: []*worker{workerOf("a", 4)}, request: requestOf(podsOf(1, 1)).with(queued), want: "a"},
	})
}

func TestJobsInFlightAreAssumedToSpread(t *testing.T) {
	views := viewsOf(workerOf("a", 4, 4))
	views[0].Take(requestOf(podsOf(1, 1)).Load, 2)
	if Choose(views, requestOf(podsOf(1, 4))) != nil || Choose(views, requestOf(podsOf(2, 3))) == nil {
		t.Errorf("nodes are %v, want 3 GPUs free on each", views[0].nodes)
	}
}

func thousandClusters() []*View {
	var workers []*worker
	for i := range int64(1000) {
		workers = append(workers, workerOf(fmt.Sprintf("cluster-%04d", i), i%5, i%4, i%3, i%2, 4, 0).with(func(w *worker) {
			w.object.Labels = map[string]string{"region": "eu"}
			w.room.NodeShapes[0].Labels = map[string]string{"accelerator": "h100"}
		}))
	}
	return viewsOf(workers...)
}

func TestExplanationIsBoundedAndStartsWithSelectedClusters(t *testing.T) {
	why := Explain(thousandClusters(), requestOf(podsOf(9, 4)).with(func(r *Request) { r.Selector = labels.Set{"trainyard.dev/name": "cluster-0999"}.AsSelector() }))
	if len(why) > 2048 || !strings.HasPrefix(why, "no cluster can take the job: cluster-0999: too small") || !strings.HasSuffix(why, " other clusters") {
		t.Errorf("explained in %d bytes: %s", len(why), why)
	}
}

// BenchmarkChoose places one job among 1,000 clusters, all of which pass its selectors.
func BenchmarkChoose(b *testing.B) {
	views := thousandClusters()
	request := requestOf(Pods{Count: 2, Requests: gpus(2), NodeSelector: map[string]string{"accelerator": "h100"}})
	request.Selector = labels.Set{"region": "eu"}.AsSelector()
	for b.Loop() {
		if Choose(views, request) == nil {
			b.Fatal("no cluster was chosen")
		}
	}
}
