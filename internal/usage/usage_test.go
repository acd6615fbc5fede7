package usage

import (
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

func at(second int) time.Time { return time.Unix(int64(1000+second), 0) }

// asOf returns what is known of the pods at a time.
func asOf(pods []Pod, now time.Time) (known []Pod) {
	for _, pod := range pods {
		if pod.End.After(now) {
			pod.End = time.Time{}
		}
		if !pod.Start.After(now) {
			known = append(known, pod)
		}
	}
	return known
}

func TestTheSumIsThatOfThePodsWheneverTheWorkerRestarts(t *testing.T) {
	for seed := range uint64(500) {
		random, want := rand.New(rand.NewPCG(seed, 0)), map[string]int64{}
		var pods []Pod
		for range 1 + random.IntN(60) {
			start, length := random.IntN(900), random.IntN(30)
			pod := Pod{Model: []string{"a100", "h100"}[random.IntN(2)], GPUs: 1 + random.Int64N(8), Start: at(start), End: at(start + length)}
			pods, want[pod.Model] = append(pods, pod), want[pod.Model]+pod.GPUs*int64(length)
		}
		spans := Add(nil, asOf(pods, at(random.IntN(1000))))
		spans = Add(spans, append(Vanished(spans, pods, at(1000)), pods...))
		for _, span := range spans {
			want[span.Model] -= span.GPUSeconds + span.GPUs
		}
		if len(spans) > trainerv1.MaxUsage || want["a100"] != 0 || want["h100"] != 0 {
			t.Fatalf("seed %d: %d spans are out by %v", seed, len(spans), want)
		}
	}
}

func TestPeriods(t *testing.T) {
	g := NewWithT(t)
	spans := Add(nil, []Pod{{"h100", 8, at(0), at(100)}, {"h100", 8, at(0), at(100)}, {"h100", 4, at(200), time.Time{}}})
	g.Expect(spans).To(HaveLen(2), "time off nodes is no part of a span")
	g.Expect(Seconds(spans[0], at(75), at(300)) + Seconds(spans[1], at(75), at(300))).To(Equal(16*25.0 + 4*100))
	g.Expect(Seconds(spans[1], at(250), at(260))).To(Equal(40.0))
	g.Expect(Total(spans, at(210))).To(BeEquivalentTo(1640))
	g.Expect(Closed(spans, at(190))).To(HaveEach(HaveField("GPUs", BeZero())))

	successor := []Pod{{"h100", 2, at(230), at(240)}}
	g.Expect(Total(Add(spans, append(Vanished(spans, successor, at(999)), successor...)), at(999))).To(BeEquivalentTo(1600 + 4*30 + 20))
}

func TestBounded(t *testing.T) {
	start, end := metav1.NewTime(at(0)), metav1.NewTime(at(1))
	NewWithT(t).Expect(Bounded([]trainerv1.Usage{{}, {Start: end, End: start}, {Model: "a\nb", Start: start, End: end, GPUs: 1 << 60, GPUSeconds: -1}})).
		To(Equal([]trainerv1.Usage{{Model: "a b", Start: start, End: end, GPUs: maxGPUs}}))
}
