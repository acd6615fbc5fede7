package sync

import (
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

// longestFence is the limit of a WorkerCluster's lostAfter.
const longestFence = 8760 * time.Hour

// Marks are what the hub wrote on a copy. They are zero on any other job.
type Marks struct {
	Hub        types.UID
	Job        types.UID
	Attempt    int32
	Hold       string
	FenceAfter time.Duration
}

// MarksOf reads a job's marks.
func MarksOf(job *trainerv1.TrainJob) Marks {
	hub := job.Labels[api.LabelHub]
	if hub == "" {
		return Marks{}
	}
	// A value that does not parse reads as unset.
	attempt, err := strconv.ParseUint(job.Annotations[api.AnnotationAttempt], 10, 31)
	if err != nil {
		attempt = 0
	}
	fenceAfter, _ := time.ParseDuration(job.Annotations[api.AnnotationFenceAfter])
	return Marks{types.UID(hub), types.UID(job.Annotations[api.AnnotationJobUID]), int32(attempt), job.Annotations[api.AnnotationHold], min(max(fenceAfter, 0), longestFence)}
}

// HeldForMove tells whether the hub wants to move the job.
func (m Marks) HeldForMove() bool { return strings.HasPrefix(m.Hold, api.HoldMovePrefix) }

// MayStop tells whether a worker may stop the pods of a copy that is held for a move.
func (m Marks) MayStop(execution trainerv1.Execution) bool {
	return !execution.Scheduled || execution.Stuck != "" || m.FenceAfter > 0 || strings.HasPrefix(m.Hold, api.HoldRequestedMovePrefix)
}
