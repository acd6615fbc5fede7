// Package usage counts the time that a job's pods hold GPUs, in a form that changes only when a
// pod comes or goes.
package usage

import (
	"cmp"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// Far more than any job has, and little enough that sums cannot overflow.
const maxGPUs, maxGPUSeconds = 1e6, 1e14

// Pod is one pod's time on a node. End is zero while it is there.
type Pod struct {
	Model      string
	GPUs       int64
	Start, End time.Time
}

// Add returns what was counted before, with what the pods have used since. They must include
// every pod that it has as holding GPUs.
func Add(counted []trainerv1.Usage, pods []Pod) []trainerv1.Usage {
	spans, latest := slices.Clone(counted), map[string]int{}
	for i := range spans {
		spans[i].GPUs, latest[spans[i].Model] = 0, i
	}
	type moment struct {
		second int64
		model  string
	}
	changes := map[moment]int64{}
	for _, pod := range pods {
		start := pod.Start.Unix()
		if i, found := latest[pod.Model]; found {
			start = max(start, spans[i].End.Unix())
		}
		if changes[moment{start, pod.Model}] += pod.GPUs; !pod.End.IsZero() {
			changes[moment{max(start, pod.End.Unix()), pod.Model}] -= pod.GPUs
		}
	}
	maps.DeleteFunc(changes, func(_ moment, change int64) bool { return change == 0 })
	for _, at := range slices.SortedFunc(maps.Keys(changes), func(a, b moment) int {
		return cmp.Or(cmp.Compare(a.second, b.second), cmp.Compare(a.model, b.model))
	}) {
		now := metav1.Unix(at.second, 0)
		if i, found := latest[at.model]; !found || spans[i].GPUs == 0 && spans[i].End.Unix() < at.second {
			latest[at.model], spans = len(spans), append(spans, trainerv1.Usage{Model: at.model, Start: now, End: now})
		}
		span := &spans[latest[at.model]]
		span.GPUSeconds += span.GPUs * (at.second - span.End.Unix())
		span.End, span.GPUs = now, span.GPUs+changes[at]
	}
	return Merged(spans)
}

// Vanished stands in for the pods that were counted as holding GPUs, and have gone unseen. They are
// taken to have stayed until another pod came, or else until now.
func Vanished(counted []trainerv1.Usage, known []Pod, now time.Time) (vanished []Pod) {
	for _, span := range counted {
		missing := Pod{Model: span.Model, GPUs: span.GPUs, Start: span.End.Time, End: now}
		for _, pod := range known {
			if pod.Start.After(missing.Start) && pod.Start.Before(missing.End) {
				missing.End = pod.Start
			} else if pod.Model == span.Model && !pod.Start.After(missing.Start) && (pod.End.IsZero() || pod.End.After(missing.Start)) {
				missing.GPUs -= pod.GPUs
			}
		}
		if missing.GPUs > 0 {
			vanished = append(vanished, missing)
		}
	}
	return vanished
}

// Merged joins the oldest spans until a status can hold them. Their sum stays the same.
func Merged(spans []trainerv1.Usage) []trainerv1.Usage {
	for len(spans) > trainerv1.MaxUsage {
		older, newer := 0, 1
		for i := range spans {
			if j := slices.IndexFunc(spans[i+1:], func(s trainerv1.Usage) bool { return s.Model == spans[i].Model }); j >= 0 {
				older, newer = i, i+1+j
				break
			}
		}
		spans[newer].Start, spans[newer].GPUSeconds = spans[older].Start, spans[newer].GPUSeconds+spans[older].GPUSeconds
		spans = slices.Delete(spans, older, older+1)
	}
	return spans
}

// Bounded returns what a worker says, cut down to what an honest one can.
func Bounded(spans []trainerv1.Usage) (bounded []trainerv1.Usage) {
	for _, span := range spans[:min(len(spans), trainerv1.MaxUsage)] {
		if span.Start.Unix() > 0 && !span.End.Before(&span.Start) {
			span.Model, span.GPUs, span.GPUSeconds = text.Line(span.Model, 100), min(max(span.GPUs, 0), maxGPUs), min(max(span.GPUSeconds, 0), maxGPUSeconds)
			bounded = append(bounded, span)
		}
	}
	return bounded
}

// Closed returns the spans as if their pods had all gone by now.
func Closed(spans []trainerv1.Usage, now time.Time) []trainerv1.Usage {
	spans = slices.Clone(spans)
	for i := range spans {
		if seconds := now.Unix() - spans[i].End.Unix(); spans[i].GPUs > 0 && seconds > 0 {
			spans[i].GPUSeconds, spans[i].End = spans[i].GPUSeconds+spans[i].GPUs*seconds, metav1.Unix(now.Unix(), 0)
		}
		spans[i].GPUs = 0
	}
	return spans
}

// Close does that to each attempt of a status that shares nothing.
func Close(status *trainerv1.TrainJobStatus, now time.Time) {
	for i := range status.Attempts {
		status.Attempts[i].Usage = Closed(status.Attempts[i].Usage, now)
	}
}

// Seconds returns the GPU-seconds of a span between two times, of which the second has come. What
// was counted is taken to be spread evenly over the span.
func Seconds(span trainerv1.Usage, from, to time.Time) float64 {
	within := func(start, end int64) float64 { return float64(max(min(end, to.Unix())-max(start, from.Unix()), 0)) }
	start, end := span.Start.Unix(), span.End.Unix()
	return float64(span.GPUSeconds)*within(start, end)/float64(max(end-start, 1)) + float64(span.GPUs)*within(end, to.Unix())
}

// Spread adds those GPU-seconds to the equal parts of the period that they fall in.
func Spread(parts []float64, span trainerv1.Usage, from, to time.Time) {
	edge := func(i int) time.Time {
		return time.Unix(from.Unix()+(to.Unix()-from.Unix())*int64(i)/int64(len(parts)), 0)
	}
	for i := range parts {
		parts[i] += Seconds(span, edge(i), edge(i+1))
	}
}

// Total returns the GPU-seconds of spans up to now.
func Total(spans []trainerv1.Usage, now time.Time) (seconds int64) {
	for _, span := range Closed(spans, now) {
		seconds += span.GPUSeconds
	}
	return seconds
}
