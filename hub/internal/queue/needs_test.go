package queue

import (
	"testing"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

func TestJobsShareTheirNeedsOnlyIfTheyDifferInNameAndValues(t *testing.T) {
	type job = trainerv1.TrainJob
	type runtime = trainerv1.TrainingRuntime
	shape := func(change func(*job, *runtime)) [32]byte {
		j, r := &job{}, &runtime{}
		j.Spec.Trainer = &upstream.Trainer{Env: []corev1.EnvVar{{Name: "LR", Value: "1"}}}
		change(j, r)
		return shapeOf(j, r)
	}
	g, usual := NewWithT(t), shape(func(*job, *runtime) {})
	g.Expect(shape(func(j *job, _ *runtime) { j.Name, j.Spec.Trainer.Env[0].Value = "other", "2" })).To(Equal(usual))
	for name, change := range map[string]func(*job, *runtime){
		"nodes":       func(j *job, _ *runtime) { j.Spec.Trainer.NumNodes = new(int32(2)) },
		"a reference": func(j *job, _ *runtime) { j.Spec.Trainer.Env[0].ValueFrom = &corev1.EnvVarSource{} },
		"a class":     func(j *job, _ *runtime) { j.Annotations = map[string]string{api.AnnotationPriorityClass: "high"} },
		"a bad value": func(j *job, _ *runtime) { j.Spec.Unreadable = "spec.initializer" },
		"the runtime": func(_ *job, r *runtime) { r.Spec.MLPolicy = &upstream.MLPolicy{} },
	} {
		g.Expect(shape(change)).NotTo(Equal(usual), name)
	}
}
