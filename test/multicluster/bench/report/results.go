// Package report holds the benchmark's results, judges them against their targets, and renders
// them as Markdown and SVG. It touches neither a cluster nor a file.
package report

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/trainyard-dev/trainyard/test/multicluster/bench/meter"
)

// Results is what results.json holds.
type Results struct {
	// Rows has the comparison, by the names in RowNames.
	Rows  map[string]Row `json:"rows"`
	Scale Scale          `json:"scale"`
	Fleet Fleet          `json:"fleet"`
}

// Run says where a result comes from.
type Run struct {
	Began    time.Time `json:"began"`
	Version  string    `json:"version"`
	Machine  string    `json:"machine"`
	Profiled bool      `json:"profiled,omitempty"`
}

// Row is one system under the comparison's load.
type Row struct {
	Run     Run     `json:"run"`
	Latency Latency `json:"latency"`
	Burst   Burst   `json:"burst"`
	// Rounds has every round, this one included.
	Rounds []Row `json:"rounds,omitempty"`
}

// MedianOf returns the round whose burst took the median time, with all the rounds.
func MedianOf(rounds []Row) Row {
	median := slices.SortedFunc(slices.Values(rounds), func(a, b Row) int {
		return cmp.Compare(a.Burst.DispatchSeconds+a.Burst.ResultSeconds, b.Burst.DispatchSeconds+b.Burst.ResultSeconds)
	})[len(rounds)/2]
	median.Rounds = rounds
	return median
}

// Burst is many jobs dispatched at once, and then completed at once.
type Burst struct {
	Jobs            int            `json:"jobs"`
	Workers         int            `json:"workers"`
	DispatchSeconds float64        `json:"dispatchSeconds"`
	ResultSeconds   float64        `json:"resultSeconds"`
	Writes          int            `json:"writes"`
	WritesByKind    map[string]int `json:"writesByKind"`
	CPUPerJob       meter.Usage    `json:"cpuMillisecondsPerJob"`
	IdleMemory      meter.Usage    `json:"idleMemoryMiB"`
	PeakMemory      meter.Usage    `json:"peakMemoryMiB"`
}

func (b Burst) dispatchRate() float64 { return float64(b.Jobs) / b.DispatchSeconds }
func (b Burst) resultRate() float64   { return float64(b.Jobs) / b.ResultSeconds }

// Latency sums up some waits, in milliseconds.
type Latency struct {
	Samples int     `json:"samples"`
	Median  float64 `json:"medianMilliseconds"`
	P90     float64 `json:"p90Milliseconds"`
	P99     float64 `json:"p99Milliseconds"`
	Max     float64 `json:"maxMilliseconds"`
}

// LatencyOf sums up one or more waits.
func LatencyOf(waits []time.Duration) Latency {
	sorted, n := slices.Sorted(slices.Values(waits)), len(waits)
	at := func(i int) float64 { return float64(sorted[i]) / float64(time.Millisecond) }
	percentile := func(p float64) float64 { return at(int(math.Ceil(p*float64(n)/100)) - 1) }
	return Latency{Samples: n, Median: (at((n-1)/2) + at(n/2)) / 2, P90: percentile(90), P99: percentile(99), Max: at(n - 1)}
}

// Scale has the scenarios that have been run.
type Scale struct {
	Growth    *Growth    `json:"growth,omitempty"`
	Waiting   *Waiting   `json:"waiting,omitempty"`
	Idle      *Stillness `json:"idle,omitempty"`
	Restart   *Stillness `json:"restart,omitempty"`
	BlackHole *BlackHole `json:"blackHole,omitempty"`
	Placement *Placement `json:"placement,omitempty"`
}

// Growth is the same burst at two sizes.
type Growth struct {
	Run   Run   `json:"run"`
	Small Burst `json:"small"`
	Large Burst `json:"large"`
}

// Waiting is how a hub with a long line of jobs answers changes in its workers' room.
type Waiting struct {
	Run  Run `json:"run"`
	Jobs int `json:"jobs"`
	// AfterFinish and AfterResize are the times to the next runnable JobSet from a job's ending
	// and from a node's gaining a GPU.
	AfterFinish Latency `json:"afterFinish"`
	AfterResize Latency `json:"afterResize"`
	// OthersRewritten counts changed jobs that had neither ended nor started, over all changes.
	OthersRewritten int `json:"othersRewritten"`
	// MostReconciles is the most that the hub made for one change.
	MostReconciles int     `json:"mostReconciles"`
	HubPeakMiB     float64 `json:"hubPeakMiB"`
}

// Stillness is the writes at a time when there should be none.
type Stillness struct {
	Run          Run            `json:"run"`
	Jobs         int            `json:"jobs"`
	Seconds      float64        `json:"seconds"`
	Writes       int            `json:"writes"`
	WritesByKind map[string]int `json:"writesByKind"`
}

// BlackHole is the dispatch latency to healthy workers, before and while another is cut off.
type BlackHole struct {
	Run       Run     `json:"run"`
	StuckJobs int     `json:"stuckJobs"`
	Before    Latency `json:"before"`
	During    Latency `json:"during"`
}

// Placement is the Go benchmarks of choosing a cluster.
type Placement struct {
	Run          Run                `json:"run"`
	Milliseconds map[string]float64 `json:"millisecondsPerJob"`
}
