package main

import (
	"io"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/trainyard-dev/trainyard/test/multicluster/bench/meter"
	"github.com/trainyard-dev/trainyard/test/multicluster/bench/report"
)

func parse(line string, machine meter.Machine) (*settings, error) {
	return parseSettings(strings.Fields(line), "/checkout", machine, io.Discard)
}

func TestBadArgumentsAreExplained(t *testing.T) {
	for line, want := range map[string]string{
		"":                         "give one of the commands",
		"race":                     "give one of the commands",
		"compare -rows floor,peer": `"peer" is unknown: choose from trainyard,`,
		"compare -jobs 0":          "-jobs is 0: give 1 or more",
		"compare floor":            `unexpected argument "floor"`,
		"scale -jobs 9":            "-jobs is 9: give 10 or more",
		"scale -workers 0":         "-workers is 0",
		"scale -idle 0s":           "-idle is 0s",
		"scale -rows floor":        "not defined: -rows",
	} {
		_, err := parse(line, meter.Machine{})
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), line)
	}
}

func TestWorkersFitTheMachine(t *testing.T) {
	g := NewWithT(t)
	for machine, want := range map[meter.Machine]int{{Cores: 2, MemoryGiB: 64}: 8, {Cores: 16, MemoryGiB: 12}: 6, {Cores: 1, MemoryGiB: 2}: 2} {
		s, err := parse("scale", machine)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(s.workers).To(Equal(want), machine.String())
	}
}

func TestLiftGoesBeforeItsOneCall(t *testing.T) {
	g := NewWithT(t)
	call := "\treturn connect" + clientArguments + "\n"
	g.Expect(lift("first()\n" + call)).To(Equal("first()\n" + liftLimit + call))
	for _, source := range []string{"first()\n", call + call} {
		g.Expect(lift(source)).Error().To(MatchError(ContainSubstring("expected one call")))
	}
}

func TestParseBenchmarks(t *testing.T) {
	g := NewWithT(t)
	g.Expect(parseBenchmarks("goos: linux\nBenchmarkChoose/1000_clusters-2 \t 4000\t 250000 ns/op\t 0 B/op\nBenchmarkChoose \t 9\t 62.5 ns/op\nPASS\n")).
		To(Equal(map[string]float64{"Choose/1000_clusters": 0.25, "Choose": 0.0000625}))
	g.Expect(parseBenchmarks("PASS\n")).Error().To(MatchError("no benchmark ran"))
}

func TestStoreKeepsEarlierResults(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	first, err := openStore(dir)
	g.Expect(err).NotTo(HaveOccurred())
	first.Rows[report.PeerLifted] = report.Row{Burst: report.Burst{Jobs: 300}}
	g.Expect(first.save()).To(Succeed())
	g.Expect(openStore(dir)).To(Equal(first))

	g.Expect(os.WriteFile(first.file, []byte("{"), 0o644)).To(Succeed())
	g.Expect(openStore(dir)).Error().To(MatchError(ContainSubstring("is damaged")))
}

func TestThePageHasEveryMarker(t *testing.T) {
	g := NewWithT(t)
	page, err := os.ReadFile("../../../docs/performance.md")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(report.Results{}.Fill(string(page))).To(Equal(string(page)))
}
