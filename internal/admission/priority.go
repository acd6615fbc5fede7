package admission

import (
	"context"
	"fmt"
	"slices"

	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/settings"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// checkPriorityClass lets a job name a class that the administrator has listed. Any other is only
// for someone who could put it into a runtime of their own. Old is nil on creation.
func (v *jobValidator) checkPriorityClass(ctx context.Context, old, job *trainerv1.TrainJob) (warnings []string, _ field.ErrorList) {
	class, path := priorityClassOf(job), field.NewPath("metadata", "annotations").Key(api.AnnotationPriorityClass)
	switch {
	case old != nil && priorityClassOf(old) == class:
		return nil, nil
	case old != nil && (lifecycle.IsPlaced(old) || lifecycle.HadJobSet(old)):
		return nil, field.ErrorList{field.Forbidden(path, "cannot change once the job is on a cluster; submit a new job")}
	case class == "":
		return nil, nil
	}
	if !slices.Contains(v.priorityClasses, class) {
		if allowed, err := v.mayWriteRuntimes(ctx, job.Namespace); err != nil {
			return nil, field.ErrorList{field.InternalError(path, err)}
		} else if !allowed {
			return nil, field.ErrorList{field.Forbidden(path, fmt.Sprintf(
				"you may name only the classes [%s]; ask an administrator to add %s to the chart value priorityClasses", text.List(v.priorityClasses, 20), class))}
		}
	}
	if apierrors.IsNotFound(v.live.Get(ctx, client.ObjectKey{Name: class}, &schedulingv1.PriorityClass{})) {
		warnings = append(warnings, fmt.Sprintf("the PriorityClass %s does not exist in this cluster; a hub gives the job priority 0, and a worker without it cannot start the job", class))
	}
	return warnings, nil
}

// priorityClassOf is empty for a malformed name, which checkAnnotations refuses.
func priorityClassOf(job *trainerv1.TrainJob) string {
	chosen, _ := settings.Of(job, nil)
	return chosen.PriorityClass
}

func (v *jobValidator) mayWriteRuntimes(ctx context.Context, namespace string) (bool, error) {
	request, err := admission.RequestFromContext(ctx)
	if err != nil {
		return false, err
	}
	return may(ctx, v.rules, request, authorizer.AttributesRecord{Verb: "create", APIGroup: trainerv1.GroupVersion.Group, Resource: "trainingruntimes", Namespace: namespace})
}
