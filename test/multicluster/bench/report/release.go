package report

// releaseMeasures are held against a row of the last release, or for the tunnel against the direct link.
var releaseMeasures = []struct {
	row, other string
	measure
}{
	{Trainyard, Release, measure{title: "Jobs dispatched a second", of: dispatchRate, target: "1.5 times", bound: 1.5, higherIsBetter: true}},
	{Trainyard, Release, measure{title: "API writes a job", of: writes, target: "11 or fewer", bound: 11, absolute: true}},
	{TrainyardKueue, ReleaseKueue, measure{title: "With Kueue: jobs a second", of: dispatchRate, target: "1.5 times", bound: 1.5, higherIsBetter: true}},
	{TrainyardKueue, ReleaseKueue, measure{title: "With Kueue: writes a job", of: writes, target: "30 or fewer", bound: 30, absolute: true}},
	{Trainyard, Release, measure{title: "Results a second", of: resultRate, target: "no worse", bound: 1, higherIsBetter: true}},
	{Trainyard, Release, measure{title: "Submit to runnable JobSet, median ms", of: latency, target: "no worse", bound: 1}},
	{Trainyard, Release, measure{title: "Controllers' peak memory, MiB", of: memory, target: "no worse", bound: 1}},
	{Tunnel, Trainyard, measure{title: "Over the tunnel, against direct: jobs a second", of: dispatchRate, target: "0.8 times", bound: 0.8, higherIsBetter: true}},
}

// AgainstRelease renders each measure's median and range, where both of its rows were measured.
func (r Results) AgainstRelease() string {
	rows := [][]string{{"Measure", "Trainyard", "Compared with", "Target", "Result"}}
	for _, m := range releaseMeasures {
		ours, other := r.Rows[m.row], r.Rows[m.other]
		if ours.Burst.Jobs > 0 && other.Burst.Jobs > 0 {
			rows = append(rows, []string{m.title, m.spread(ours), m.spread(other), m.target, m.judge(r.Rows, m.row, m.other)})
		}
	}
	if len(rows) == 1 {
		return ""
	}
	return table(rows...)
}

func (m measure) spread(row Row) string {
	figures := m.figures(row)
	return sprintf("%s (%s to %s)", figure(m.median(row)), figure(figures[0]), figure(figures[len(figures)-1]))
}
