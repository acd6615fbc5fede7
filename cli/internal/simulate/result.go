package simulate

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"time"

	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// Result is what a replay measured. Its JSON form is what -o json prints, and its times are in seconds.
type Result struct {
	GPUs int64   `json:"gpus"`
	From float64 `json:"from"`
	To   float64 `json:"to"`
	// Used and Stranded are shares of the GPU time. Free GPUs are stranded while a job waits that
	// asks for no more than their number.
	Used     float64 `json:"used"`
	Stranded float64 `json:"stranded"`
	// Waits are by size, and then of all jobs.
	Waits []Waits `json:"waits"`
	// TooLarge counts the jobs of the whole trace that fit no cluster, and were left out.
	TooLarge int `json:"tooLarge"`

	spans []span
}

// Waits are those of the jobs of some size. Percentiles are by nearest rank.
type Waits struct {
	GPUs string  `json:"gpus"`
	Jobs int     `json:"jobs"`
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P95  float64 `json:"p95"`
	P99  float64 `json:"p99"`
	Max  float64 `json:"max"`
}

// sizes are by the bits in a number of GPUs.
var sizes = [...]string{"0", "1", "2-3", "4-7", "8-15", "16+"}

// span is a time in which nothing changed.
type span struct {
	from, to       float64
	used, stranded int64
}

type meter struct {
	Options
	total, used int64
	// waiting counts jobs by their GPUs.
	waiting  map[int64]int
	tooLarge int
	now      float64
	spans    []span
	waits    [len(sizes)][]float64
}

func newMeter(total int64, options Options) *meter {
	options.To = cmp.Or(options.To, math.Inf(1))
	return &meter{Options: options, total: total, waiting: map[int64]int{}, now: math.Inf(1)}
}

func (m *meter) advance(now float64) {
	s := span{from: max(m.now, m.From), to: min(now, m.To), used: m.used}
	for gpus, jobs := range m.waiting {
		if jobs > 0 && gpus <= m.total-m.used {
			s.stranded = m.total - m.used
		}
	}
	if m.now = now; s.to > s.from {
		m.spans = append(m.spans, s)
	}
}

func (m *meter) start(job Job, gpus int64) {
	m.waiting[gpus]--
	if m.used += gpus; job.Submitted >= m.From && job.Submitted < m.To {
		size := min(bits.Len64(uint64(job.GPUs)), len(sizes)-1)
		m.waits[size] = append(m.waits[size], m.now-job.Submitted)
	}
}

func (m *meter) result() (*Result, error) {
	all := slices.Concat(m.waits[:]...)
	if len(all) == 0 || len(m.spans) == 0 {
		return nil, fmt.Errorf("there is nothing to measure: no job that takes time is submitted between --from and --to, or fits a cluster (%d do not)", m.tooLarge)
	}
	r := &Result{GPUs: m.total, From: m.spans[0].from, To: m.spans[len(m.spans)-1].to, TooLarge: m.tooLarge, spans: m.spans}
	r.Used, r.Stranded = r.shares(r.From, r.To)
	for i, waits := range m.waits {
		if len(waits) > 0 {
			r.Waits = append(r.Waits, summarise(sizes[i], waits))
		}
	}
	r.Waits = append(r.Waits, summarise("all", all))
	return r, nil
}

func (r *Result) shares(from, to float64) (used, stranded float64) {
	first, _ := slices.BinarySearchFunc(r.spans, from, func(s span, t float64) int { return cmp.Compare(s.to, t) })
	for _, s := range r.spans[first:] {
		if s.from >= to {
			break
		}
		weight := (min(s.to, to) - max(s.from, from)) / (to - from) / float64(r.GPUs)
		used, stranded = used+weight*float64(s.used), stranded+weight*float64(s.stranded)
	}
	return used, stranded
}

func summarise(size string, waits []float64) Waits {
	slices.Sort(waits)
	percentile := func(p int) float64 { return waits[(p*len(waits)+99)/100-1] }
	sum := 0.0
	for _, wait := range waits {
		sum += wait
	}
	return Waits{GPUs: size, Jobs: len(waits), Mean: sum / float64(len(waits)), P50: percentile(50), P95: percentile(95), P99: percentile(99), Max: percentile(100)}
}

// unit returns the one that suits the longest wait, and its seconds.
func (r *Result) unit() (string, float64) {
	switch longest := r.Waits[len(r.Waits)-1].Max; {
	case longest >= 3600:
		return "hours", 3600
	case longest >= 300:
		return "minutes", 60
	}
	return "seconds", 1
}

func (r *Result) headline() string {
	return fmt.Sprintf("%s for %s: %.1f%% used, %.1f%% stranded", text.Count(int(r.GPUs), "GPU"),
		term.Rough(time.Duration(min(r.To-r.From, 9e9))*time.Second), 100*r.Used, 100*r.Stranded)
}

// String lays the result out for people.
func (r *Result) String() string {
	var table term.Table
	unit, length := r.unit()
	table.Row("GPUS", "JOBS", "MEAN", "P50", "P95", "P99", "MAX")
	for _, w := range r.Waits {
		row := []string{w.GPUs, strconv.Itoa(w.Jobs)}
		for _, wait := range []float64{w.Mean, w.P50, w.P95, w.P99, w.Max} {
			row = append(row, fmt.Sprintf("%.2f", wait/length))
		}
		table.Row(row...)
	}
	out := fmt.Sprintf("%s.\n\nWaits in %s, by the size of the job:\n%s", r.headline(), unit, table.String())
	if r.TooLarge > 0 {
		out += fmt.Sprintf("\nLeft out, as too large for any cluster: %s.\n", text.Count(r.TooLarge, "job"))
	}
	return out
}
