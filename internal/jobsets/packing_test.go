package jobsets

import (
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/yamltest"
)

// packed returns a pod with so many GPUs and these further fields, before and after Pack.
func packed(t *testing.T, gpus, fields string) (before, after *corev1.PodTemplateSpec) {
	t.Helper()
	spec := yamltest.Parse[jobset.JobSetSpec](t, `replicatedJobs: [{template: {spec: {template: {spec: {containers: [{resources: {limits: {nvidia.com/gpu: `+gpus+`}}}], `+fields+`}}}}}]`)
	after = &spec.ReplicatedJobs[0].Template.Spec.Template
	before = after.DeepCopy()
	Pack(spec)
	return before, after
}

func TestPackWeighsNeighboursOfAnyNamespaceByBothSizes(t *testing.T) {
	g := NewWithT(t)
	before, after := packed(t, "3", `affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {}}}`)
	g.Expect(after.Labels).To(HaveKeyWithValue(api.LabelGPUs, "3"))
	g.Expect(after.Spec.Affinity.NodeAffinity).To(Equal(before.Spec.Affinity.NodeAffinity))
	weights := map[string]int32{}
	for _, term := range after.Spec.Affinity.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
		g.Expect(term.PodAffinityTerm).To(And(HaveField("TopologyKey", corev1.LabelHostname), HaveField("NamespaceSelector", &metav1.LabelSelector{})))
		weights[term.PodAffinityTerm.LabelSelector.MatchLabels[api.LabelGPUs]] = term.Weight
	}
	g.Expect(weights).To(Equal(map[string]int32{"1": 3, "2": 6, "3": 9, "4": 12, "5": 15, "6": 18, "7": 21}))
}

func TestPackChangesOnlySmallPods(t *testing.T) {
	for gpus, small := range map[int]bool{0: false, 1: true, 7: true, 8: false} {
		before, after := packed(t, strconv.Itoa(gpus), "")
		if small {
			NewWithT(t).Expect(after.Spec.Affinity.PodAffinity).NotTo(BeNil())
		} else {
			NewWithT(t).Expect(after).To(Equal(before))
		}
	}
}

func TestPackOnlyLabelsAPodThatChoosesItsNeighbours(t *testing.T) {
	for _, fields := range []string{
		`affinity: {podAffinity: {}}`, `affinity: {podAntiAffinity: {}}`, `topologySpreadConstraints: [{maxSkew: 1}]`,
		`affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1}]}}`,
	} {
		before, after := packed(t, "2", fields)
		before.Labels = map[string]string{api.LabelGPUs: "2"}
		NewWithT(t).Expect(after).To(Equal(before), fields)
	}
}
