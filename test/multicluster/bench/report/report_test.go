package report

import (
	"encoding/xml"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/test/multicluster/bench/meter"
)

// row makes a burst of 100 jobs in which every cost but the writes is the same number.
func row(cost float64, writes int) Row {
	return Row{Latency: Latency{Median: cost}, Burst: Burst{
		Jobs: 100, DispatchSeconds: cost, ResultSeconds: cost, Writes: writes, WritesByKind: map[string]int{"hub: POST events": writes},
		CPUPerJob: meter.Usage{Hub: cost, APIServers: 1000}, PeakMemory: meter.Usage{Workers: cost, Etcd: 1000},
	}}
}

func verdicts(rows map[string]Row) []string {
	var all []string
	for _, m := range measures {
		all = append(all, m.judge(rows, Trainyard, PeerLifted))
	}
	return all
}

func TestTargets(t *testing.T) {
	g, peer := NewWithT(t), row(100, 6000)
	g.Expect(verdicts(map[string]Row{Trainyard: row(20, 1400), PeerLifted: peer})).To(HaveExactElements(
		"5.00 times: met", "5.00 times: met", "20.0%: met", "met", "20.0%: met", "20.0%: met"))
	g.Expect(verdicts(map[string]Row{Trainyard: row(25, 1401), PeerLifted: peer})).To(HaveExactElements(
		"4.00 times: **missed**", "4.00 times: **missed**", "25.0%: met", "**missed**", "25.0%: **missed**", "25.0%: met"))
	g.Expect(verdicts(map[string]Row{Trainyard: row(41, 1401), PeerLifted: peer})).To(HaveEach(HaveSuffix("**missed**")))
}

func TestOnlyEqualBurstsAreCompared(t *testing.T) {
	g, peer := NewWithT(t), row(100, 6000)
	peer.Burst.Jobs = 10
	g.Expect(verdicts(map[string]Row{Trainyard: row(1, 1), PeerLifted: peer})[0]).To(Equal("needs peer-lifted at 100 jobs"))
	g.Expect(verdicts(map[string]Row{PeerLifted: peer})).To(HaveEach("needs trainyard"))
}

func TestRowsOfSeparateRunsSaySo(t *testing.T) {
	g := NewWithT(t)
	results := Results{Rows: map[string]Row{Trainyard: row(1, 1), Floor: row(1, 1)}}
	g.Expect(results.Comparison()).NotTo(ContainSubstring("separate runs"))
	later := row(1, 1)
	later.Run = Run{Began: time.Now(), Profiled: true}
	results.Rows[Trainyard] = later
	g.Expect(results.Comparison()).To(MatchRegexp(`separate runs:\s+- Trainyard: .*slowed by profiling\n- Floor: `))
	g.Expect(results.Fill("")).Error().To(MatchError(ContainSubstring("figures of one run")))
}

func TestEachMeasureHasTheMedianOfItsOwnRounds(t *testing.T) {
	results := Results{Rows: map[string]Row{
		Trainyard: MedianOf([]Row{row(1, 1200), row(4, 1000), row(2, 1300)}),
		Release:   MedianOf([]Row{row(3, 1300), row(3, 1300), row(3, 1300)}),
	}}
	NewWithT(t).Expect(results.AgainstRelease()).To(And(
		MatchRegexp(`dispatched a second +\| 50.0 \(25.0 to 100\) +\| 33.3 \(33.3 to 33.3\) .*1.50 times: met`),
		MatchRegexp(`API writes a job +\| 12.0 \(10.0 to 13.0\) .*missed`),
		Not(ContainSubstring("Kueue")),
	))
}

func TestLatencyOf(t *testing.T) {
	g, ms := NewWithT(t), time.Millisecond
	g.Expect(LatencyOf([]time.Duration{7 * ms})).To(Equal(Latency{Samples: 1, Median: 7, P90: 7, P99: 7, Max: 7}))
	g.Expect(LatencyOf([]time.Duration{90 * ms, 9 * ms, 8 * ms, 7 * ms, 6 * ms, 5 * ms, 4 * ms, 3 * ms, 2 * ms, ms})).
		To(Equal(Latency{Samples: 10, Median: 5.5, P90: 9, P99: 90, Max: 90}))
}

