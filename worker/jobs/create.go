package jobs

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/text"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

// createObjects makes the job's companions and then its JobSet, and records the JobSet's UID.
func (c *Controller) createObjects(ctx context.Context, job *trainerv1.TrainJob, seen *observation) error {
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
		if _, err := c.createOnce(ctx, job, companion); err != nil {
			return err
		}
	}
	objects.JobSet.Spec.Suspend = new(false)
	metav1.SetMetaDataAnnotation(&objects.JobSet.ObjectMeta, api.AnnotationPatchesDigest, patchesDigest(job))
	metav1.SetMetaDataAnnotation(&objects.JobSet.ObjectMeta, api.AnnotationMadeFor, string(job.UID))
	set, err := c.createOnce(ctx, job, objects.JobSet)
	if err == nil {
		job.Status.Execution.JobSetUID = set.GetUID()
	}
	return err
}

func (c *Controller) render(ctx context.Context, job *trainerv1.TrainJob, seen *observation) (*render.Objects, error) {
	if seen.runtime == nil {
		return nil, seen.runtimeErr
	}
	return c.Renderer.Render(ctx, job, seen.runtime)
}

// createOnce creates an object, or returns the one that an earlier pass created for this job.
func (c *Controller) createOnce(ctx context.Context, job *trainerv1.TrainJob, object client.Object) (metav1.Object, error) {
	kind := object.GetObjectKind().GroupVersionKind()
	err := c.Client.Create(ctx, object)
	if apierrors.IsAlreadyExists(err) {
		var existing *metav1.PartialObjectMetadata
		if existing, err = c.liveMetadata(ctx, kind, client.ObjectKeyFromObject(object)); err != nil {
			return nil, err
		}
		if !metav1.IsControlledBy(existing, job) {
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

// checkDependencies finds what the pods would hang without, before they take any room.
func (c *Controller) checkDependencies(ctx context.Context, namespace string, objects *render.Objects) error {
	var absent []string
	for _, ref := range objects.References() {
		if !ref.Required {
			continue
		}
		if problems := content.IsPathSegmentName(ref.Name); len(problems) > 0 {
			return lifecycle.Permanent(errors.New("the pods refer to " + ref.String() + ", whose name " + problems[0]))
		}
		_, err := c.liveMetadata(ctx, corev1.SchemeGroupVersion.WithKind(ref.Kind), client.ObjectKey{Namespace: namespace, Name: ref.Name})
		if apierrors.IsNotFound(err) {
			absent = append(absent, ref.String())
		} else if err != nil {
			return err
		}
	}
	if len(absent) > 0 {
		return missing(text.List(absent, 10) + " in namespace " + namespace)
	}
	for _, step := range objects.JobSet.Spec.ReplicatedJobs {
		if class := step.Template.Spec.Template.Spec.PriorityClassName; class != "" && len(content.IsPathSegmentName(class)) == 0 {
			_, err := c.liveMetadata(ctx, schedulingv1.SchemeGroupVersion.WithKind("PriorityClass"), client.ObjectKey{Name: class})
			if apierrors.IsNotFound(err) {
				return missing("PriorityClass " + class)
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func missing(what string) error {
	return lifecycle.Blocked(lifecycle.Pending(api.ReasonMissingDependency, "missing "+what+"; the job starts once that is there"))
}

func (c *Controller) liveMetadata(ctx context.Context, kind schema.GroupVersionKind, key client.ObjectKey) (*metav1.PartialObjectMetadata, error) {
	object := watch.Metadata(kind)
	if err := c.Live.Get(ctx, key, object); err != nil {
		return nil, fmt.Errorf("reading %s %s: %w", kind.Kind, key.Name, err)
	}
	return object, nil
}
