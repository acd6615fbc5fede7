package board

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/curves"
)

// Sweep is some jobs, side by side.
type Sweep struct {
	Jobs []*trainerv1.TrainJob
	// Variables are those that differ. Metrics start with the one that orders the jobs.
	Variables, Metrics []string
}

// SweepOf orders jobs by a metric, with a minus before it from the highest. Ties keep their order.
func SweepOf(jobs []*trainerv1.TrainJob, sortBy string) (sweep Sweep) {
	sortBy, descending := strings.CutPrefix(sortBy, "-")
	variables := sets.New[string]()
	add := func(metric string) {
		if !slices.Contains(sweep.Metrics, metric) {
			sweep.Metrics = append(sweep.Metrics, metric)
		}
	}
	for _, job := range jobs {
		for _, metric := range ptr.Deref(job.Status.TrainerStatus, upstream.TrainerStatus{}).Metrics {
			add(metric.Name)
		}
		for _, metric := range ptr.Deref(job.Status.MetricHistory, trainerv1.MetricHistory{}).Metrics {
			add(metric.Name)
		}
		for _, variable := range ptr.Deref(job.Spec.Trainer, upstream.Trainer{}).Env {
			variables.Insert(variable.Name)
		}
	}
	sweep.Variables = slices.DeleteFunc(sets.List(variables), func(name string) bool {
		return !slices.ContainsFunc(jobs, func(job *trainerv1.TrainJob) bool { return Variable(job, name) != Variable(jobs[0], name) })
	})
	if i := slices.IndexFunc(sweep.Metrics, func(name string) bool { return strings.EqualFold(name, sortBy) }); i >= 0 {
		sortBy = sweep.Metrics[i]
		sweep.Metrics = slices.Insert(slices.Delete(sweep.Metrics, i, i+1), 0, sortBy)
	}
	ranks := map[*trainerv1.TrainJob]float64{}
	for _, job := range jobs {
		switch value, isNumber := curves.Number(Latest(job, sortBy)); {
		case !isNumber || math.IsNaN(value):
			// Last in either order.
			ranks[job] = math.Inf(1)
		case descending:
			ranks[job] = -value
		default:
			ranks[job] = value
		}
	}
	sweep.Jobs = slices.SortedStableFunc(slices.Values(jobs), func(a, b *trainerv1.TrainJob) int { return cmp.Compare(ranks[a], ranks[b]) })
	return sweep
}

// Variable returns the value that a job gives one.
func Variable(job *trainerv1.TrainJob, name string) (value string) {
	for _, variable := range ptr.Deref(job.Spec.Trainer, upstream.Trainer{}).Env {
		if variable.Name == name {
			value = variable.Value
		}
	}
	return value
}

// Latest returns a metric as it was last reported, which may have been some reports ago.
func Latest(job *trainerv1.TrainJob, name string) string {
	for _, metric := range ptr.Deref(job.Status.TrainerStatus, upstream.TrainerStatus{}).Metrics {
		if metric.Name == name {
			return metric.Value
		}
	}
	if kept := curves.Named(job, name).Values; len(kept) > 0 {
		return strconv.FormatFloat(kept[len(kept)-1], 'g', -1, 64)
	}
	return ""
}
