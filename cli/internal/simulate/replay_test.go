package simulate

import (
	"bytes"
	"encoding/xml"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/hub/placement"
)

const hour, day = 3600.0, 24 * 3600.0

func replayWith(t *testing.T, jobs []Job, described, strategy, reserveAfter string, options Options) *Result {
	t.Helper()
	g := NewWithT(t)
	fleet, err := ParseFleet(described)
	g.Expect(err).NotTo(HaveOccurred())
	options.Policy, err = placement.ParsePolicy(strategy, reserveAfter)
	g.Expect(err).NotTo(HaveOccurred())
	for i := range fleet {
		fleet[i].PacksPods = options.Policy.Pack
	}
	result, err := Replay(t.Context(), jobs, fleet, options)
	g.Expect(err).NotTo(HaveOccurred())
	return result
}

func (r *Result) waitsOf(size string) Waits {
	return r.Waits[slices.IndexFunc(r.Waits, func(w Waits) bool { return w.GPUs == size })]
}

// The reference figures are from a separate model of the same rules: see docs/simulate.md.
func TestTheShippedTrace(t *testing.T) {
	g, window := NewWithT(t), Options{From: 21 * day, To: 56 * day}
	jobs, err := ReadTrace("../../../examples/traces/itp")
	g.Expect(jobs, err).To(HaveLen(69_351))
	const fleet = "64x8,48x8,32x8,16x8,16x8"
	near := func(want float64) OmegaMatcher { return BeNumerically("~", want, want*0.01) }

	spread := replayWith(t, jobs, fleet, "spread", "never", window)
	g.Expect(spread).To(And(HaveField("Used", near(0.869)), HaveField("Stranded", near(0.073))))
	g.Expect(spread.waitsOf("all")).To(And(HaveField("Jobs", 41_245), HaveField("Mean", near(0.66*hour)), HaveField("P95", near(4.6*hour))))
	g.Expect(spread.waitsOf("16+")).To(And(HaveField("Jobs", 531), HaveField("Mean", near(11.15*hour)), HaveField("P95", near(50.5*hour))))

	defaults := replayWith(t, jobs, fleet, "", "", window)
	g.Expect(defaults.Stranded).To(BeNumerically("<=", 0.03))
	g.Expect(defaults.waitsOf("16+").P95).To(BeNumerically("<=", 15*hour))
	g.Expect(defaults.waitsOf("all").Mean).To(BeNumerically("<=", hour))
}

func TestASmallTraceByHand(t *testing.T) {
	g := NewWithT(t)
	jobs := []Job{{Duration: 100, GPUs: 1}, {Submitted: 10, Duration: 90, GPUs: 1}, {Submitted: 20, Duration: 100, GPUs: 8}, {Submitted: 20, Duration: 1, GPUs: 9}}
	spread := replayWith(t, jobs, "2x4,2x4", "spread", "never", Options{})
	g.Expect(spread.waitsOf("8-15").Max).To(Equal(80.0))
	g.Expect(spread).To(And(HaveField("TooLarge", 1), HaveField("Used", BeNumerically("~", 990.0/3200)), HaveField("Stranded", BeNumerically("~", 14*80.0/3200))))
	g.Expect(spread.String()).To(And(MatchRegexp(`all +3 +26.67 +0.00 +80.00`), ContainSubstring("too large for any cluster: 1 job")))
	g.Expect(replayWith(t, jobs, "2x4,2x4", "pack", "never", Options{}).waitsOf("all").Max).To(BeZero())

	var drawing bytes.Buffer
	var svg struct {
		Texts []string `xml:"text"`
	}
	g.Expect(spread.Draw(&drawing, "<script>&")).To(Succeed())
	g.Expect(xml.Unmarshal(drawing.Bytes(), &svg)).To(Succeed())
	g.Expect(svg.Texts).To(ContainElement("<script>&"))
}

// Replay fails if its worker, which knows nothing of the hub's plans, has no node for a pod, or if a job is left waiting.
func TestNoClusterIsOverfilledAndEveryJobThatFitsStarts(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		fleet := make([]Cluster, 1+random.IntN(3))
		for i := range fleet {
			fleet[i] = Cluster{Nodes: slices.Repeat([]int64{4 << random.IntN(2)}, 1+random.IntN(4)), PacksPods: random.IntN(3) > 0, Preference: random.Int32N(2)}
		}
		jobs := []Job{{Duration: 1, GPUs: 1}}
		for range 80 {
			jobs = append(jobs, Job{
				Submitted: jobs[len(jobs)-1].Submitted + float64(random.IntN(3)), Duration: float64(random.IntN(30)), GPUs: []int64{0, 1, 1, 1, 2, 3, 4, 8, 16}[random.IntN(9)],
				Namespace: string(rune('a' + random.IntN(3))), Priority: random.Int32N(5) / 4,
			})
		}
		policy := placement.Policy{Pack: random.IntN(2) == 0, Reserve: random.IntN(4) > 0, ReserveAfter: time.Duration(random.IntN(20)) * time.Second}
		if result, err := Replay(t.Context(), jobs, fleet, Options{Policy: policy}); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		} else if started := result.waitsOf("all").Jobs; started+result.TooLarge != len(jobs) {
			t.Fatalf("seed %d: %d of %d jobs started", seed, started, len(jobs))
		}
	}
}

func TestAStreamOfSmallJobsDelaysALargeOneByAtMostOneOfThem(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var jobs []Job
		for i := range 300 {
			if jobs = append(jobs, Job{Submitted: float64(i), Duration: 4 + 6*random.Float64(), GPUs: 1, Namespace: string(rune('a' + random.IntN(3)))}); i == 20 {
				jobs = append(jobs, Job{Submitted: 20.5, Duration: 1, GPUs: 12, Namespace: "a"})
			}
		}
		g, strategy := NewWithT(t), []string{"pack", "spread"}[seed%2]
		g.Expect(replayWith(t, jobs, "3x4", strategy, "never", Options{}).waitsOf("8-15").Max).To(BeNumerically(">", 270))
		g.Expect(replayWith(t, jobs, "3x4", strategy, "30s", Options{}).waitsOf("8-15").Max).To(BeNumerically("<=", 40), "seed %d", seed)
	}
}

func TestParseFleet(t *testing.T) {
	g := NewWithT(t)
	g.Expect(ParseFleet(" 2X8 + 1×4, 1*2,")).To(Equal([]Cluster{{Nodes: []int64{8, 8, 4}}, {Nodes: []int64{2}}}))
	for described, problem := range map[string]string{"8": "such as 16x8", "0x8": "such as", "2x8+": "such as", "99999x8,2x8": "may have 100000 nodes"} {
		g.Expect(ParseFleet(described)).Error().To(MatchError(ContainSubstring(problem)), described)
	}
}
