package placement

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/safejson"
)

// FuzzDemand places whatever a JobSet asks for on a small cluster, which can never lose by it.
func FuzzDemand(f *testing.F) {
	for amount, exponent := range map[int64]int32{1: 0, 0: 999999999, -1: 0, 2: 999999999, 9: 18, 3: -9} {
		f.Add([]byte(`{"replicatedJobs": [{"name": "node", "replicas": 2, "template": {"spec": {"parallelism": 3, "template": {"spec": {
			"nodeSelector": {"a": "b"}, "tolerations": [{"operator": "Exists"}], "initContainers": [{"restartPolicy": "Always"}],
			"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [{"matchExpressions": [{"key": "n", "operator": "Gt", "values": ["1"]}]}]}}},
			"containers": [{"resources": {"limits": {"cpu": "1"}}}]}}}}}, {"name": "other", "replicas": 2147483647, "template": {"spec": {"parallelism": 2147483647}}}]}`), amount, exponent)
		f.Add([]byte(`{"replicatedJobs": [{"template": {"spec": {"template": {"spec": {"containers": [{}]}}}}}]}`), amount, exponent)
	}
	size := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("8"), corev1.ResourcePods: resource.MustParse("100")}
	cluster := NewCluster(&yardv1.WorkerCluster{}, "", &yardv1.Room{Namespaces: []string{""}, NodeShapes: []yardv1.NodeShape{
		{Labels: map[string]string{"a": "b", "n": "2"}, Allocatable: size, Free: []yardv1.FreeNodes{{Nodes: 50, Resources: size}}},
	}})
	f.Fuzz(func(t *testing.T, data []byte, amount int64, exponent int32) {
		var spec jobset.JobSetSpec
		if _, err := safejson.Unmarshal(data, &spec, ""); err != nil {
			return
		}
		// A Go caller can pass a quantity that decoding would refuse. Parsing never gives one below 1n.
		if len(spec.ReplicatedJobs) > 0 {
			overhead := resource.NewScaledQuantity(amount, max(resource.Scale(exponent), resource.Nano))
			spec.ReplicatedJobs[0].Template.Spec.Template.Spec.Overhead = corev1.ResourceList{corev1.ResourceCPU: *overhead}
		}
		g, view, r := NewWithT(t), NewView(cluster), &Request{Load: Load{Demand: DemandOf(&spec)}, Selector: labels.Everything()}
		if Choose([]*View{view}, r) == nil {
			g.Expect(len(Explain([]*View{view}, r))).To(BeNumerically("<", 2*maxExplanation))
			return
		}
		view.Take(r.Load, 1)
		g.Expect(view.free[corev1.ResourceCPU]).To(BeNumerically("<=", 400_000), "the job made room")
	})
}

func TestALabelThatTheReportMayLackIsLeftToTheWorker(t *testing.T) {
	room := &yardv1.Room{OmittedLabels: []string{"named"}, NodeShapes: []yardv1.NodeShape{{Labels: map[string]string{"kept": ""}}}}
	answers := func() []bool {
		return []bool{omittedBy(room)("kept"), omittedBy(room)("named"), omittedBy(room)("other")}
	}
	NewWithT(t).Expect(answers()).To(Equal([]bool{false, true, false}))
	room.MoreOmittedLabels = true
	NewWithT(t).Expect(answers()).To(Equal([]bool{false, true, true}))
}
