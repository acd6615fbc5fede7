package jobsets

import (
	"cmp"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/resources"
)

// mostPacked is the most GPUs of a pod that is taken to share its node.
const mostPacked = 7

// Small tells whether a pod with so many GPUs is worth packing.
func Small(gpus int64) bool { return gpus > 0 && gpus <= mostPacked }

// ChoosesNeighbours tells whether a pod has preferences of its own, which packing would fight.
func ChoosesNeighbours(pod *corev1.PodSpec) bool {
	affinity := ptr.Deref(pod.Affinity, corev1.Affinity{})
	return affinity.PodAffinity != nil || affinity.PodAntiAffinity != nil || len(pod.TopologySpreadConstraints) > 0 ||
		affinity.NodeAffinity != nil && len(affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution) > 0
}

// Pack makes small pods prefer the node whose small pods have the most GPUs. kube-scheduler adds
// both pods' weights for each pair, so only the product of their sizes gives a score in proportion.
func Pack(spec *jobset.JobSetSpec) {
	for i := range spec.ReplicatedJobs {
		pod := &spec.ReplicatedJobs[i].Template.Spec.Template
		gpus := resources.GPUs(Requests(&pod.Spec))
		if !Small(gpus) {
			continue
		}
		if metav1.SetMetaDataLabel(&pod.ObjectMeta, api.LabelGPUs, strconv.FormatInt(gpus, 10)); ChoosesNeighbours(&pod.Spec) {
			continue
		}
		var terms []corev1.WeightedPodAffinityTerm
		for size := 1; size <= mostPacked; size++ {
			terms = append(terms, corev1.WeightedPodAffinityTerm{Weight: int32(gpus) * int32(size), PodAffinityTerm: corev1.PodAffinityTerm{
				TopologyKey: corev1.LabelHostname, NamespaceSelector: &metav1.LabelSelector{},
				LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{api.LabelGPUs: strconv.Itoa(size)}},
			}})
		}
		pod.Spec.Affinity = cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})
		pod.Spec.Affinity.PodAffinity = &corev1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: terms}
	}
}
