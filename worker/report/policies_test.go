package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
)

func amounts(pairs ...string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for _, pair := range pairs {
		name, amount, _ := strings.Cut(pair, "=")
		list[corev1.ResourceName(name)] = resource.MustParse(amount)
	}
	return list
}

func TestPoliciesAreWhatAdmissionAddsAndRefuses(t *testing.T) {
	var o policyObjects
	in := metav1.ObjectMeta{Namespace: "team"}
	o.namespaces.Items = []corev1.Namespace{
		{ObjectMeta: metav1.ObjectMeta{Name: "team", Annotations: map[string]string{nodeSelectorKey: "pool=a", tolerationsKey: `[{"key": "spot"}]`}}},
		{ObjectMeta: metav1.ObjectMeta{Name: "malformed", Annotations: map[string]string{nodeSelectorKey: "a in (b)", tolerationsKey: "["}}},
		{ObjectMeta: metav1.ObjectMeta{Name: "closed", Annotations: map[string]string{nodeSelectorKey: "pool=b"}}},
		{ObjectMeta: metav1.ObjectMeta{Name: "vast", Annotations: map[string]string{tolerationsKey: fmt.Sprintf(`[{"key": %q}]`, strings.Repeat("k", policiesBudget))}}},
	}
	o.limits.Items = []corev1.LimitRange{{ObjectMeta: in, Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypeContainer, DefaultRequest: amounts("cpu=2")}}}}}
	o.quotas.Items = []corev1.ResourceQuota{
		{ObjectMeta: in, Status: corev1.ResourceQuotaStatus{Hard: amounts("requests.nvidia.com/gpu=8", "count/pods=9", "secrets=1"), Used: amounts("requests.nvidia.com/gpu=7")}},
		{ObjectMeta: in, Status: corev1.ResourceQuotaStatus{Hard: amounts("requests.nvidia.com/gpu=4")}},
		{ObjectMeta: in, Spec: corev1.ResourceQuotaSpec{Scopes: []corev1.ResourceQuotaScope{corev1.ResourceQuotaScopeBestEffort}}, Status: corev1.ResourceQuotaStatus{Hard: amounts("pods=0")}},
	}
	g := NewWithT(t)
	kept, whole := o.describe([]string{"malformed", "team", "vast"}).list()
	g.Expect(whole).To(BeFalse())
	g.Expect(json.Marshal(kept)).To(MatchJSON(`[{"namespace": "team", "nodeSelector": {"pool": "a"}, "tolerations": [{"key": "spot"}], "defaultRequests": {"cpu": "2"},
		"quota": {"nvidia.com/gpu": "4", "pods": "9"}, "freeQuota": {"nvidia.com/gpu": "1", "pods": "9"}}]`))
}

func TestANodeReportsWhatPreemptionAndPatienceWouldFree(t *testing.T) {
	class := func(name string, value int32, policy corev1.PreemptionPolicy) schedulingv1.PriorityClass {
		return schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Value: value, PreemptionPolicy: &policy}
	}
	g := NewWithT(t)
	classes, priorities := describePriorities([]schedulingv1.PriorityClass{
		class("high", 9, corev1.PreemptLowerPriority), class("polite", 5, corev1.PreemptNever), class("system-node-critical", 2_000_001_000, corev1.PreemptLowerPriority),
	})
	g.Expect(classes).To(Equal([]yardv1.PriorityClass{{}, {Name: "high", Value: 9}}))

	filler, ordinary, daemon := pod("n", 1000, corev1.PodRunning), pod("n", 2000, corev1.PodRunning), pod("n", 4000, corev1.PodRunning)
	filler.Spec.Priority, daemon.Spec.Priority, daemon.Spec.RestartPolicy = new(int32(-1)), new(int32(9)), corev1.RestartPolicyAlways
	room := describeNodes([]corev1.Node{node("n")}, []*corev1.Pod{filler, ordinary, daemon}, priorities, nil)
	g.Expect(json.Marshal(room.NodeShapes[0].Free)).To(MatchJSON(`[{"nodes": 1, "resources": {"cpu": "1", "pods": "7"}, "eventual": {"cpu": "4", "pods": "9"},
		"preempted": [{"priority": 0, "resources": {"cpu": "2", "pods": "8"}}, {"priority": 9, "resources": {"cpu": "4", "pods": "9"}}]}]`))
}

func TestThreeRejectionsHaveANamespaceAvoidTheClusterForAWhile(t *testing.T) {
	g, now := NewWithT(t), time.Unix(1000, 0)
	var seen rejections
	reject := func(uid types.UID) {
		p := pod("n", 0, corev1.PodFailed)
		p.Namespace, p.UID, p.CreationTimestamp, p.Status.Reason = "team", uid, metav1.NewTime(now), "OutOfcpu"
		seen.see(p)
	}
	after := func(d time.Duration) string {
		all := policies{"team": {}}
		seen.addTo(all, now.Add(d))
		return all["team"].Rejection
	}
	reject("a")
	reject("b")
	reject("b")
	g.Expect(after(0)).To(BeEmpty())
	reject("c")
	g.Expect([]string{after(rejectionWindow), after(rejectionWindow + 1)}).To(Equal([]string{"OutOfcpu on n", ""}))
}
