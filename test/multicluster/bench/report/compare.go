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
	PeerLifted     = "peer-lifted"
	PeerStock      = "peer-stock"
	Floor          = "floor"
)

// RowNames lists the rows in the order they are shown.
var RowNames = []string{Trainyard, Release, Tunnel, TrainyardKueue, PeerLifted, PeerStock, Floor}

var titles = map[string]string{
	Trainyard: "Trainyard", Release: "Last release", Tunnel: "Over the tunnel", TrainyardKueue: "Trainyard with Kueue", PeerLifted: "Peer, limits lifted", PeerStock: "Peer, stock", Floor: "Floor",
}

// measure is one figure of a row, and the target that Trainyard's is held to.
type measure struct {
	title  string
	of     func(Row) float64
	target string
	// bound is a multiple of the lifted peer's figure, unless it is absolute.
	bound          float64
	absolute       bool
	higherIsBetter bool
}

var measures = []measure{
	{
		title: "Jobs dispatched a second", target: "5 times or more", bound: 5, higherIsBetter: true,
		of: func(r Row) float64 { return r.Burst.dispatchRate() },
	}, {
		title: "Results back on the hub a second", target: "5 times or more", bound: 5, higherIsBetter: true,
		of: func(r Row) float64 { return r.Burst.resultRate() },
	}, {
		title: "Submit to runnable JobSet, median ms", target: "a quarter or less", bound: 0.25,
		of: func(r Row) float64 { return r.Latency.Median },
	}, {
		title: "API writes a job", target: "14 or fewer", bound: 14, absolute: true,
		of: func(r Row) float64 { return float64(r.Burst.Writes) / float64(r.Burst.Jobs) },
	}, {
		title: "Controller CPU a job, ms", target: "a fifth or less", bound: 0.2,
		of: func(r Row) float64 { return r.Burst.CPUPerJob.Controllers() },
	}, {
		title: "Controllers' peak memory, MiB", target: "40% or less", bound: 0.4,
		of: func(r Row) float64 { return r.Burst.PeakMemory.Controllers() },
	},
}

// judge holds Trainyard's figure against the target.
func (m measure) judge(rows map[string]Row) string {
	ours, measured := rows[Trainyard]
	peer := rows[PeerLifted]
	switch {
	case !measured:
		return "needs " + Trainyard
	case m.absolute:
		return verdict(m.of(ours) <= m.bound)
	case peer.Burst.Jobs != ours.Burst.Jobs:
		return sprintf("needs %s at %d jobs", PeerLifted, ours.Burst.Jobs)
	}
	ratio := m.of(ours) / m.of(peer)
	if m.higherIsBetter {
		return sprintf("%.2f times: %s", ratio, verdict(ratio >= m.bound))
	}
	return sprintf("%.1f%%: %s", ratio*100, verdict(ratio <= m.bound))
}

func (r Results) measured() []string {
	return slices.DeleteFunc(slices.Clone(RowNames), func(name string) bool {
		_, measured := r.Rows[name]
		return !measured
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
		headline = append(headline, r.line(m.title, func(_ string, row Row) string { return figure(m.of(row)) }, m.target, m.judge(r.Rows)))
	}
	headline = append(headline,
		r.line("Dispatch rate, range of the rounds", func(_ string, row Row) string { return span(row.DispatchRates) }, "", ""),
		r.line("Results rate, range of the rounds", func(_ string, row Row) string { return span(row.ResultRates) }, "", ""))
	cpu := [][]string{r.line("CPU a job, ms", title)}
	for _, share := range cpuShares {
		cpu = append(cpu, r.line(share.title, func(_ string, row Row) string { return figure(share.of(row.Burst.CPUPerJob)) }))
	}
	return table(headline...) + table(cpu...) + r.origins().String()
}

func (r Results) origins() (from origins) {
	for _, name := range r.measured() {
		from.add(titles[name], r.Rows[name].Run)
	}
	return from
}

func span(rates []float64) string {
	if len(rates) < 2 {
		return ""
	}
	return figure(slices.Min(rates)) + " to " + figure(slices.Max(rates))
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
	for _, row := range r.Rows {
		maps.Copy(kinds, row.Burst.WritesByKind)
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
