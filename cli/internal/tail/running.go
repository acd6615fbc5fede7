package tail

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	logsv1 "github.com/trainyard-dev/trainyard/api/logs/v1alpha1"
	"github.com/trainyard-dev/trainyard/cli/internal/remote"
)

// RunningPod returns the pod whose log the options would choose, if it runs. It has a container.
func (o Options) RunningPod(ctx context.Context, hub *remote.Cluster, key client.ObjectKey) (*logsv1.Pod, error) {
	job, err := hub.Job(ctx, key)
	if err != nil {
		return nil, err
	}
	list, err := hub.Pods(ctx, key)
	if err != nil {
		return nil, err
	}
	chosen := o.choose(list.Pods, true)
	if err := o.mistake(job, list.Pods, chosen); err != nil {
		return nil, err
	}
	if len(chosen) == 0 || chosen[0].Phase != corev1.PodRunning || len(chosen[0].Containers) == 0 || len(validation.IsDNS1123Subdomain(chosen[0].Name)) > 0 {
		return nil, fmt.Errorf("job %s has no such pod running; it is %s", job.Name, stateOf(job))
	}
	return &chosen[0], nil
}
