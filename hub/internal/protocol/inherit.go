package protocol

import (
	"fmt"
	"slices"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

// inherit takes over a job that this cluster's worker started before the hub was added beside it.
// Its JobSet exists, so it gets a copy here and nowhere else, with or without room.
func inherit(in Input, p Plan) Plan {
	i := slices.IndexFunc(in.Workers, func(w Worker) bool { return w.ID == in.Info.Hub && w.ready() })
	unfollowed := func(why string) Plan {
		p.alarm.In(obstacleRecheck)
		return p.settle(lifecycle.Running(api.ReasonWorkerUnreachable, "the job was started by this cluster's own worker, and its pods are left as they are until the hub can follow them: "+why))
	}
	if i < 0 {
		return unfollowed("an administrator must run kubectl trainyard join NAME --beside-hub --namespace " + in.Job.Namespace)
	}
	w := in.Workers[i]
	for _, c := range in.Copies {
		// No selector has had a say in where the job runs.
		if c.Cluster == w.Name && jobsync.MarksOf(c.TrainJob).Job == in.Job.UID && isCurrent(in, c) {
			p = recordCopy(in, p, c).withPlacement(func(placed *trainerv1.Placement) { placed.Started = true })
			// From now on these are the copy's.
			p.Status.Execution, p.Status.Usage = nil, nil
			return p.settle(lifecycle.State{})
		}
	}
	if in.Info.Obstacle != nil {
		return unfollowed(lifecycle.StateAfter(in.Info.Obstacle).Message)
	}
	if created := last[Create](in); created != nil {
		return unfollowed(fmt.Sprintf("check that its namespace has the label %s=true: %v", api.LabelHubAccess, created.Err))
	}
	return p.take(createFor(in, w))
}