func TestGrowthSubtractsTheIdleBase(t *testing.T) {
	idle := meter.Usage{Hub: 100, Workers: 100}
	scale := Scale{Growth: &Growth{
		Small: Burst{Jobs: 1000, DispatchSeconds: 10, IdleMemory: idle, PeakMemory: meter.Usage{Hub: 120, Workers: 120}},
		Large: Burst{Jobs: 10000, DispatchSeconds: 100, ResultSeconds: 50, IdleMemory: idle, PeakMemory: meter.Usage{Hub: 500, Workers: 300}},
	}}
	g := NewWithT(t)
	g.Expect(scale.Tables()).To(And(
		MatchRegexp(`Time a job, at 10,000 jobs against 1,000 +\| 1.50 times .*\| met`),
		MatchRegexp(`Hub's memory a job, .*\| 2.00 times .*missed`),
		MatchRegexp(`Workers' memory a job, .*\| 1.00 times .*\| met`),
		MatchRegexp(`\| 500 MiB .*missed`),
	))
}

func TestScaleTargets(t *testing.T) {
	good := Scale{
		Waiting:   &Waiting{Jobs: 1000, AfterFinish: Latency{Max: 1000}, MostReconciles: 99, HubPeakMiB: 499},
		Idle:      &Stillness{},
		BlackHole: &BlackHole{Before: Latency{Median: 100}, During: Latency{Median: 119}},
		Placement: &Placement{Milliseconds: map[string]float64{"Choose": 0.99}},
	}
	slow := Latency{Max: 1001}
	bad := Scale{
		Waiting:   &Waiting{Jobs: 1000, AfterFinish: slow, AfterResize: slow, OthersRewritten: 1, MostReconciles: 100, HubPeakMiB: 500},
		Restart:   &Stillness{Writes: 2, WritesByKind: map[string]int{"hub: PUT trainjobs/status": 2}},
		BlackHole: &BlackHole{Before: Latency{Median: 100}, During: Latency{Median: 121}},
		Placement: &Placement{Milliseconds: map[string]float64{"Choose": 1}},
	}
	g := NewWithT(t)
	g.Expect(strings.Count(good.Tables(), "| met")).To(Equal(8))
	g.Expect(strings.Count(bad.Tables(), "missed")).To(Equal(8))
	g.Expect(bad.Tables()).To(ContainSubstring("2 (hub: PUT trainjobs/status, 2)"))
}

func TestFillReplacesOnlySectionsWithResults(t *testing.T) {
	g, page := NewWithT(t), "intro\n"
	for _, name := range []string{"compare", "release", "writes", "scale", "fleet"} {
		page += "<!-- bench:" + name + " -->\nold " + name + "\n<!-- /bench:" + name + " -->\nafter " + name + "\n"
	}
	results := Results{Rows: map[string]Row{Trainyard: row(20, 1400)}}
	filled, err := results.Fill(page)
	g.Expect(filled, err).To(And(
		HavePrefix("intro\n"), ContainSubstring("after compare"), ContainSubstring("old scale"), ContainSubstring("old fleet"),
		Not(ContainSubstring("old compare")), MatchRegexp(`hub: POST events +\| 14.00`),
	))
	g.Expect(results.Fill(filled)).To(Equal(filled))
	g.Expect(results.Fill("intro\n<!-- bench:compare -->\n")).Error().To(MatchError(ContainSubstring("/bench:compare")))
}

func TestBarsAreInProportion(t *testing.T) {
	g := NewWithT(t)
	var chart struct {
		Rects []struct {
			Width int `xml:"width,attr"`
		} `xml:"rect"`
	}
	results := Results{Rows: map[string]Row{Trainyard: row(25, 0), PeerLifted: row(50, 0), Floor: row(1, 0)}}
	g.Expect(xml.Unmarshal([]byte(results.Chart()), &chart)).To(Succeed())
	var widths []int
	for _, bar := range chart.Rects[1:] {
		widths = append(widths, bar.Width)
	}
	const full, half = barWidth, barWidth / 2
	g.Expect(widths).To(Equal([]int{full, half, full, half, half, full, 1, 1, half, full, half, full}))
}
