package admission

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/patches"
	"github.com/trainyard-dev/trainyard/internal/queueing"
)

// clientSideApply is the field manager of kubectl apply, which sends lists whole.
const clientSideApply = "kubectl-client-side-apply"

// keepOthersWrites makes a manifest that is applied again leave what others have added to the job.
// A patch or an edit is taken at its word.
func keepOthersWrites(old, job *trainerv1.TrainJob, manager string) (warnings []string) {
	// What was read from the server has a creation time, and a manifest has none.
	replacing := job.CreationTimestamp.IsZero()
	authors, isAuthor := fieldsOfAuthors(old, manager)
	if !replacing && !isAuthor && manager != clientSideApply {
		return nil
	}
	theirs := func(path fieldpath.Path) bool { return !authors.Has(path) }

	for i, patch := range old.Spec.RuntimePatches {
		list := job.Spec.RuntimePatches
		if patches.Index(list, patch.Manager) < 0 && (patches.IsKueue(patch) || theirs(fieldpath.MakePathOrDie("spec", "runtimePatches", fieldpath.KeyByFields("manager", patch.Manager)))) {
			job.Spec.RuntimePatches = slices.Insert(list, min(i, len(list)), patch)
		}
	}
	if lifecycle.RoleOf(old) == lifecycle.RoleMultiKueue {
		job.Spec.ManagedBy = old.Spec.ManagedBy
	}
	if replacing {
		job.Labels, job.Annotations = withTheirs("labels", job.Labels, old.Labels, theirs), withTheirs("annotations", job.Annotations, old.Annotations, theirs)
		if job.Spec.TTLSecondsAfterFinished == nil && theirs(fieldpath.MakePathOrDie("spec", "ttlSecondsAfterFinished")) {
			job.Spec.TTLSecondsAfterFinished = old.Spec.TTLSecondsAfterFinished
		}
	}
	switch was := lifecycle.IsSuspended(old); {
	case was == lifecycle.IsSuspended(job):
	case queueing.Queued(old) && queueing.Queue(job) != "" && lifecycle.RoleOf(old) != lifecycle.RoleMultiKueueCopy:
		job.Spec.Suspend = &was
		warnings = append(warnings, fmt.Sprintf("spec.suspend stays %t, because Kueue sets it for a job in a queue", was))
	case replacing && was && theirs(fieldpath.MakePathOrDie("spec", "suspend")):
		// By now, a manifest that lacks the field has the default.
		job.Spec.Suspend = &was
		warnings = append(warnings, "the job stays suspended; resume it with kubectl trainyard resume "+job.Name)
	}

	// Otherwise what was put back would have lost its owner. An apply may be claiming fields.
	applying := slices.ContainsFunc(job.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == manager && entry.Operation == metav1.ManagedFieldsOperationApply
	})
	if !applying && len(old.ManagedFields) > 0 && sameButForTimes(old, job) {
		job.ManagedFields = old.ManagedFields
	}
	return warnings
}

// fieldsOfAuthors returns the fields that came from the job's manifest: those of this manager and
// of whoever wrote runtimeRef. It also tells whether this manager did.
func fieldsOfAuthors(job *trainerv1.TrainJob, manager string) (authors *fieldpath.Set, isAuthor bool) {
	authors = fieldpath.NewSet()
	for _, entry := range job.ManagedFields {
		fields := fieldpath.NewSet()
		if entry.FieldsV1 == nil || fields.FromJSON(entry.FieldsV1.GetRawReader()) != nil {
			continue
		}
		author := fields.Has(fieldpath.MakePathOrDie("spec", "runtimeRef", "name"))
		if author || entry.Manager == manager {
			authors, isAuthor = authors.Union(fields), isAuthor || author && entry.Manager == manager
		}
	}
	return authors, isAuthor
}

func withTheirs(field string, sent, stored map[string]string, theirs func(fieldpath.Path) bool) map[string]string {
	kept := maps.Clone(stored)
	maps.DeleteFunc(kept, func(key, _ string) bool { return !theirs(fieldpath.MakePathOrDie("metadata", field, key)) })
	if len(kept) == 0 {
		return sent
	}
	maps.Copy(kept, sent)
	return kept
}

func sameButForTimes(old, job *trainerv1.TrainJob) bool {
	spec := job.Spec
	spec.RuntimePatches = old.Spec.RuntimePatches
	return equality.Semantic.DeepEqual(old.Spec, spec) && patches.Same(old.Spec.RuntimePatches, job.Spec.RuntimePatches) &&
		maps.Equal(old.Labels, job.Labels) && maps.Equal(old.Annotations, job.Annotations)
}
