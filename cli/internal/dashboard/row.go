package dashboard

import (
	"cmp"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
)

// jobRow is a job in any list.
type jobRow struct {
	Namespace, Name, Owner, Cluster, Sweep string
	State                                  lifecycle.State
	GPUs                                   int64
	// Progress is -1 if none was reported.
	Progress int32
	Created  time.Time
	// ID is set for a job that only the archive has.
	ID string
}

func rowOf(job *trainerv1.TrainJob) *jobRow {
	row := &jobRow{
		Namespace: job.Namespace, Name: job.Name, Owner: job.Annotations[api.AnnotationSubmittedBy], Sweep: job.Labels[api.LabelSweep],
		Cluster: ptr.Deref(job.Status.Placement, trainerv1.Placement{}).Cluster, State: lifecycle.Current(job), GPUs: job.Status.Scheduling.GPUs,
		Progress: ptr.Deref(ptr.Deref(job.Status.TrainerStatus, upstream.TrainerStatus{}).ProgressPercentage, -1), Created: job.CreationTimestamp.Time,
	}
	row.State.Type = cmp.Or(row.State.Type, api.ConditionPending)
	return row
}

func pastRow(job *logsv1.PastJob) *jobRow {
	row := &jobRow{
		Namespace: job.Namespace, Name: job.Name, Owner: job.SubmittedBy, State: lifecycle.State{Type: job.State, Reason: job.Reason},
		GPUs: job.GPUs, Progress: -1, Created: job.Created.Time, ID: job.ID,
	}
	if len(job.Attempts) > 0 {
		row.Cluster = job.Attempts[len(job.Attempts)-1].Cluster
	}
	return row
}

// Troubled tells whether the state's message is worth a line.
func (r *jobRow) Troubled() bool {
	tone := badgeOf(r.State.Type, r.State.Reason).Tone
	return tone != "good" && tone != "active"
}

// badge is a state. Each tone has its own mark, beside its colour.
type badge struct{ Word, Tone string }

func badgeOf(state, reason string) badge {
	tone := "waiting"
	switch state {
	case api.ConditionRunning:
		if tone = "active"; reason != api.ReasonTraining && reason != api.ReasonPodsReady {
			tone = "warning"
		}
	case api.ConditionComplete, api.ConditionReady:
		tone = "good"
	case api.ConditionFailed:
		tone = "bad"
	case api.ConditionSuspended, logsv1.StateDeleted:
		tone = "idle"
	}
	return badge{cmp.Or(state, api.ConditionPending), tone}
}
