package gateway

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/text"
)

func (h *handler) serveQueue(w http.ResponseWriter, r *http.Request, in client.ObjectKey) error {
	var jobs trainerv1.TrainJobList
	if err := h.hub.List(r.Context(), &jobs, client.UnsafeDisableDeepCopy); err != nil {
		return fmt.Errorf("listing the jobs: %w", err)
	}
	writeJSON(w, http.StatusOK, queueOf(jobs.Items, in.Namespace))
	return nil
}

// queueOf works the order out from the jobs' statuses, so that any replica can, and no position is stored.
func queueOf(jobs []trainerv1.TrainJob, namespace string) logsv1.Queue {
	var line []placement.Waiter
	var aside []logsv1.QueueEntry
	entries, held := map[client.ObjectKey]logsv1.QueueEntry{}, map[string]int64{}
	for i := range jobs {
		job := &jobs[i]
		state, scheduling := lifecycle.Current(job), job.Status.Scheduling
		inLine := state.Type == api.ConditionPending && (len(job.Status.Refusals) > 0 || state.Reason == api.ReasonWaitingForCluster && !lifecycle.IsPlaced(job))
		starting := slices.Contains([]string{api.ReasonStarting, api.ReasonInitializing, api.ReasonRestarting}, state.Reason)
		entry := logsv1.QueueEntry{Jobs: 1, GPUs: scheduling.GPUs, RoomHeldOn: scheduling.RoomHeldOn}
		if namespace == "" || namespace == job.Namespace {
			entry.Namespace, entry.Name, entry.Priority, entry.Reason, entry.Message = job.Namespace, job.Name, scheduling.Priority, state.Reason, state.Message
			entry.Since = ptr.Deref(job.Status.StartTime, job.CreationTimestamp)
			var refusals []string
			for _, refusal := range job.Status.Refusals {
				refusals = append(refusals, refusal.Cluster+": "+refusal.Message)
			}
			entry.Message = text.Line(cmp.Or(strings.Join(refusals, "; "), entry.Message), maxMessage)
		}
		switch key := client.ObjectKeyFromObject(job); {
		case inLine:
			entries[key], line = entry, append(line, placement.Waiter{
				Job: key, Rank: placement.Rank{Priority: scheduling.Priority, Created: job.CreationTimestamp.Time}, GPUs: scheduling.GPUs, Holds: scheduling.RoomHeldOn != "",
			})
		case state.Type == api.ConditionRunning || starting:
			held[job.Namespace] += scheduling.GPUs
		case entry.Name != "" && (state.Type == api.ConditionPending || state.Reason == api.ReasonWaitingForQuota):
			aside = append(aside, entry)
		}
	}

	placement.Order(line, held)
	queue := logsv1.Queue{TypeMeta: answerType(logsv1.QueueKind), Length: len(line), Entries: []logsv1.QueueEntry{}}
	anonymous := func(e logsv1.QueueEntry) bool { return e.Name == "" && e.RoomHeldOn == "" }
	for i, waiter := range line {
		entry, last := entries[waiter.Job], len(queue.Entries)-1
		if entry.Position = i + 1; last >= 0 && anonymous(entry) && anonymous(queue.Entries[last]) {
			queue.Entries[last].Jobs++
			queue.Entries[last].GPUs += entry.GPUs
		} else {
			queue.Entries = append(queue.Entries, entry)
		}
	}
	slices.SortFunc(aside, func(a, b logsv1.QueueEntry) int {
		return cmp.Or(a.Since.Compare(b.Since.Time), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	queue.Entries = append(queue.Entries, aside...)
	return queue
}
