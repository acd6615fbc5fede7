package watch

import (
	"testing"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

func TestOnlyEqualPartsAreShared(t *testing.T) {
	g := NewWithT(t)
	cached := func(cpus string) *corev1.ResourceRequirements {
		job := &trainerv1.TrainJob{}
		job.Spec.Trainer = &upstream.Trainer{ResourcesPerNode: &corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpus)}}}
		job.Labels, job.Status.Refusals = map[string]string{"cpus": cpus}, []trainerv1.Refusal{{Cluster: cpus}}
		before := job.DeepCopy()
		ShareJob(job)
		g.Expect(job).To(Equal(before))
		return job.Spec.Trainer.ResourcesPerNode
	}
	g.Expect(cached("1")).To(And(BeIdenticalTo(cached("1")), Not(BeIdenticalTo(cached("2")))))
}
