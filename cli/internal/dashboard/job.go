package dashboard

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/board"
	"github.com/trainyard-dev/trainyard/cli/internal/describe"
	"github.com/trainyard-dev/trainyard/cli/internal/term"
	"github.com/trainyard-dev/trainyard/internal/curves"
	"github.com/trainyard-dev/trainyard/internal/usage"
)

const maxPods = 100

type jobPage struct {
	*describe.Report
	Row       *jobRow
	Actions   []action
	Left      string
	GPUHours  string
	Timeline  timeline
	Charts    []chart
	ShownPods []logsv1.Pod
	Manifest  string
}

func (s *Server) job(ctx context.Context, v *visit) (*jobPage, error) {
	// A user who may get this job and list none still has the page, at the pace of refresh.
	if scopes, err := s.access.scopes(ctx, v.Namespace); err == nil {
		s.store.feedOf(scopes[0])
	}
	report, err := describe.Gather(ctx, s.hub, v.key(), v.Query.Get("id"), v.Now)
	if err != nil {
		return nil, err
	}
	job := report.Job
	page := &jobPage{Report: report, Row: rowOf(job), Timeline: timelineOf(report, v.Now), Charts: chartsOf(job), ShownPods: report.TroubledFirst(maxPods)}
	if slices.Reverse(report.Events); report.Record != nil {
		page.Row.ID = report.Record.ID
	}
	if progress := report.Progress; progress != nil && progress.EstimatedRemainingSeconds != nil && report.Reason == api.ReasonTraining {
		page.Left = term.Rough(time.Duration(*progress.EstimatedRemainingSeconds) * time.Second)
	}
	var seconds int64
	for _, attempt := range report.Attempts {
		seconds += usage.Total(attempt.Usage, v.Now)
	}
	page.GPUHours = term.Hours(seconds)
	if page.Manifest, err = manifestOf(job); err != nil {
		return nil, err
	}
	if page.Actions, err = s.actionsOn(ctx, job, report.Record != nil); err != nil {
		return nil, err
	}
	// Gather would pass a timeout off as a gap.
	return page, ctx.Err()
}

func chartsOf(job *trainerv1.TrainJob) (charts []chart) {
	for _, curve := range curves.Of(job) {
		charts = append(charts, chart{
			Title: curve.Name, Note: fmt.Sprintf("%s, from %s", board.Latest(job, curve.Name), number(curve.Values[0])),
			Lines: []line{lineOf(curve.Name, curve, job.Status.MetricHistory.Start.Unix())},
		})
	}
	return charts
}

// manifestOf leaves out what changes as the job runs.
func manifestOf(stored *trainerv1.TrainJob) (string, error) {
	stored = stored.DeepCopy()
	delete(stored.Annotations, corev1.LastAppliedConfigAnnotation)
	job := &trainerv1.TrainJob{
		ObjectMeta: metav1.ObjectMeta{Namespace: stored.Namespace, Name: stored.Name, Labels: stored.Labels, Annotations: stored.Annotations}, Spec: stored.Spec,
	}
	job.SetGroupVersionKind(trainerv1.GroupVersion.WithKind(trainerv1.TrainJobKind))
	manifest, err := yaml.Marshal(job)
	return string(manifest), err
}
