package placement

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

func cpus(amount string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

func (w *worker) withPolicy(policy yardv1.NamespacePolicy) *worker {
	if policy.Namespace == "" {
		policy.Namespace = "team"
	}
	w.room.Policies = append(w.room.Policies, policy)
	return w
}

func TestRoomIsWhatTheWorkerWouldGive(t *testing.T) {
	type policy = yardv1.NamespacePolicy
	one, inZone := requestOf(podsOf(1, 1)), yardv1.NodeRules{NodeSelector: map[string]string{"zone": "a"}}
	tolerant := yardv1.NodeRules{Tolerations: []corev1.Toleration{{Key: "sandbox", Operator: corev1.TolerationOpExists}}}
	tainted := func(w *worker) {
		w.room.NodeShapes[0].Taints = []corev1.Taint{{Key: "sandbox", Effect: corev1.TaintEffectNoSchedule}}
	}
	class := func(rules yardv1.NodeRules, overhead corev1.ResourceList) func(*worker) {
		return func(w *worker) {
			w.room.RuntimeClasses = []yardv1.RuntimeClass{{Name: "sandbox", NodeRules: rules, Overhead: overhead}}
		}
	}
	sandboxed := requestOf(Pods{Count: 1, Requests: gpus(1), RuntimeClass: "sandbox"})
	claiming := requestOf(Pods{Count: 2, ClaimTemplates: []string{"three"}})
	threeGPUs := policy{ClaimTemplates: map[string]corev1.ResourceList{"three": gpus(3)}}
	preemptible := func(w *worker) {
		w.room.PriorityClasses = []yardv1.PriorityClass{{Name: "low", Value: 1}, {Name: "high", Value: 9}}
		w.room.NodeShapes[0].Free[0].Preempted = []yardv1.Preempted{{Priority: 9, Resources: nodeWith(4)}}
	}
	at := func(class string) *Request { return requestOf(Pods{Count: 1, Requests: gpus(4), PriorityClass: class}) }
	checkChoices(t, map[string]choice{
		"a RuntimeClass tolerates":     {workers: []*worker{workerOf("a", 4).with(tainted).with(class(tolerant, nil))}, request: sandboxed, want: "a"},
		"only for the pods that ask":   {workers: []*worker{workerOf("a", 4).with(tainted).with(class(tolerant, nil))}, request: one, why: "a: no node matches"},
		"it selects nodes":             {workers: []*worker{workerOf("a", 4).with(class(inZone, nil))}, request: sandboxed, why: "a: no node matches"},
		"and has an overhead":          {workers: []*worker{workerOf("a", 4).with(class(tolerant, cpus("33")))}, request: sandboxed, why: "for 1 pod of cpu=33 nvidia.com/gpu=1"},
		"a namespace tolerates":        {workers: []*worker{workerOf("a", 4).with(tainted).withPolicy(policy{NodeRules: tolerant})}, request: one, want: "a"},
		"and selects nodes":            {workers: []*worker{workerOf("a", 4).withPolicy(policy{NodeRules: inZone})}, request: one, why: "a: no node matches"},
		"but not for other namespaces": {workers: []*worker{workerOf("a", 4).withPolicy(policy{Namespace: "other", NodeRules: inZone})}, request: one, want: "a"},
		"a LimitRange fills in each container": {workers: []*worker{workerOf("a", 4).withPolicy(policy{DefaultRequests: cpus("20")})}, why: "for 1 pod of cpu=40",
			request: requestOf(Pods{Count: 1, Unrequested: map[corev1.ResourceName]int64{corev1.ResourceCPU: 2}})},
		"a ResourceQuota is used up": {workers: []*worker{workerOf("a", 4).withPolicy(policy{Quota: gpus(1), FreeQuota: gpus(0)})}, request: one, why: "a: not enough is left of the namespace's ResourceQuota"},
		"or too small":               {workers: []*worker{workerOf("a", 4).withPolicy(policy{Quota: gpus(0), FreeQuota: gpus(0)})}, request: one, why: "ResourceQuota there is too small"},
		"a claim's devices count":    {workers: []*worker{workerOf("a", 4, 2).withPolicy(threeGPUs), workerOf("b", 3, 3).withPolicy(threeGPUs)}, request: claiming, want: "b"},

		"a pod may preempt":          {workers: []*worker{workerOf("a", 0).with(preemptible)}, request: at("high"), want: "a"},
		"but only lesser ones":       {workers: []*worker{workerOf("a", 0).with(preemptible)}, request: at("low"), why: "a: not enough free room"},
		"and idle nodes come first":  {workers: []*worker{workerOf("a", 0).with(preemptible), workerOf("b", 4)}, request: at("high"), want: "b"},
		"a DaemonSet never gives up": {workers: []*worker{workerOf("a", 3).with(func(w *worker) { w.room.NodeShapes[0].Free[0].Eventual = nodeWith(3) })}, request: at(""), why: "a: its DaemonSets"},

		"nodes that reject pods are avoided": {workers: []*worker{workerOf("a", 4).withPolicy(policy{Rejection: "OutOfcpu"})}, request: one, why: "keep rejecting pods (OutOfcpu)"},
		"and are the last choice of others":  {workers: []*worker{workerOf("a", 4).withPolicy(policy{Namespace: "other", Rejection: "x"}), workerOf("b", 1)}, request: one, want: "b"},
	})
}

func TestAQueueMustBeAbleToAdmit(t *testing.T) {
	queued := func(pods Pods) *Request { return requestOf(pods).with(func(r *Request) { r.Queue = "q" }) }
	queue := func(change func(*yardv1.Queue)) func(*worker) { return func(w *worker) { change(&w.room.Queues[0]) } }
	noGPUs := queue(func(q *yardv1.Queue) { q.Free = cpus("8") })
	checkChoices(t, map[string]choice{
		"one without GPUs comes last": {workers: []*worker{workerOf("a", 4).withQuota(0).with(noGPUs), workerOf("b", 0).withQuota(0)}, request: queued(podsOf(1, 1)), want: "b"},
		"its quota is too small": {workers: []*worker{workerOf("a", 4, 4).withQuota(4).with(queue(func(q *yardv1.Queue) { q.Most = gpus(4) }))},
			request: queued(podsOf(2, 4)), why: "a: the quota of its queue q is too small"},
		"it excludes the namespace": {workers: []*worker{workerOf("a", 4).withQuota(4).with(queue(func(q *yardv1.Queue) { q.Active, q.Excluded = false, true }))},
			request: queued(podsOf(1, 1)), why: "a: its ClusterQueue cq does not admit namespace team"},
		"quota without nodes would half start the job": {workers: []*worker{workerOf("a", 4, 0).withQuota(8)}, request: queued(podsOf(2, 4)), why: "a: not enough free room"},
	})
}

func TestWhatDecidesBetweenClustersWithRoom(t *testing.T) {
	packed := func(preferences ...string) *Request {
		return requestOf(podsOf(1, 2)).with(func(r *Request) {
			r.Pack = true
			for _, name := range preferences {
				r.Preferences = append(r.Preferences, labels.Set{"trainyard.dev/name": name}.AsSelector())
			}
		})
	}
	preferred := func(w *worker) { w.object.Spec.Preference = 1 }
	grows := func(w *worker) { w.object.Spec.AutoscaleTo = gpus(64) }
	resumes := func(r *Request) { r.Previous, r.Resumes, r.Only = "a", true, "a" }
	checkChoices(t, map[string]choice{
		"the tightest that fits":          {workers: []*worker{workerOf("a", 4), workerOf("b", 3), workerOf("c", 1, 1)}, request: packed(), want: "b"},
		"the cluster's preference":        {workers: []*worker{workerOf("a", 2), workerOf("b", 4).with(preferred)}, request: packed(), want: "b"},
		"the job's beats that":            {workers: []*worker{workerOf("a", 4), workerOf("b", 2).with(preferred), workerOf("c", 2)}, request: packed("nowhere", "a", "c"), want: "a"},
		"neither makes a job wait":        {workers: []*worker{workerOf("a", 1).with(preferred), workerOf("b", 4)}, request: packed("a"), want: "b"},
		"or buys nodes beside idle ones":  {workers: []*worker{workerOf("a").with(grows).with(preferred), workerOf("b", 4)}, request: packed("a"), want: "b"},
		"a resumed job ignores a cordon":  {workers: []*worker{workerOf("a", 4).with(func(w *worker) { w.object.Spec.Unschedulable = true })}, request: packed().with(resumes), want: "a"},
		"and waits for its own cluster":   {workers: []*worker{workerOf("a", 1), workerOf("b", 4)}, request: packed().with(resumes), why: "the job: a: not enough free room"},
		"a job asked to go to no cluster": {workers: []*worker{workerOf("b", 4)}, request: packed().with(func(r *Request) { r.Only = "c" }), why: "no WorkerCluster is named c"},
	})
}

func TestPodsAreDescribedInASentence(t *testing.T) {
	for want, pods := range map[string][]Pods{
		"3 pods":                     {{Count: 2}, {Count: 1}},
		"3 pods of nvidia.com/gpu=4": {podsOf(2, 4), podsOf(1, 4)},
		"2 pods of nvidia.com/gpu=4 and 1 pod without requests": {podsOf(2, 4), {Count: 1}},
	} {
		if got := NewDemand(pods...).description; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
