// Package render builds a job's JobSet and companions with Kubeflow Trainer's own framework, which
// is also what Kueue sizes quota with. It touches no cluster.
package render

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	configapi "github.com/kubeflow/trainer/v2/pkg/apis/config/v1alpha1"
	"github.com/kubeflow/trainer/v2/pkg/features"
	trainerruntime "github.com/kubeflow/trainer/v2/pkg/runtime"
	"github.com/kubeflow/trainer/v2/pkg/runtime/core"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueueconstants "sigs.k8s.io/kueue/pkg/controller/constants"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
)

// construction guards the framework's globals: its feature gate and its last-built runtime.
var construction sync.Mutex

// Renderer is safe for concurrent use.
type Renderer struct {
	framework trainerruntime.Runtime
	decoder   runtime.Decoder
	progress  *Progress
}

// Objects are what a job runs as.
type Objects struct {
	JobSet *jobset.JobSet
	// Companions are the Secrets, ConfigMaps and PodGroups to create before the JobSet. Keys in
	// them are new with each rendering, so an existing companion must be kept, not replaced.
	Companions []client.Object
}

// New returns a Renderer. With progress set, trainer pods are told how to report theirs.
func New(ctx context.Context, scheme *runtime.Scheme, progress *Progress) (*Renderer, error) {
	construction.Lock()
	defer construction.Unlock()
	if err := features.SetEnable(features.TrainJobStatus, progress != nil); err != nil {
		return nil, err
	}
	// The plugin needs these set. The URL that it makes of them is replaced by Progress.URL.
	config := &configapi.Configuration{
		StatusServer:   &configapi.StatusServer{Port: new(int32(1))},
		CertManagement: &configapi.CertManagement{WebhookSecretName: caSecretName},
	}
	framework, err := core.NewTrainingRuntime(ctx, &memoryClient{scheme: scheme}, noIndexer{}, config)
	if err != nil {
		return nil, fmt.Errorf("starting Trainer's framework: %w", err)
	}
	return &Renderer{framework, serializer.NewCodecFactory(scheme).UniversalDeserializer(), progress}, nil
}

// Render builds the job's objects. An error in the job or runtime is permanent.
func (r *Renderer) Render(ctx context.Context, job *trainerv1.TrainJob, rt *trainerv1.TrainingRuntime) (*Objects, error) {
	var ca []byte
	if r.progress != nil {
		if ca = r.progress.CA(); len(ca) == 0 {
			return nil, errors.New("the worker's certificate has no ca.crt yet, which pods need to report progress")
		}
	}
	objects, err := r.render(ctx, job, rt, ca)
	if err != nil {
		return nil, lifecycle.Permanent(fmt.Errorf("the job cannot be built from its runtime: %w", err))
	}
	return objects, nil
}

// RenderPortable leaves out the flavor that the hub's Kueue chose, which describes no worker's nodes and does not travel.
func (r *Renderer) RenderPortable(ctx context.Context, job *trainerv1.TrainJob, rt *trainerv1.TrainingRuntime) (*Objects, error) {
	portable := *job
	portable.Spec.RuntimePatches = patches.UserPatches(job)
	return r.Render(ctx, &portable, rt)
}

func (r *Renderer) render(ctx context.Context, job *trainerv1.TrainJob, rt *trainerv1.TrainingRuntime, ca []byte) (_ *Objects, err error) {
	defer recoverInto(&err)
	in, err := newInput(job, rt)
	if err != nil {
		return nil, err
	}
	in.ca = ca
	configurations, err := r.framework.NewObjects(in.into(ctx), in.job)
	if err != nil {
		return nil, err
	}
	objects := &Objects{}
	for _, configuration := range configurations {
		object, err := r.typed(configuration)
		if err != nil {
			return nil, err
		}
		if set, ok := object.(*jobset.JobSet); ok {
			objects.JobSet = set
		} else {
			objects.Companions = append(objects.Companions, object)
		}
	}
	if objects.JobSet == nil || len(objects.JobSet.Spec.ReplicatedJobs) == 0 {
		return nil, errors.New("the runtime has no replicatedJobs")
	}
	if len(objects.used()) > jobsets.MaxReferences {
		return nil, fmt.Errorf("the pods refer to more than %d Secrets, ConfigMaps and claims", jobsets.MaxReferences)
	}
	// With a queue label of its own, the JobSet would get a second Workload.
	delete(objects.JobSet.Labels, kueueconstants.QueueLabel)
	r.progress.setURL(objects.JobSet)
	in.repair(objects.JobSet)
	return objects, nil
}

func (r *Renderer) typed(configuration runtime.ApplyConfiguration) (client.Object, error) {
	text, err := json.Marshal(configuration)
	if err != nil {
		return nil, err
	}
	decoded, err := runtime.Decode(r.decoder, text)
	if err != nil {
		return nil, err
	}
	object, ok := decoded.(client.Object)
	if !ok {
		return nil, fmt.Errorf("the framework built a %T", decoded)
	}
	return object, nil
}

// Validate runs Trainer's checks of a new job against its runtime. They look PriorityClasses up in
// cluster; with nil, as on a hub, any is taken to exist.
func (r *Renderer) Validate(ctx context.Context, job *trainerv1.TrainJob, rt *trainerv1.TrainingRuntime, cluster client.Reader) (warnings []string, errs field.ErrorList) {
	err := func() (err error) {
		defer recoverInto(&err)
		in, err := newInput(job, rt)
		if err == nil {
			in.cluster = cluster
			warnings, errs = r.framework.ValidateObjects(in.into(ctx), nil, in.job)
		}
		return err
	}()
	if err != nil {
		errs = append(errs, field.Invalid(field.NewPath("spec", "runtimeRef"), job.Spec.RuntimeRef.Name, err.Error()))
	}
	return warnings, errs
}

// recoverInto turns a panic into an error: the framework follows pointers that only CRD defaults fill.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the runtime lacks a field that Trainer's framework needs (%v)", cause)
	}
}

// References lists what the pods use that is not made along with the job.
func (o *Objects) References() jobsets.References {
	var made []jobsets.Reference
	for _, companion := range o.Companions {
		made = append(made, jobsets.Reference{Kind: companion.GetObjectKind().GroupVersionKind().Kind, Name: companion.GetName()})
	}
	for _, policy := range o.JobSet.Spec.VolumeClaimPolicies {
		for _, claim := range policy.Templates {
			made = append(made, jobsets.Reference{Kind: jobsets.KindClaim, Name: claim.Name + "-" + o.JobSet.Name})
		}
	}
	return slices.DeleteFunc(o.used(), func(ref jobsets.Reference) bool {
		return slices.Contains(made, jobsets.Reference{Kind: ref.Kind, Name: ref.Name})
	})
}

func (o *Objects) used() (refs jobsets.References) {
	for i := range o.JobSet.Spec.ReplicatedJobs {
		refs.AddPod(&o.JobSet.Spec.ReplicatedJobs[i].Template.Spec.Template.Spec)
	}
	return refs
}
