package report

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// The targets of scale.
const (
	maxGrowth          = 1.5
	maxHubMiB          = 500
	maxStartMillis     = 1000
	maxLatencyChange   = 0.2
	maxPlacementMillis = 1
	// A hub that reconciles this share of the waiting jobs for one change is passing over them.
	passShare = 0.1
)

// check is one figure beside its target.
type check struct {
	what, figure, target string
	met                  bool
}

func (b Burst) millisecondsPerJob() float64 {
	return (b.DispatchSeconds + b.ResultSeconds) * 1000 / float64(b.Jobs)
}

// Memory a job is the peak less the idle base, which would otherwise flatter the larger burst.
func (b Burst) hubKiBPerJob() float64 { return b.PeakMemory.PerJob(b.IdleMemory, b.Jobs).Hub * 1024 }
func (b Burst) workersKiBPerJob() float64 {
	return b.PeakMemory.PerJob(b.IdleMemory, b.Jobs).Workers * 1024
}

func hubMemory(when string, mebibytes float64) check {
	return check{"Hub's peak memory " + when, figure(mebibytes) + " MiB", sprintf("under %d MiB", maxHubMiB), mebibytes < maxHubMiB}
}

func (g *Growth) checks() []check {
	grows := func(what string, of func(Burst) float64) check {
		small, large := of(g.Small), of(g.Large)
		return check{
			sprintf("%s, at %d jobs against %d", what, g.Large.Jobs, g.Small.Jobs), sprintf("%.2f times", large/small),
			sprintf("%.1f times or less", maxGrowth), large <= small*maxGrowth,
		}
	}
	return []check{
		grows("Time a job", Burst.millisecondsPerJob),
		grows("Hub's memory a job", Burst.hubKiBPerJob),
		grows("Workers' memory a job", Burst.workersKiBPerJob),
		hubMemory(sprintf("with %d jobs placed", g.Large.Jobs), g.Large.PeakMemory.Hub),
	}
}

func (w *Waiting) checks() []check {
	start := func(cause string, l Latency) check {
		return check{
			sprintf("Next start after %s, worst of %d", cause, l.Samples), figure(l.Max) + " ms", "within a second", l.Max <= maxStartMillis,
		}
	}
	return []check{
		hubMemory(sprintf("with %d jobs waiting", w.Jobs), w.HubPeakMiB),
		start("a job ends", w.AfterFinish),
		start("a node gains a GPU", w.AfterResize),
		{"Other jobs rewritten", sprintf("%d", w.OthersRewritten), "none", w.OthersRewritten == 0},
		{
			"Most reconciles for one change in room", sprintf("%d", w.MostReconciles), "under a tenth of the jobs",
			float64(w.MostReconciles) < passShare*float64(w.Jobs),
		},
	}
}

func (s *Stillness) check(format string) check {
	var kinds []string
	for _, kind := range slices.Sorted(maps.Keys(s.WritesByKind)) {
		kinds = append(kinds, sprintf("%s, %d", kind, s.WritesByKind[kind]))
	}
	writes := sprintf("%d", s.Writes)
	if len(kinds) > 0 {
		writes += " (" + strings.Join(kinds, "; ") + ")"
	}
	return check{sprintf(format, s.Jobs, s.Seconds), writes, "none", s.Writes == 0}
}

func (b *BlackHole) check() check {
	change := b.During.Median/b.Before.Median - 1
	return check{
		"Median latency to others, one worker black-holed",
		sprintf("%s to %s ms, %+.0f%%", figure(b.Before.Median), figure(b.During.Median), change*100),
		sprintf("changes under %.0f%%", maxLatencyChange*100), math.Abs(change) < maxLatencyChange,
	}
}

func (p *Placement) checks() []check {
	var checks []check
	for _, name := range slices.Sorted(maps.Keys(p.Milliseconds)) {
		took := p.Milliseconds[name]
		checks = append(checks, check{"Placement: `" + name + "`", sprintf("%.3f ms", took), sprintf("under %d ms", maxPlacementMillis), took < maxPlacementMillis})
	}
	return checks
}

// Tables renders the scenarios that have been run, each against its targets.
func (s Scale) Tables() string {
	tables, _ := s.tables()
	return tables
}

func (s Scale) tables() (_ string, from origins) {
	rows := [][]string{{"Scenario", "Measure", "Figure", "Target", "Result"}}
	add := func(scenario string, run Run, checks ...check) {
		from.add(scenario, run)
		for _, c := range checks {
			rows = append(rows, []string{scenario, c.what, c.figure, c.target, verdict(c.met)})
		}
	}
	details := ""
	if s.Growth != nil {
		add("growth", s.Growth.Run, s.Growth.checks()...)
		details = s.Growth.table()
	}
	if s.Waiting != nil {
		add("waiting", s.Waiting.Run, s.Waiting.checks()...)
	}
	if s.Idle != nil {
		add("idle", s.Idle.Run, s.Idle.check("Writes with %d jobs, in %.0f s"))
	}
	if s.Restart != nil {
		add("restart", s.Restart.Run, s.Restart.check("Writes by a new hub, which read %d jobs in %.0f s"))
	}
	if s.BlackHole != nil {
		add("blackhole", s.BlackHole.Run, s.BlackHole.check())
	}
	if s.Placement != nil {
		add("placement", s.Placement.Run, s.Placement.checks()...)
	}
	if len(rows) == 1 {
		return "", from
	}
	return table(rows...) + details + from.String(), from
}

func (g *Growth) table() string {
	rows := [][]string{{sprintf("Growth, on %d workers", g.Large.Workers), sprintf("%d jobs", g.Small.Jobs), sprintf("%d jobs", g.Large.Jobs)}}
	add := func(what string, of func(Burst) float64) {
		rows = append(rows, []string{what, figure(of(g.Small)), figure(of(g.Large))})
	}
	add("Jobs dispatched a second", func(b Burst) float64 { return float64(b.Jobs) / b.DispatchSeconds })
	add("Results back a second", func(b Burst) float64 { return float64(b.Jobs) / b.ResultSeconds })
	add("API writes a job", func(b Burst) float64 { return float64(b.Writes) / float64(b.Jobs) })
	add("Hub's idle memory, MiB", func(b Burst) float64 { return b.IdleMemory.Hub })
	add("Hub's peak memory, MiB", func(b Burst) float64 { return b.PeakMemory.Hub })
	add("Hub's memory a job above idle, KiB", Burst.hubKiBPerJob)
	add("Workers' memory a job above idle, KiB", Burst.workersKiBPerJob)
	for _, share := range cpuShares {
		add("CPU a job, ms: "+share.title, func(b Burst) float64 { return share.of(b.CPUPerJob) })
	}
	return table(rows...)
}
