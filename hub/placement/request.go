package placement

import (
	"k8s.io/apimachinery/pkg/labels"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/queueing"
	"github.com/trainyard-dev/trainyard/internal/settings"
)

// NewRequest returns that of a job with no past, whose JobSet has this spec.
func NewRequest(job *trainerv1.TrainJob, runtime *trainerv1.TrainingRuntime, spec *jobset.JobSetSpec, namespaceLabels labels.Set, pack bool) (*Request, error) {
	chosen, err := settings.Of(job, runtime)
	return &Request{
		Load:            Load{Demand: DemandOf(spec), Namespace: job.Namespace, Queue: queueing.Queue(job)},
		NamespaceLabels: namespaceLabels, Selector: chosen.Selector, Preferences: chosen.Preferences, Pack: pack,
	}, err
}
