package admission

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
)

type jobDefaulter struct{ kueueUsername string }

func (d *jobDefaulter) Default(ctx context.Context, job *trainerv1.TrainJob) error {
	request, err := admission.RequestFromContext(ctx)
	if err != nil {
		return err
	}
	// The answer is a patch from the decoded job, which would drop the bad field in silence.
	if err := refusal(job, checkReadable(job.Spec.Unreadable)); err != nil {
		return err
	}
	var old trainerv1.TrainJob
	if request.Operation == admissionv1.Update {
		if err := json.Unmarshal(request.OldObject.Raw, &old); err != nil {
			return err
		}
		if request.UserInfo.Username == d.kueueUsername {
			restoreDropped(&old, job)
		}
	}
	stampPatches(&old, job, time.Now())
	return nil
}

// restoreDropped undoes the losses of Kueue's updates, which pass through Go types that lack our
// TTL and the newer fields of runtime patches.
func restoreDropped(old, job *trainerv1.TrainJob) {
	if job.Spec.TTLSecondsAfterFinished == nil {
		job.Spec.TTLSecondsAfterFinished = old.Spec.TTLSecondsAfterFinished
	}
	for i, patch := range job.Spec.RuntimePatches {
		if was := findPatch(old, patch.Manager); was != nil && !patches.IsKueue(patch) {
			job.Spec.RuntimePatches[i] = *was
		}
	}
}

// stampPatches dates each runtime patch by its last change, as Trainer does.
func stampPatches(old, job *trainerv1.TrainJob, now time.Time) {
	for i := range job.Spec.RuntimePatches {
		patch := &job.Spec.RuntimePatches[i]
		switch was := findPatch(old, patch.Manager); {
		case was != nil && equality.Semantic.DeepEqual(was.TrainingRuntimeSpec, patch.TrainingRuntimeSpec):
			patch.Time = was.Time
		case was != nil || patch.Time == nil:
			patch.Time = lifecycle.Stamp(now)
		}
	}
}

func findPatch(job *trainerv1.TrainJob, manager string) *upstream.RuntimePatch {
	if i := slices.IndexFunc(job.Spec.RuntimePatches, func(p upstream.RuntimePatch) bool { return p.Manager == manager }); i >= 0 {
		return &job.Spec.RuntimePatches[i]
	}
	return nil
}
