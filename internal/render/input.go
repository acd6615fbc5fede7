package render

import (
	"context"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// caSecretName cannot be the name of a real Secret, so the framework's other lookups never find it.
const caSecretName = "/ca"

// input is one call's private copy of the job and runtime, which the framework changes as it goes.
type input struct {
	job      *upstream.TrainJob
	runtime  *upstream.TrainingRuntime
	withheld map[string]*withheld
	ca       []byte
	cluster  client.Reader
}

type inputKey struct{}

func newInput(job *trainerv1.TrainJob, rt *trainerv1.TrainingRuntime) (*input, error) {
	if err := checkLimits(job, rt); err != nil {
		return nil, err
	}
	job, rt, err := Resolve(job, rt)
	if err != nil {
		return nil, err
	}
	in := &input{
		job:     &upstream.TrainJob{ObjectMeta: job.ObjectMeta, Spec: job.Spec.TrainJobSpec},
		runtime: &upstream.TrainingRuntime{Spec: rt.Spec.TrainingRuntimeSpec},
	}
	StripLifecycle(&in.runtime.Spec.Template.Spec)
	in.withheld = withhold(in.job, in.runtime.Spec.Template.Spec.ReplicatedJobs)
	return in, nil
}

func (in *input) into(ctx context.Context) context.Context {
	return context.WithValue(ctx, inputKey{}, in)
}

// NumNodes returns the job's number of nodes, or else its runtime's. The runtime may be nil.
func NumNodes(job *trainerv1.TrainJob, rt *trainerv1.TrainingRuntime) int32 {
	switch {
	case job.Spec.Trainer != nil && job.Spec.Trainer.NumNodes != nil:
		return *job.Spec.Trainer.NumNodes
	case rt != nil && rt.Spec.MLPolicy != nil && rt.Spec.MLPolicy.NumNodes != nil:
		return *rt.Spec.MLPolicy.NumNodes
	}
	return 1
}

// StripLifecycle removes the TTLs and deadlines that a runtime from Trainer's time may still have.
func StripLifecycle(spec *jobset.JobSetSpec) {
	spec.TTLSecondsAfterFinished = nil
	for i := range spec.ReplicatedJobs {
		job := &spec.ReplicatedJobs[i].Template.Spec
		job.TTLSecondsAfterFinished, job.ActiveDeadlineSeconds, job.Template.Spec.ActiveDeadlineSeconds = nil, nil, nil
	}
}

// memoryClient shows the framework a cluster that holds only the input of the call. The embedded
// client is nil: any other method panics, and so fails the rendering.
type memoryClient struct {
	client.Client
	scheme *runtime.Scheme
}

func (c *memoryClient) Scheme() *runtime.Scheme { return c.scheme }

func (*memoryClient) RESTMapper() meta.RESTMapper { return nil }

func (*memoryClient) Get(ctx context.Context, key client.ObjectKey, object client.Object, _ ...client.GetOption) error {
	in := ctx.Value(inputKey{}).(*input)
	switch object := object.(type) {
	case *upstream.TrainingRuntime:
		*object = *in.runtime
		return nil
	case *schedulingv1.PriorityClass:
		if in.cluster == nil {
			return nil
		}
		return in.cluster.Get(ctx, key, object)
	case *corev1.Secret:
		if key.Name == caSecretName {
			object.Data = map[string][]byte{CAKey: in.ca}
			return nil
		}
	}
	return apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}

// Apply discards the framework's own snapshot.
func (*memoryClient) Apply(context.Context, runtime.ApplyConfiguration, ...client.ApplyOption) error {
	return nil
}

type noIndexer struct{}

func (noIndexer) IndexField(context.Context, client.Object, string, client.IndexerFunc) error {
	return nil
}
