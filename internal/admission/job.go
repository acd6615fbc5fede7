package admission

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/render"
	"github.com/trainyard-dev/trainyard/internal/snapshot"
)

var runtimeRefPath = field.NewPath("spec", "runtimeRef")

type jobValidator struct {
	nominates       bool
	hub             bool
	renderer        *render.Renderer
	cached          client.Reader
	live            client.Reader
	snapshots       snapshot.Store
	rules           authorizer.Authorizer
	priorityClasses []string
}

func (v *jobValidator) ValidateCreate(ctx context.Context, job *trainerv1.TrainJob) (admission.Warnings, error) {
	warnings, errs := v.checkPriorityClass(ctx, nil, job)
	errs = slices.Concat(errs, checkSize(job), v.checkMetadata(nil, job))
	if _, err := snapshot.Kind(job); err != nil {
		errs = append(errs, field.Invalid(runtimeRefPath, job.Spec.RuntimeRef.Name, err.Error()))
	}
	if len(errs) > 0 {
		return nil, refusal(job, errs)
	}

	warnings = append(warnings, v.warnOfIdleAnnotations(job, job.Annotations)...)
	runtime, err := snapshot.Find(ctx, v.cached, v.live, job)
	if errors.Is(err, snapshot.ErrNoRuntime) {
		warnings = append(warnings, v.warnOfMissingRuntime(ctx, job))
		return append(warnings, warnOfLifecycle(job, nil)...), refusal(job, checkName(job.Name, shortestJobSet(job)))
	}
	if err != nil {
		return nil, apierrors.NewInternalError(err)
	}

	more, objects, errs := v.checkAgainstRuntime(ctx, job, runtime)
	if len(errs) > 0 {
		return nil, refusal(job, errs)
	}
	warnings = append(warnings, more...)
	warnings = slices.Concat(warnings, warnOfDeprecation(runtime), warnOfReplicas(runtime), warnOfUncountedNodes(job, runtime),
		warnOfClaims(job, runtime, &objects.JobSet.Spec))
	warnings = append(warnings, warnOfLifecycle(job, runtime)...)
	warnings = append(warnings, v.warnOfSecretsLeftBehind(ctx, job, objects.References())...)
	return warnings, refusal(job, checkName(job.Name, &objects.JobSet.Spec))
}

// ValidateUpdate checks only what changed, so that a runtime's edit or deletion never blocks a job.
func (v *jobValidator) ValidateUpdate(ctx context.Context, old, job *trainerv1.TrainJob) (admission.Warnings, error) {
	warnings, errs := v.checkPriorityClass(ctx, old, job)
	errs = append(errs, v.checkMetadata(old, job)...)
	if job.Spec.Unreadable != old.Spec.Unreadable {
		errs = append(errs, checkReadable(job.Spec.Unreadable)...)
	}
	warnings = append(warnings, v.warnOfIdleAnnotations(job, changedAnnotations(old, job))...)
	patched := !patches.Same(old.Spec.RuntimePatches, job.Spec.RuntimePatches)
	newTTL := job.Spec.TTLSecondsAfterFinished != nil && !ptr.Equal(old.Spec.TTLSecondsAfterFinished, job.Spec.TTLSecondsAfterFinished)
	newTTL = newTTL || lifecycle.GitOpsTool(old) == "" && lifecycle.GitOpsTool(job) != ""
	if !patched && !newTTL {
		return warnings, refusal(job, errs)
	}

	runtime, err := v.snapshots.Read(ctx, job)
	if runtime == nil || err != nil {
		// With neither, the controller finds whatever is wrong and says so in the status.
		runtime, _ = snapshot.Find(ctx, v.cached, v.live, job)
	}
	if newTTL {
		warnings = append(warnings, warnOfLifecycle(job, runtime)...)
	}
	if patched {
		errs = slices.Concat(errs, newErrors(old, job, checkSize), checkPatchChange(old, job))
		if len(errs) == 0 && runtime != nil {
			errs = newErrors(old, job, func(job *trainerv1.TrainJob) field.ErrorList {
				_, _, errs := v.checkAgainstRuntime(ctx, job, runtime)
				return errs
			})
		}
	}
	return warnings, refusal(job, errs)
}

// newErrors returns what check finds wrong with a job that it did not with the old one.
func newErrors(old, job *trainerv1.TrainJob, check func(*trainerv1.TrainJob) field.ErrorList) field.ErrorList {
	errs := check(job)
	if len(errs) == 0 {
		return nil
	}
	known := check(old)
	return slices.DeleteFunc(errs, func(err *field.Error) bool {
		return slices.ContainsFunc(known, func(was *field.Error) bool { return was.Field == err.Field && was.Detail == err.Detail })
	})
}

func (*jobValidator) ValidateDelete(context.Context, *trainerv1.TrainJob) (admission.Warnings, error) {
	return nil, nil
}

func (v *jobValidator) checkAgainstRuntime(ctx context.Context, job *trainerv1.TrainJob, runtime *trainerv1.TrainingRuntime) ([]string, *render.Objects, field.ErrorList) {
	cluster := v.live
	if v.hub {
		cluster = nil
	}
	warnings, errs := v.renderer.Validate(ctx, job, runtime, cluster)
	if errs = append(errs, checkPatchTargets(job, runtime)...); len(errs) > 0 {
		return nil, nil, errs
	}
	objects, err := v.renderer.Render(ctx, job, runtime)
	if err != nil {
		return nil, nil, field.ErrorList{field.Invalid(runtimeRefPath, job.Spec.RuntimeRef.Name, err.Error())}
	}
	return warnings, objects, nil
}

// checkMetadata takes a nil old job for a creation.
func (v *jobValidator) checkMetadata(old, job *trainerv1.TrainJob) field.ErrorList {
	if old == nil {
		old = &trainerv1.TrainJob{}
	}
	// On a worker, an admission policy decides who may set the marks of a copy.
	isCopy := !v.hub && job.Labels[api.LabelHub] != ""
	errs := checkAnnotations(changedAnnotations(old, job), isCopy)
	if v.hub && lifecycle.RoleOf(job) != lifecycle.RoleMultiKueue {
		errs = append(errs, checkAnnotationsFitACopy(old, job)...)
	}
	labels := field.NewPath("metadata", "labels")
	for key, value := range job.Labels {
		switch was, had := old.Labels[key]; {
		case had && was == value:
		case v.hub && slices.Contains(lifecycle.CopyLabels, key):
			errs = append(errs, field.Forbidden(labels.Key(key), "marks the copy of a job on a worker; remove it"))
		case isSetting(key):
			errs = append(errs, field.Forbidden(labels.Key(key), "has no effect as a label; move it to metadata.annotations"))
		}
	}
	return errs
}

func refusal(object client.Object, errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	// Trainer's errors carry whole lists as their value, which would bury the cause.
	for _, err := range errs {
		if text := fmt.Sprint(err.BadValue); len(text) > 100 {
			err.BadValue = field.OmitValueType{}
		}
	}
	return apierrors.NewInvalid(object.GetObjectKind().GroupVersionKind().GroupKind(), object.GetName(), errs)
}
