package admission

import (
	"context"
	"errors"
	"fmt"
	"slices"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	"github.com/kubeflow/trainer/v2/pkg/webhooks"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/text"
)

// runtimeValidator checks either runtime kind, through its view as a TrainingRuntime.
type runtimeValidator[T client.Object] struct {
	view func(T) *trainerv1.TrainingRuntime
}

func newRuntimeValidator[T client.Object](view func(T) *trainerv1.TrainingRuntime) admission.Validator[T] {
	return runtimeValidator[T]{view}
}

func (v runtimeValidator[T]) ValidateCreate(ctx context.Context, object T) (admission.Warnings, error) {
	runtime := v.view(object)
	errs := slices.Concat(checkRuntimeAnnotations(runtime.Annotations), checkRuntimeSpec(ctx, runtime))
	return slices.Concat(warnOfDeprecation(runtime), warnOfSpec(runtime)), refusal(object, errs)
}

func (v runtimeValidator[T]) ValidateUpdate(ctx context.Context, old, object T) (warnings admission.Warnings, _ error) {
	errs := checkRuntimeAnnotations(changedAnnotations(old, object))
	if runtime := v.view(object); !equality.Semantic.DeepEqual(v.view(old).Spec, runtime.Spec) {
		warnings, errs = warnOfSpec(runtime), append(errs, checkRuntimeSpec(ctx, runtime)...)
	}
	return warnings, refusal(object, errs)
}

func (runtimeValidator[T]) ValidateDelete(context.Context, T) (admission.Warnings, error) {
	return nil, nil
}

func checkRuntimeSpec(ctx context.Context, runtime *trainerv1.TrainingRuntime) field.ErrorList {
	errs := append(checkSpecSize(&runtime.Spec), checkReadable(runtime.Spec.Unreadable)...)
	_, err := new(webhooks.TrainingRuntimeValidator).ValidateCreate(ctx, &upstream.TrainingRuntime{Spec: runtime.Spec.TrainingRuntimeSpec})
	if err == nil {
		return errs
	}
	for _, cause := range utilerrors.Flatten(utilerrors.NewAggregate([]error{err})).Errors() {
		fieldErr, ok := errors.AsType[*field.Error](cause)
		if !ok {
			fieldErr = field.InternalError(field.NewPath("spec"), cause)
		}
		errs = append(errs, fieldErr)
	}
	return errs
}

func warnOfSpec(runtime *trainerv1.TrainingRuntime) []string {
	return slices.Concat(warnOfReplicas(runtime), warnOfRunPolicy(runtime), warnOfLostLogs(runtime), warnOfFatalSuspension(runtime))
}

func warnOfRunPolicy(runtime *trainerv1.TrainingRuntime) []string {
	policy, volumes := runtime.Spec.RunPolicy, ownedVolumes(&runtime.Spec.Template.Spec)
	if policy == nil || *policy == (trainerv1.RunPolicy{}) || len(volumes) == 0 {
		return nil
	}
	return []string{fmt.Sprintf(
		"the TTL or deadline in runPolicy will delete each job's volumes (%s); set retentionPolicy.whenDeleted to Retain to keep them", text.List(volumes, 5))}
}

// warnOfLostLogs knows that JobSet makes OnFailure of a restartPolicy that is unset.
func warnOfLostLogs(runtime *trainerv1.TrainingRuntime) []string {
	var steps []string
	for _, step := range runtime.Spec.Template.Spec.ReplicatedJobs {
		if step.Template.Spec.Template.Spec.RestartPolicy != corev1.RestartPolicyNever {
			steps = append(steps, step.Name)
		}
	}
	if len(steps) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("when a job fails, Kubernetes will delete the pods of %s, and their logs; give them restartPolicy: Never to keep them", text.List(steps, 5))}
}

// warnOfFatalSuspension knows that the Job controller applies a podFailurePolicy also to the pods that it stops itself.
func warnOfFatalSuspension(runtime *trainerv1.TrainingRuntime) (warnings []string) {
	const sigkill, sigterm = 137, 143
	for _, step := range runtime.Spec.Template.Spec.ReplicatedJobs {
		if policy := step.Template.Spec.PodFailurePolicy; policy != nil && (failsJobOn(policy, sigterm) || failsJobOn(policy, sigkill)) {
			warnings = append(warnings, fmt.Sprintf(
				"a suspension can fail %s, as its stopped pods end with exit code %d or %d; keep both out of the FailJob rules of its podFailurePolicy", step.Name, sigterm, sigkill))
		}
	}
	return warnings
}

func failsJobOn(policy *batchv1.PodFailurePolicy, exitCode int32) bool {
	for _, rule := range policy.Rules {
		if codes := rule.OnExitCodes; codes != nil && slices.Contains(codes.Values, exitCode) == (codes.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn) {
			return rule.Action == batchv1.PodFailurePolicyActionFailJob
		}
	}
	return false
}
