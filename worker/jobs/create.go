package jobs

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/jobsets"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/render"
)

// createObjects makes the job's companions and then its JobSet, and records the JobSet's UID.
// A dry run only finds what would keep that from succeeding.
func (c *Controller) createObjects(ctx context.Context, job *trainerv1.TrainJob, seen *observation, dryRun bool) error {
	writer := c.Client
	if dryRun {
		writer = client.NewDryRunClient(writer)
	}
	objects, err := c.render(ctx, job, seen)
	if err != nil {
		return err
	}
	if err := c.checkDependencies(ctx, job.Namespace, objects); err != nil {
		return err
	}
	for _, companion := range objects.Companions {
		if companion.GetName() == render.CAConfigMapName(job.Name) {
			companion.SetLabels(map[string]string{api.LabelProgressCA: "true"})
		}
		if _, err := c.createOnce(ctx, writer, job, companion); err != nil {
			return err
		}
	}
	objects.JobSet.Spec.Suspend = new(false)
	metav1.SetMetaDataAnnotation(&objects.JobSet.ObjectMeta, api.AnnotationPatchesDigest, patchesDigest(job))
	metav1.SetMetaDataAnnotation(&objects.JobSet.ObjectMeta, api.AnnotationMadeFor, string(job.UID))
	set, err := c.createOnce(ctx, writer, job, objects.JobSet)
	if err == nil && !dryRun {
		job.Status.Execution.JobSetUID = set.GetUID()
	}
	return err
}

func (c *Controller) render(ctx context.Context, job *trainerv1.TrainJob, seen *observation) (*render.Objects, error) {
	if seen.runtime == nil {
		return nil, seen.runtimeErr
	}
	objects, err := c.Renderer.Render(ctx, c.ownerOf(job), seen.runtime)
	if err == nil && c.PackPods && seen.marks.Hub != "" {
		jobsets.Pack(&objects.JobSet.Spec)
	}
	return objects, err
}

// createOnce creates an object, or returns the one that an earlier pass created for this job.
func (c *Controller) createOnce(ctx context.Context, writer client.Writer, job *trainerv1.TrainJob, object client.Object) (metav1.Object, error) {
	kind := object.GetObjectKind().GroupVersionKind()
	err := writer.Create(ctx, object)
	if apierrors.IsAlreadyExists(err) {
		var existing *metav1.PartialObjectMetadata
		if existing, err = c.liveMetadata(ctx, kind, client.ObjectKeyFromObject(object)); err != nil {
			return nil, err
		}
		if !c.owns(job, existing) {
			return nil, lifecycle.Blocked(lifecycle.Pending(api.ReasonNameInUse, fmt.Sprintf(
				"%s %s already exists and is not this job's; delete it or rename the job", kind.Kind, object.GetName())))
		}
		return existing, nil
	}
	// A kind whose CRD has been removed is still in the client's map, but is not found.
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) && kind.Kind == podGroupKind {
		return nil, missing("the API " + kind.GroupKind().String() + " of the runtime's gang scheduler")
	}
	if err != nil {
		return nil, fmt.Errorf("creating %s %s: %w", kind.Kind, object.GetName(), err)
	}
	return object, nil
}
