package report

import (
	"maps"
	"slices"

	"github.com/trainyard-dev/trainyard/test/multicluster/bench/meter"
)

// The rows of the comparison.
const (
	Trainyard      = "trainyard"
	Release        = "release"
	Tunnel         = "tunnel"
	TrainyardKueue = "trainyard-kueue"
	ReleaseKueue   = "release-kueue"
	PeerLifted     = "peer-lifted"
	PeerStock      = "peer-stock"
	Floor          = "floor"
)

// RowNames lists the rows in the order they are shown.
var RowNames = []string{Trainyard, Release, Tunnel, TrainyardKueue, ReleaseKueue, PeerLifted, PeerStock, Floor}

var titles = map[string]string{
	Trainyard: "Trainyard", Release: "Last release", Tunnel: "Over the tunnel", TrainyardKueue: "Trainyard with Kueue", ReleaseKueue: "Last release with Kueue",
	PeerLifted: "Peer, limits lifted", PeerStock: "Peer, stock", Floor: "Floor",
}

// measure is one figure of a row, and the target that Trainyard's is held to.
type measure struct {
	title  string
	of     func(Row) float64
	target string
	// bound is a multiple of the other row's figure, unless it is absolute.
	bound          float64
	absolute       bool
	higherIsBetter bool
}

func dispatchRate(r Row) float64 { return r.Burst.dispatchRate() }
func resultRate(r Row) float64   { return r.Burst.resultRate() }
func latency(r Row) float64      { return r.Latency.Median }
func writes(r Row) float64       { return float64(r.Burst.Writes) / float64(r.Burst.Jobs) }
func cpuTime(r Row) float64      { return r.Burst.CPUPerJob.Controllers() }
func memory(r Row) float64       { return r.Burst.PeakMemory.Controllers() }

var measures = []measure{
	{title: "Jobs dispatched a second", of: dispatchRate, target: "5 times or more", bound: 5, higherIsBetter: true},
	{title: "Results back on the hub a second", of: resultRate, target: "5 times or more", bound: 5, higherIsBetter: true},
	{title: "Submit to runnable JobSet, median ms", of: latency, target: "a quarter or less", bound: 0.25},
	{title: "API writes a job", of: writes, target: "14 or fewer", bound: 14, absolute: true},
	{title: "Controller CPU a job, ms", of: cpuTime, target: "a fifth or less", bound: 0.2},
	{title: "Controllers' peak memory, MiB", of: memory, target: "40% or less", bound: 0.4},
}

// median is that of a row's rounds.
func (m measure) median(row Row) float64 {
	figures := m.figures(row)
	return (figures[(len(figures)-1)/2] + figures[len(figures)/2]) / 2
}

func (m measure) figures(row Row) (sorted []float64) {
	for _, round := range row.Rounds {
		sorted = append(sorted, m.of(round))
	}
	if sorted == nil {
		return []float64{m.of(row)}
	}
	slices.Sort(sorted)
	return sorted
}

// judge holds one row's figure against the target, which may be a multiple of another's.
func (m measure) judge(rows map[string]Row, name, otherName string) string {
	ours, measured := rows[name]
	other := rows[otherName]
	switch {
	case !measured:
		return "needs " + name
	case m.absolute:
		return verdict(m.median(ours) <= m.bound)
	case other.Burst.Jobs != ours.Burst.Jobs:
		return sprintf("needs %s at %d jobs", otherName, ours.Burst.Jobs)
	}
	ratio := m.median(ours) / m.median(other)
	if m.higherIsBetter {
		return sprintf("%.2f times: %s", ratio, verdict(ratio >= m.bound))
	}
	return sprintf("%.1f%%: %s", ratio*100, verdict(ratio <= m.bound))
}

// measured leaves out the last release, which has a table of its own.
func (r Results) measured() []string {
	return slices.DeleteFunc(slices.Clone(RowNames), func(name string) bool {
		_, measured := r.Rows[name]
		return !measured || name == Release || name == ReleaseKueue
	})
}

// line is a table row with a cell for each row of the comparison.
func (r Results) line(first string, cell func(name string, row Row) string, last ...string) []string {
	cells := []string{first}
	for _, name := range r.measured() {
		cells = append(cells, cell(name, r.Rows[name]))
	}
	return append(cells, last...)
}

func title(name string, _ Row) string { return titles[name] }

// Comparison renders the measures against their targets, and where the CPU went.
func (r Results) Comparison() string {
	if len(r.measured()) == 0 {
		return ""
	}
	headline := [][]string{
		r.line("", title, "Target", "Trainyard against the lifted peer"),
		r.line("Jobs in the burst", func(_ string, row Row) string { return sprintf("%d", row.Burst.Jobs) }, "", ""),
	}
	for _, m := range measures {
		headline = append(headline, r.line(m.title, func(_ string, row Row) string { return figure(m.median(row)) }, m.target, m.judge(r.Rows, Trainyard, PeerLifted)))
	}
	cpu := [][]string{r.line("CPU a job, ms", title)}
	for _, share := range cpuShares {
		cpu = append(cpu, r.line(share.title, func(_ string, row Row) string { return figure(share.of(row.Burst.CPUPerJob)) }))
	}
	return table(headline...) + table(cpu...) + r.origins().String()
}

func (r Results) origins() (from origins) {
	for _, name := range RowNames {
		if row, measured := r.Rows[name]; measured {
			from.add(titles[name], row.Run)
		}
	}
	return from
}

var cpuShares = []struct {
	title string
	of    func(meter.Usage) float64
}{
	{"Hub's controllers", func(u meter.Usage) float64 { return u.Hub }},
	{"Workers' controllers", func(u meter.Usage) float64 { return u.Workers }},
	{"API servers", func(u meter.Usage) float64 { return u.APIServers }},
	{"etcd", func(u meter.Usage) float64 { return u.Etcd }},
	{"Controller managers", func(u meter.Usage) float64 { return u.Other }},
	{"Driver", func(u meter.Usage) float64 { return u.Driver }},
}

// WriteBreakdown renders the writes a job by side, verb and resource.
func (r Results) WriteBreakdown() string {
	kinds := map[string]int{}
	for _, name := range r.measured() {
		maps.Copy(kinds, r.Rows[name].Burst.WritesByKind)
	}
	if len(kinds) == 0 {
		return ""
	}
	rows := [][]string{r.line("Writes a job", title)}
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		rows = append(rows, r.line(kind, func(_ string, row Row) string {
			if count := row.Burst.WritesByKind[kind]; count > 0 {
				return sprintf("%.2f", float64(count)/float64(row.Burst.Jobs))
			}
			return ""
		}))
	}
	return table(rows...)
}
