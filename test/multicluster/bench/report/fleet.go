package report

// Fleet has the scenarios of a very large fleet that have been run.
type Fleet struct {
	Run    Run          `json:"run"`
	Hub    *LargeHub    `json:"hub,omitempty"`
	Cut    *Cut         `json:"cut,omitempty"`
	Worker *LargeWorker `json:"worker,omitempty"`
}

// LargeHub is a hub with many clusters, of which few are Real, and many jobs, of which a fifth are unfinished.
type LargeHub struct {
	Jobs     int     `json:"jobs"`
	Clusters int     `json:"clusters"`
	Real     int     `json:"real"`
	PeakMiB  float64 `json:"peakMiB"`
	// CacheSeconds is from the hub's start to its first reconcile, and FirstPlacementSeconds from then on.
	CacheSeconds          float64 `json:"cacheSeconds"`
	FirstPlacementSeconds float64 `json:"firstPlacementSeconds"`
	Latency               Latency `json:"latency"`
	IdleCores             float64 `json:"idleCores"`
}

// Cut is the hub's status writes as it loses and regains a worker, on which Placed jobs are.
type Cut struct {
	Waiting int `json:"waiting"`
	Placed  int `json:"placed"`
	Writes  int `json:"writes"`
}

// LargeWorker is a worker's controller in a large cluster.
type LargeWorker struct {
	Nodes   int     `json:"nodes"`
	Pods    int     `json:"pods"`
	PeakMiB float64 `json:"peakMiB"`
}

// Table renders them against their targets.
func (f Fleet) Table() string {
	rows := [][]string{{"Measure", "Figure", "Target", "Result"}}
	add := func(what, figure, target string, met bool) {
		rows = append(rows, []string{what, figure, target, verdict(met)})
	}
	if h := f.Hub; h != nil {
		add(sprintf("Hub's peak memory, with %d clusters (%d real) and %d jobs", h.Clusters, h.Real, h.Jobs), figure(h.PeakMiB)+" MiB", "1 GiB or less", h.PeakMiB <= 1024)
		add(sprintf("A new leader's first placement, after %.0f s to fill its caches", h.CacheSeconds), figure(h.FirstPlacementSeconds)+" s", "within 30 s", h.FirstPlacementSeconds <= 30)
		add(sprintf("Submit to runnable JobSet at 5 jobs a second, p99 of %d (median %s ms)", h.Latency.Samples, figure(h.Latency.Median)),
			figure(h.Latency.P99)+" ms", "under 1 s", h.Latency.P99 < 1000)
		add("Hub's CPU with nothing changing", figure(100*h.IdleCores)+"% of a core", "under 5%", h.IdleCores < 0.05)
	}
	if c := f.Cut; c != nil {
		add(sprintf("Status writes as a worker with %d jobs is cut and mended, %d waiting", c.Placed, c.Waiting), sprintf("%d", c.Writes), "under 100", c.Writes < 100)
	}
	if w := f.Worker; w != nil {
		add(sprintf("A worker's peak memory, with %d nodes and %d pods", w.Nodes, w.Pods), figure(w.PeakMiB)+" MiB", "under 500 MiB", w.PeakMiB < 500)
	}
	if len(rows) == 1 {
		return ""
	}
	var from origins
	from.add("fleet", f.Run)
	return table(rows...) + from.String()
}
