package jobs

import (
	"context"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	jobsync "github.com/trainyard-dev/trainyard/sync"
	"github.com/trainyard-dev/trainyard/worker/diagnosis"
)

// echoHold tells the hub, once it is true, that no pod is left and none can come. The hub deletes
// the copy on the strength of this, so every read is live.
func (c *Controller) echoHold(ctx context.Context, job *trainerv1.TrainJob, token string) error {
	set, err := c.ownJobSet(ctx, c.Live, job)
	if err != nil {
		return err
	}
	execution := job.Status.Execution
	if set == nil {
		if !lifecycle.HadJobSet(job) {
			execution.StoppedFor = token
		}
		return nil
	}
	var jobs batchv1.JobList
	var pods corev1.PodList
	for _, list := range []client.ObjectList{&jobs, &pods} {
		if err := c.liveChildren(ctx, set, list); err != nil {
			return err
		}
	}
	live := diagnosis.Evidence{JobSet: set, Jobs: jobs.Items, Pods: pods.Items}
	*execution = withPods(*execution, live, c.podHistory.recall(client.ObjectKeyFromObject(job), set.UID))
	if stopped(live) {
		execution.StoppedFor = token
	}
	return nil
}

// hubSilent tells whether a copy that may be rescheduled must be fenced. The hub's Lease echoes a
// heartbeat of this worker's, so the comparison needs no clock but ours, and neither a restart nor
// a late renewal can extend the wait.
func (c *Controller) hubSilent(ctx context.Context, job *trainerv1.TrainJob, marks jobsync.Marks, alarm *lifecycle.Alarm) (bool, error) {
	if marks.FenceAfter == 0 || lifecycle.ExecutionOf(job).Fenced {
		return false, nil
	}
	// Fencing is for good, so the cache only says when to ask the API server.
	for _, reader := range []client.Reader{c.Client, c.Live} {
		var lease coordinationv1.Lease
		err := reader.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: api.HubLeaseName(string(marks.Hub))}, &lease)
		if client.IgnoreNotFound(err) != nil {
			return false, fmt.Errorf("reading the hub's Lease: %w", err)
		}
		if !alarm.Passed(lastContact(job, &lease).Add(marks.FenceAfter)) {
			return false, nil
		}
	}
	return true, nil
}

// lastContact has only the copy's creation to go by while there is no Lease. That is by the API server's clock, and
// would put the fence off if it counted beside the echo.
func lastContact(job *trainerv1.TrainJob, lease *coordinationv1.Lease) time.Time {
	if echoed := lease.Spec.RenewTime; echoed != nil {
		return echoed.Time
	}
	return job.CreationTimestamp.Time
}
