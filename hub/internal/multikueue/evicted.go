package multikueue

import (
	"context"
	"slices"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"k8s.io/utils/ptr"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/queueing"
)

// stopTime is how long MultiKueue gets to bring back the status of a job that it stops.
const stopTime = 10 * time.Second

// abandoned tells whether Kueue waits in vain for an evicted job to show no pods. MultiKueue v0.17.8 may delete
// the copy before it has seen them stop. While a cluster is out of touch, they may really be running.
func abandoned(workload *kueue.Workload, job *trainerv1.TrainJob, allConnected bool, alarm *lifecycle.Alarm) bool {
	evicted := queueing.Eviction(workload)
	return evicted != nil && allConnected &&
		lifecycle.RoleOf(job) == lifecycle.RoleMultiKueue && !lifecycle.Finished(job) &&
		slices.ContainsFunc(job.Status.JobsStatus, func(s upstream.JobStatus) bool { return ptr.Deref(s.Active, 0) > 0 }) &&
		alarm.Passed(evicted.LastTransitionTime.Add(stopTime))
}

// markStopped lets Kueue free the job's quota, delete what is left on the workers, and queue it again.
func (d *Dispatcher) markStopped(ctx context.Context, before *trainerv1.TrainJob, now time.Time) error {
	job := before.DeepCopy()
	lifecycle.ZeroActive(job)
	lifecycle.Enter(job, lifecycle.Suspended(api.ReasonSuspended, "Kueue evicted the job; it runs again once its Workload is admitted"), now)
	return d.events.Write(ctx, before, job)
}
