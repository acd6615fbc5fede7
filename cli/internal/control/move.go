package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	yardv1 "github.com/trainyard-dev/trainyard/api/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

// Move asks for a job to restart on a cluster, or with "" on the best other one.
func Move(ctx context.Context, hub *remote.Cluster, job *trainerv1.TrainJob, to string) (string, error) {
	if err := checkMove(ctx, hub, job, to); err != nil {
		return "", err
	}
	before := job.DeepCopy()
	metav1.SetMetaDataAnnotation(&job.ObjectMeta, api.AnnotationMove, settings.Move{CopyUID: job.Status.Placement.CopyUID, To: to}.String())
	sentence := fmt.Sprintf("Job %s leaves %s once %s has room.", job.Name, job.Status.Placement.Cluster, cmp.Or(to, "another cluster"))
	if lifecycle.Current(job).Type == api.ConditionSuspended {
		sentence += " It must be resumed first."
	}
	return sentence, hub.Patch(ctx, job, client.MergeFrom(before))
}

// CancelMove takes back a move that has not begun.
func CancelMove(ctx context.Context, hub *remote.Cluster, job *trainerv1.TrainJob) (string, error) {
	before := job.DeepCopy()
	delete(job.Annotations, api.AnnotationMove)
	return fmt.Sprintf("Job %s is no longer asked to move.", job.Name), hub.Patch(ctx, job, client.MergeFrom(before))
}

func checkMove(ctx context.Context, hub *remote.Cluster, job *trainerv1.TrainJob, to string) error {
	switch {
	case lifecycle.Finished(job):
		return errFinished(job)
	case !lifecycle.IsPlaced(job):
		return fmt.Errorf("the hub has not placed job %s on a cluster; choose where it may go with the annotation %s", job.Name, api.AnnotationClusterSelector)
	case to == "":
		return nil
	case to == job.Status.Placement.Cluster:
		return fmt.Errorf("job %s is on %s already; to restart it there, suspend and resume it", job.Name, to)
	}
	clusters, err := hub.WorkerClusters(ctx, job.Namespace)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(clusters.Items, func(c yardv1.WorkerCluster) bool { return c.Name == to })
	if i < 0 {
		return remote.NoSuchCluster(to)
	}
	// The hub also applies the runtime's selector, and says so in the job's state.
	if chosen, _ := settings.Of(job, nil); !chosen.Selector.Matches(clusters.Items[i].SelectorLabels()) {
		return fmt.Errorf("%s does not match the job's cluster selector %s; change the annotation %s first", to, chosen.Selector, api.AnnotationClusterSelector)
	}
	return nil
}
