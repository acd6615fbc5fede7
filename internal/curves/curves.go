// Package curves keeps a job's metrics over its whole run, in a bounded part of its status.
package curves

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// The bounds of the schema, and the significant digits of a value.
const maxPoints, maxMetrics, digits = 100, 12, 6

// Number reads a metric's value. NaN and infinities count, as they are how a loss diverges.
func Number(value string) (_ float64, ok bool) {
	number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	return number, err == nil || errors.Is(err, strconv.ErrRange)
}

// point has a value, or "", for each metric.
type point struct {
	second int32
	values [maxMetrics]string
}

// Add returns the history of a status with its report, if that is not the earlier one. So the
// history changes only in a write that the report causes anyway.
func Add(status trainerv1.TrainJobStatus, earlier *upstream.TrainerStatus, now time.Time) *trainerv1.MetricHistory {
	if status.TrainerStatus == nil || equality.Semantic.DeepEqual(status.TrainerStatus, earlier) {
		return status.MetricHistory
	}
	history := *cmp.Or(status.MetricHistory, &trainerv1.MetricHistory{Start: metav1.Unix(now.Unix(), 0)})
	names, points := unpack(&history)
	latest := point{second: int32(min(max(now.Unix()-history.Start.Unix(), 0), math.MaxInt32))}
	for _, metric := range status.TrainerStatus.Metrics {
		number, isNumber := Number(metric.Value)
		if isNumber && len(names) < maxMetrics && !slices.Contains(names, metric.Name) {
			names = append(names, metric.Name)
		}
		if i := slices.Index(names, metric.Name); isNumber && i >= 0 {
			latest.values[i] = strconv.FormatFloat(number, 'g', digits, 64)
		}
	}
	if latest.values == [maxMetrics]string{} {
		return status.MetricHistory
	}
	if len(points) > 0 {
		// A new leader's clock may be behind.
		latest.second = max(latest.second, points[len(points)-1].second)
	}
	history.StepSeconds = min(max(history.StepSeconds, 1), math.MaxInt32/2)
	for points = thin(append(points, latest), history.StepSeconds); len(points) > maxPoints; points = thin(points, history.StepSeconds) {
		history.StepSeconds *= 2
	}
	return pack(history, names, points)
}

// thin keeps the first point, and of each step of time the last value of each metric.
func thin(points []point, step int32) []point {
	kept := points[:1]
	for _, p := range points[1:] {
		last := &kept[len(kept)-1]
		if last.second/step != p.second/step || len(kept) == 1 && last.second != p.second {
			kept = append(kept, p)
			continue
		}
		last.second = p.second
		for i, value := range p.values {
			last.values[i] = cmp.Or(value, last.values[i])
		}
	}
	return kept
}

func unpack(history *trainerv1.MetricHistory) (names []string, points []point) {
	for _, second := range history.Seconds {
		points = append(points, point{second: second})
	}
	for i, metric := range history.Metrics[:min(len(history.Metrics), maxMetrics)] {
		names = append(names, metric.Name)
		values := strings.Split(metric.Values, ",")
		for j := range min(len(values), len(points)) {
			points[j].values[i] = values[j]
		}
	}
	return names, points
}

func pack(history trainerv1.MetricHistory, names []string, points []point) *trainerv1.MetricHistory {
	history.Seconds, history.Metrics = nil, nil
	for _, p := range points {
		history.Seconds = append(history.Seconds, p.second)
	}
	for i, name := range names {
		values := make([]string, len(points))
		for j, p := range points {
			values[j] = p.values[i]
		}
		history.Metrics = append(history.Metrics, trainerv1.MetricSeries{Name: name, Values: strings.Join(values, ",")})
	}
	return &history
}

// Curve is one metric's points. Seconds count from the history's start.
type Curve struct {
	Name    string
	Seconds []int32
	Values  []float64
}

// Of returns a job's curves, in the order that their metrics first came.
func Of(job *trainerv1.TrainJob) (curves []Curve) {
	if job.Status.MetricHistory == nil {
		return nil
	}
	names, points := unpack(job.Status.MetricHistory)
	for i, name := range names {
		curve := Curve{Name: name}
		for _, p := range points {
			if value, reported := Number(p.values[i]); reported {
				curve.Seconds, curve.Values = append(curve.Seconds, p.second), append(curve.Values, value)
			}
		}
		if len(curve.Values) > 0 {
			curves = append(curves, curve)
		}
	}
	return curves
}

// Named returns one of them, which is empty if the job lacks it.
func Named(job *trainerv1.TrainJob, name string) Curve {
	for _, curve := range Of(job) {
		if curve.Name == name {
			return curve
		}
	}
	return Curve{}
}
