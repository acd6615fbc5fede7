package curves

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	. "github.com/onsi/gomega"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

func report(job *trainerv1.TrainJob, second int, namesAndValues ...string) {
	earlier := job.Status.TrainerStatus
	job.Status.TrainerStatus = &upstream.TrainerStatus{}
	for pair := range slices.Chunk(namesAndValues, 2) {
		job.Status.TrainerStatus.Metrics = append(job.Status.TrainerStatus.Metrics, upstream.Metric{Name: pair[0], Value: pair[1]})
	}
	job.Status.MetricHistory = Add(job.Status, earlier, time.Unix(int64(1_800_000_000+second), 0))
}

func TestOnlyNewNumbersAreKept(t *testing.T) {
	g, job := NewWithT(t), &trainerv1.TrainJob{}
	report(job, 0, "phase", "warm,up")
	g.Expect(job.Status.MetricHistory).To(BeNil())
	report(job, 10, "loss", " 2.50 ", "phase", "train")
	report(job, 13, "loss", " 2.50 ", "phase", "train")
	report(job, 16, "eval", "1e-3")
	report(job, 2, "loss", "1e999")
	g.Expect(Of(job)).To(Equal([]Curve{{"loss", []int32{0, 6}, []float64{2.5, math.Inf(1)}}, {"eval", []int32{6}, []float64{0.001}}}))
	g.Expect(Named(job, "phase")).To(BeZero())
}

func TestALongRunIsCoveredWithinBounds(t *testing.T) {
	for seed := range uint64(5) {
		g, random, job, second := NewWithT(t), rand.New(rand.NewPCG(seed, 0)), &trainerv1.TrainJob{}, 0
		for i := range 1000 {
			metrics := []string{"second", fmt.Sprint(second)}
			if i == 500 {
				metrics = append(metrics, "once", "7")
			}
			for m := range min(i/50, 20) {
				metrics = append(metrics, fmt.Sprint("m", m), fmt.Sprint(-random.Float64()/1e20))
			}
			before, stored := job.Status.MetricHistory.DeepCopy(), job.Status.MetricHistory
			report(job, second, metrics...)
			g.Expect(stored).To(Equal(before), "the cached job must not change")
			if i < 999 {
				second += 1 + random.IntN(1200)
			}
		}
		curve := Named(job, "second")
		g.Expect(len(curve.Seconds)).To(BeNumerically("~", 75, 25))
		g.Expect([]int32{curve.Seconds[0], curve.Seconds[len(curve.Seconds)-1]}).To(Equal([]int32{0, int32(second)}))
		for i := 1; i < len(curve.Seconds); i++ {
			g.Expect(curve.Values[i]).To(BeEquivalentTo(curve.Seconds[i]))
			g.Expect(curve.Seconds[i] - curve.Seconds[i-1]).To(BeNumerically("~", second/48, second/48-1))
		}
		g.Expect(Named(job, "once").Values).To(Equal([]float64{7}))
		g.Expect(Of(job)).To(HaveLen(maxMetrics))
		g.Expect(json.Marshal(job.Status.MetricHistory)).To(WithTransform(func(stored []byte) int { return len(stored) }, BeNumerically("<", 17_000)))
	}
}
