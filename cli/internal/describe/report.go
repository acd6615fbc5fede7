// Package describe says what a job is doing and why, for `kubectl trainyard describe`.
package describe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

// Report is all that describe shows. Its JSON form is what -o json prints.
type Report struct {
	Namespace   string      `json:"namespace"`
	Name        string      `json:"name"`
	Created     metav1.Time `json:"created"`
	Runtime     string      `json:"runtime"`
	SubmittedBy string      `json:"submittedBy,omitempty"`
	// Job is what the report was made from.
	Job *trainerv1.TrainJob `json:"-"`
	// Record is set for a job that is gone, and has its spec.
	Record *logsv1.Record `json:"record,omitempty"`

	State   string `json:"state,omitempty"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// Explanation is what the reason means, and what to do about it.
	Explanation string `json:"explanation,omitempty"`
	// Refusals are why each cluster cannot take a job that waits.
	Refusals []Refusal `json:"refusals,omitempty"`
	// OmittedRefusals counts the clusters that Refusals leaves out.
	OmittedRefusals int32 `json:"omittedRefusals,omitempty"`

	// Position is the job's place among the QueueLength jobs that wait for room.
	Position    int                  `json:"position,omitempty"`
	QueueLength int                  `json:"queueLength,omitempty"`
	Scheduling  trainerv1.Scheduling `json:"scheduling,omitzero"`

	Placement       *trainerv1.Placement    `json:"placement,omitempty"`
	ClusterSelector string                  `json:"clusterSelector,omitempty"`
	Progress        *upstream.TrainerStatus `json:"progress,omitempty"`
	LastFailure     *trainerv1.PodFailure   `json:"lastFailure,omitempty"`
	Attempts        []trainerv1.Attempt     `json:"attempts,omitempty"`
	Deadline        Limit                   `json:"deadline"`
	TTL             Limit                   `json:"ttl"`

	Pods    []logsv1.Pod    `json:"pods,omitempty"`
	Volumes []logsv1.Volume `json:"volumes,omitempty"`
	Events  []logsv1.Event  `json:"events,omitempty"`
	// Gaps say what could not be read.
	Gaps []string `json:"gaps,omitempty"`
}

// Gather reads a job and what belongs to it. Only the job itself must be readable.
func Gather(ctx context.Context, hub *remote.Cluster, key client.ObjectKey, id string, now time.Time) (*Report, error) {
	job, record, err := hub.JobOrRecord(ctx, key, id)
	if err != nil {
		return nil, err
	} else if record != nil {
		return pastReport(record, now), nil
	}
	runtime, err := hub.Runtime(ctx, job)
	report := newReport(job, runtime, err == nil, now)
	if err != nil {
		report.Gaps = append(report.Gaps, "The runtime's defaults could not be read: "+err.Error())
	}
	if len(report.Refusals) > 0 {
		report.findPosition(ctx, hub)
	}
	if report.Placement == nil || report.Placement.Cluster == "" {
		return report, nil
	}
	pods, err := hub.Pods(ctx, key)
	if err != nil {
		report.Gaps = append(report.Gaps, "Pods, volumes and worker events could not be read: "+err.Error())
		return report, nil
	}
	if report.Pods, report.Volumes = pods.Pods, pods.Volumes; pods.Truncated {
		report.Gaps = append(report.Gaps, "The job has more pods or volumes than are listed.")
	}
	if events, err := hub.WorkerEvents(ctx, key); err != nil {
		report.Gaps = append(report.Gaps, "Worker events could not be read: "+err.Error())
	} else {
		report.Events = events.Events
	}
	return report, nil
}

func pastReport(record *logsv1.Record, now time.Time) *Report {
	report := newReport(record.Job, nil, false, now)
	report.Record, report.Deadline, report.TTL, report.Refusals, report.Scheduling.RoomHeldOn = record, Limit{}, Limit{}, nil, ""
	if record.State == logsv1.StateDeleted {
		report.Message = fmt.Sprintf("it was %s (%s): %s", cmp.Or(report.State, "new"), cmp.Or(report.Reason, "unseen"), report.Message)
		report.State, report.Reason, report.Explanation = record.State, record.State, "The job was deleted before it had a result."
	}
	return report
}

func (r *Report) findPosition(ctx context.Context, hub *remote.Cluster) {
	queue, err := hub.Queue(ctx, r.Namespace)
	if err != nil {
		r.Gaps = append(r.Gaps, "The job's position could not be read: "+err.Error())
	} else if i := slices.IndexFunc(queue.Entries, func(entry logsv1.QueueEntry) bool { return entry.Name == r.Name }); i >= 0 {
		r.Position, r.QueueLength = queue.Entries[i].Position, queue.Length
	}
}

func newReport(job *trainerv1.TrainJob, runtime *trainerv1.TrainingRuntime, runtimeKnown bool, now time.Time) *Report {
	state := lifecycle.Current(job)
	// The job's state tells of an annotation that cannot be read.
	options, _ := settings.Of(job, runtime)
	refusals, omitted := RefusalsOf(job)
	return &Report{
		Job: job, Namespace: job.Namespace, Name: job.Name, Created: job.CreationTimestamp,
		Runtime: ptr.Deref(job.Spec.RuntimeRef.Kind, trainerv1.ClusterTrainingRuntimeKind) + "/" + job.Spec.RuntimeRef.Name,
		State:   state.Type, Reason: state.Reason, Message: state.Message,
		Explanation: explain(job, state), Refusals: refusals, OmittedRefusals: omitted,
		Scheduling: job.Status.Scheduling, Placement: job.Status.Placement, ClusterSelector: options.Selector.String(), Progress: job.Status.TrainerStatus,
		SubmittedBy: job.Annotations[api.AnnotationSubmittedBy], LastFailure: cmp.Or(job.Status.LastFailure, lifecycle.ExecutionOf(job).LastFailure), Attempts: job.Status.Attempts,
		Deadline: deadlineOf(job, runtime, runtimeKnown, now), TTL: TTLOf(job, runtime, runtimeKnown, now),
	}
}
