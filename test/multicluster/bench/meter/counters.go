package meter

import (
	"bytes"
	"context"
	"fmt"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/trainyard-dev/trainyard/test/multicluster/fleet"
)

// series is one line of a Prometheus counter.
type series struct {
	labels map[string]string
	value  float64
}

// parseCounter parses only the lines of one counter, because an API server serves megabytes.
func parseCounter(page []byte, name string) ([]series, error) {
	var lines bytes.Buffer
	prefix := []byte(name + "{")
	for line := range bytes.Lines(page) {
		if bytes.HasPrefix(line, prefix) {
			lines.Write(line)
		}
	}
	if lines.Len() == 0 {
		return nil, fmt.Errorf("the metrics have no counter %s", name)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(&lines)
	if err != nil {
		return nil, fmt.Errorf("parsing %s: %w", name, err)
	}
	var all []series
	for _, metric := range families[name].GetMetric() {
		s := series{labels: map[string]string{}, value: metric.GetUntyped().GetValue()}
		for _, label := range metric.GetLabel() {
			s.labels[label.GetName()] = label.GetValue()
		}
		all = append(all, s)
	}
	return all, nil
}

// Reconciles returns how many times Trainyard's controller in a cluster has reconciled a TrainJob.
func Reconciles(ctx context.Context, cluster *fleet.Cluster) (int, error) {
	page, err := get(ctx, cluster, cluster.Controller().MetricsURL)
	if err != nil {
		return 0, err
	}
	all, err := parseCounter(page, "controller_runtime_reconcile_total")
	total := 0
	for _, s := range all {
		if s.labels["controller"] == "trainjob" {
			total += int(s.value)
		}
	}
	return total, err
}
