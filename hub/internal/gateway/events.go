package gateway

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// events returns the latest events about the run's objects. It reads the namespace's events once,
// as asking by object would take a call for each pod.
func (r *run) events(ctx context.Context) (logsv1.JobEvents, error) {
	answer := logsv1.JobEvents{Cluster: r.worker.name, Events: []logsv1.Event{}}
	parts, err := r.pods(ctx)
	if err != nil {
		return answer, err
	}
	own := sets.New(r.copy.UID, r.jobSetUID())
	for _, pod := range parts.Pods {
		own.Insert(pod.UID)
	}
	for _, volume := range parts.Volumes {
		own.Insert(volume.UID)
	}
	own.Delete("")

	dropped, children := false, childJobs{}
	children.add(r.copy)
	more, err := list(ctx, r.worker, listing{path: r.corePath("events"), pageSize: othersPerPage}, func(event *corev1.Event) bool {
		if !own.Has(event.InvolvedObject.UID) && !children.concern(event) {
			return true
		}
		summary := summarizeEvent(event)
		at := len(answer.Events)
		for at > 0 && summary.Time.Before(&answer.Events[at-1].Time) {
			at--
		}
		if answer.Events = slices.Insert(answer.Events, at, summary); len(answer.Events) > logsv1.MaxEvents {
			answer.Events, dropped = slices.Delete(answer.Events, 0, 1), true
		}
		return true
	})
	answer.Truncated = more || dropped
	return answer, err
}

// childJobs knows Jobs by JobSet's names, since the hub may not read them, and the Job that matters
// most is the one that could make no pod. It has when each step's TrainJob was made, as an earlier
// one of the same name has older events.
type childJobs map[string]time.Time

func (c childJobs) add(job *trainerv1.TrainJob) {
	for _, step := range job.Status.JobsStatus {
		c[job.Name+"-"+step.Name+"-"] = job.CreationTimestamp.Time
	}
}

func (c childJobs) concern(event *corev1.Event) bool {
	step := strings.TrimRight(event.InvolvedObject.Name, "0123456789")
	since, known := c[step]
	return known && step != event.InvolvedObject.Name && event.InvolvedObject.Kind == "Job" && !event.CreationTimestamp.Time.Before(since)
}
