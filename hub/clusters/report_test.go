package clusters

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/internal/reports"
	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/safejson"
)

// FuzzReport takes whatever a worker sends through decoding, the status and a placement.
func FuzzReport(f *testing.F) {
	for _, amount := range []string{`"4"`, `"-4"`, `"1e99"`, `"1e999999999"`, `"1e-999999999"`, `"1e1.5"`, `"9223372036854775807"`} {
		for _, nodes := range []string{"2", "-1", "2147483647"} {
			list := `{"nvidia.com/gpu": ` + amount + `, "amd.com/gpu": ` + amount + `, "pods": ` + amount + `}`
			f.Add([]byte(`{"heartbeatInterval": "-1s", "namespaces": ["ns"], "kueue": true, "moreOmittedLabels": true, "omitted": ["\u001b"],
				"queues": [{"namespace": "ns", "name": "default", "active": true, "free": ` + list + `}],
				"nodeShapes": [{"taints": [{"key": "nvidia.com/gpu"}], "allocatable": ` + list + `, "free": [{"nodes": ` + nodes + `, "resources": ` + list + `}]}]}`))
		}
	}
	load := placement.Load{Namespace: "ns", Demand: placement.NewDemand(
		placement.Pods{Count: 100, Requests: corev1.ResourceList{"nvidia.com/gpu": resource.MustParse("2")}}, placement.Pods{Count: 1})}
	f.Fuzz(func(t *testing.T, data []byte) {
		var report yardv1.WorkerReport
		if json.Unmarshal(data, &report.Status) != nil {
			return
		}
		reports.Clamp(&report)
		g, object := NewWithT(t), &yardv1.WorkerCluster{}
		setStatus(object, &Member{Object: object, Report: &report.Status, Health: healthOf(&report.Status)})
		g.Expect(object.Status.FreeGPUs).To(And(BeNumerically(">=", 0), BeNumerically("<=", object.Status.GPUs)))
		g.Expect(len(object.Status.Conditions[0].Message)).To(BeNumerically("<", 4096))
		for _, amount := range object.Status.Capacity {
			g.Expect(amount.String()).To(MatchRegexp(safejson.QuantityPattern), "the hub's API server would refuse the status")
		}
		view := placement.NewView(placement.NewCluster(object, "", &report.Status.Room))
		view.Take(load, 3)
		g.Expect(placement.Explain([]*placement.View{view}, &placement.Request{Load: load, Selector: labels.Everything()})).NotTo(BeEmpty())
	})
}
