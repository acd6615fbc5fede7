package jobs

import (
	"context"
	"errors"
	"fmt"

	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trainyard-dev/trainyard/api"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/text"
	"github.com/trainyard-dev/trainyard/internal/watch"
)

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
		_, err := c.liveMetadata(ctx, ref.GroupVersionKind(), client.ObjectKey{Namespace: namespace, Name: ref.Name})
		if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
			absent = append(absent, ref.String())
		} else if err != nil {
			return err
		}
	}
	if len(absent) > 0 {
		return missing(text.List(absent, 10) + " in namespace " + namespace)
	}
	for _, step := range objects.JobSet.Spec.ReplicatedJobs {
		pod := &step.Template.Spec.Template.Spec
		if err := c.checkClass(ctx, schedulingv1.SchemeGroupVersion.WithKind("PriorityClass"), pod.PriorityClassName); err != nil {
			return err
		}
		if err := c.checkClass(ctx, nodev1.SchemeGroupVersion.WithKind("RuntimeClass"), ptr.Deref(pod.RuntimeClassName, "")); err != nil {
			return err
		}
	}
	return nil
}

func (c *Controller) checkClass(ctx context.Context, kind schema.GroupVersionKind, name string) error {
	if name == "" || len(content.IsPathSegmentName(name)) > 0 {
		return nil
	}
	_, err := c.liveMetadata(ctx, kind, client.ObjectKey{Name: name})
	if apierrors.IsNotFound(err) {
		return missing(kind.Kind + " " + name)
	}
	return err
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
