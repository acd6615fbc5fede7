package dashboard

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/describe"
)

const maxQueueRows = 200

// queueView is the fleet's queue as one namespace sees it, or as all do.
type queueView struct {
	Scope  string
	Length int
	// Line waits for room, and Aside for something else.
	Line, Aside []queueRow
	Omitted     int
}

type queueRow struct {
	logsv1.QueueEntry
	Last            int
	Refusals        []describe.Refusal
	OmittedRefusals int32
}

func (s *Server) queue(ctx context.Context, v *visit) (views []queueView, _ error) {
	jobs, scopes, err := s.visible(ctx, v.Namespace)
	if err != nil {
		return nil, err
	}
	byKey := map[client.ObjectKey]*trainerv1.TrainJob{}
	for _, job := range jobs {
		byKey[client.ObjectKeyFromObject(job)] = job
	}
	for _, scope := range scopes {
		queue, err := s.hub.Queue(ctx, scope)
		if err != nil {
			return nil, err
		}
		view := queueView{Scope: scope, Length: queue.Length}
		for _, entry := range queue.Entries {
			rows := &view.Line
			if entry.Position == 0 {
				rows = &view.Aside
			}
			if len(*rows) == maxQueueRows {
				view.Omitted += entry.Jobs
				continue
			}
			row := queueRow{QueueEntry: entry, Last: entry.Position + entry.Jobs - 1}
			if job := byKey[client.ObjectKey{Namespace: entry.Namespace, Name: entry.Name}]; job != nil {
				row.Refusals, row.OmittedRefusals = describe.RefusalsOf(job)
			}
			*rows = append(*rows, row)
		}
		views = append(views, view)
	}
	return views, nil
}
