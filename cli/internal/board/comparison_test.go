package board

import (
	"strings"
	"testing"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

func TestASweepIsComparedByAMetric(t *testing.T) {
	g, b := NewWithT(t), newBoard(false)
	for name, loss := range map[string]string{"a": "10", "b": "NaN", "c": "9", "d": ""} {
		job := &trainerv1.TrainJob{}
		job.Name, job.Spec.Trainer = name, &upstream.Trainer{Env: []corev1.EnvVar{{Name: "SAME", Value: "1"}, {Name: "LR", Value: "lr-" + name + "\x1b"}}}
		if loss != "" {
			job.Status.TrainerStatus = &upstream.TrainerStatus{Metrics: []upstream.Metric{{Name: "step", Value: "1"}, {Name: "loss", Value: loss}}}
		}
		b.observe(job, false, time.Now())
	}
	for sortBy, order := range map[string]string{"Loss": "cabd", "-loss": "acbd"} {
		table := b.compare(sortBy).String()
		lines := strings.Split(table, "\n")
		g.Expect(strings.Fields(lines[0])).To(Equal([]string{"JOB", "LR", "STATE", "DONE", "loss", "step", "TREND"}))
		g.Expect(lines[1][:1] + lines[2][:1] + lines[3][:1] + lines[4][:1]).To(Equal(order))
		g.Expect(table).To(And(MatchRegexp(`c +lr-c +Pending +- +9 +1 `), Not(ContainSubstring("\x1b"))))
	}
}
