package queue

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/lru"
	"k8s.io/utils/ptr"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/placement"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/render"
)

const longestGracePeriod = 365 * 24 * time.Hour

// Needs are what a job's pods ask of a cluster. They are zero until the job has been rendered.
type Needs struct {
	References  jobsets.References
	GracePeriod time.Duration
	// Gated is true if some of the pods have scheduling gates.
	Gated bool

	// generation and chosenClass are all that can change a rendering.
	generation  int64
	chosenClass string

	demand        *placement.Demand
	priorityClass string
}

// Updated returns the needs of this generation of the job, or with an error the old ones.
func (n Needs) Updated(ctx context.Context, renderer *render.Renderer, job *trainerv1.TrainJob, runtime *trainerv1.TrainingRuntime) (Needs, error) {
	chosenClass := job.Annotations[api.AnnotationPriorityClass]
	if n.demand != nil && n.generation == job.Generation && n.chosenClass == chosenClass {
		return n, nil
	}
	shape := shapeOf(job, runtime)
	if known, found := rendered.Get(shape); found {
		n = known.(Needs)
		n.generation = job.Generation
		return n, nil
	}
	objects, err := renderer.RenderPortable(ctx, job, runtime)
	if err != nil {
		return n, err
	}
	spec := &objects.JobSet.Spec
	var grace int64
	var gated bool
	for i := range spec.ReplicatedJobs {
		pod := &spec.ReplicatedJobs[i].Template.Spec.Template.Spec
		gated = gated || len(pod.SchedulingGates) > 0
		grace = max(grace, ptr.Deref(pod.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds))
	}
	n = Needs{
		References: objects.References(), GracePeriod: time.Duration(min(grace, int64(longestGracePeriod/time.Second))) * time.Second,
		Gated: gated, generation: job.Generation, chosenClass: chosenClass,
		demand: placement.DemandOf(spec), priorityClass: jobsets.Main(spec)[0].Template.Spec.Template.Spec.PriorityClassName,
	}
	// What is made along with a job has its name, which would tell two jobs' references apart.
	if len(objects.Companions)+len(spec.VolumeClaimPolicies) == 0 {
		rendered.Add(shape, n)
	}
	return n, nil
}

// rendered holds Needs by shapeOf. Rendering is most of a new leader's work, and the jobs of a sweep need the same.
var rendered = lru.New(1024)

// shapeOf is a digest of all that can change a job's needs, which the values of its variables cannot.
func shapeOf(job *trainerv1.TrainJob, runtime *trainerv1.TrainingRuntime) [sha256.Size]byte {
	spec := job.Spec.DeepCopy()
	if spec.Trainer != nil {
		for i := range spec.Trainer.Env {
			spec.Trainer.Env[i].Value = ""
		}
	}
	// Both were decoded from JSON.
	text, _ := json.Marshal(struct {
		Job             *trainerv1.TrainJobSpec
		Runtime         *trainerv1.TrainingRuntime
		Class, Problems string
	}{spec, runtime, job.Annotations[api.AnnotationPriorityClass], job.Spec.Unreadable + runtime.Spec.Unreadable})
	return sha256.Sum256(text)
}
