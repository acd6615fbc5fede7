package lifecycle

import (
	"slices"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// RestoreLabels are the marks of the tools that restore jobs.
var RestoreLabels = []string{api.LabelRestore, api.LabelRestoreName}

// Restored tells whether the job came from a backup.
func Restored(job *trainerv1.TrainJob) bool {
	return slices.ContainsFunc(RestoreLabels, func(key string) bool { return job.Labels[key] != "" })
}

// SameRestore tells whether two jobs, or a job and a copy, have the same marks of a restore.
func SameRestore(a, b *trainerv1.TrainJob) bool {
	return !slices.ContainsFunc(RestoreLabels, func(key string) bool { return a.Labels[key] != b.Labels[key] })
}

// AwaitsAdoption tells whether a hub's job came from a backup, with a new UID, and may have a run
// that the hub has yet to find.
func AwaitsAdoption(job *trainerv1.TrainJob) bool {
	return Restored(job) && job.Status.AdoptedUID != job.UID && RoleOf(job) != RoleMultiKueue
}
