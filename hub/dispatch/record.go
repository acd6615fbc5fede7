package dispatch

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/hub/clusters"
	"github.com/trainyard-dev/trainyard/internal/lifecycle"
	"github.com/trainyard-dev/trainyard/internal/text"
	jobsync "github.com/trainyard-dev/trainyard/sync"
)

const (
	maxDepartures  = 8
	maxMoveMessage = 400
)

func isPlaced(job *trainerv1.TrainJob) bool {
	return job.Status.Placement != nil && job.Status.Placement.CopyUID != ""
}

// attemptOf returns the attempt that is recorded, or else the one that a new copy would be for.
func attemptOf(job *trainerv1.TrainJob) int32 {
	if job.Status.Placement == nil {
		return 1
	}
	return job.Status.Placement.Attempt
}

func departuresOf(job *trainerv1.TrainJob) []trainerv1.Departure {
	if job.Status.Placement == nil {
		return nil
	}
	return job.Status.Placement.Departures
}

// placementChanged tells whether there is a new record to act on.
func placementChanged(before, after *trainerv1.TrainJob) bool {
	was, now := before.Status.Placement, after.Status.Placement
	if was == nil || now == nil {
		return was != now
	}
	return was.CopyUID != now.CopyUID || was.Attempt != now.Attempt || !equality.Semantic.DeepEqual(was.Move, now.Move)
}

// record makes a copy the one that may run.
func record(job *trainerv1.TrainJob, chosen located, gracePeriod time.Duration, now time.Time) {
	marks := jobsync.MarksOf(chosen.TrainJob)
	placed := &trainerv1.Placement{
		Cluster: chosen.member.Name(), ClusterID: chosen.member.Identity, Attempt: marks.Attempt, CopyUID: chosen.UID,
		Time: lifecycle.Stamp(now), Departures: departuresOf(job),
	}
	if marks.FenceAfter > 0 {
		placed.FenceAfter, placed.GracePeriod = &metav1.Duration{Duration: marks.FenceAfter}, &metav1.Duration{Duration: gracePeriod}
	}
	job.Status.Placement = placed
}

// raiseAttempt makes sure that no copy that exists or is on its way can ever be recorded.
func raiseAttempt(job *trainerv1.TrainJob) {
	job.Status.Placement = &trainerv1.Placement{Attempt: attemptOf(job) + 1, Departures: departuresOf(job)}
}

// depart ends the attempt. Its pods must be gone.
func depart(job *trainerv1.TrainJob, reason, message string, now time.Time) {
	placed := job.Status.Placement
	placed.Departures = append(placed.Departures[max(0, len(placed.Departures)-maxDepartures+1):], trainerv1.Departure{
		Cluster: placed.Cluster, Reason: reason, Message: text.Line(message, maxMoveMessage), Time: *lifecycle.Stamp(now),
	})
	raiseAttempt(job)
	lifecycle.ZeroActive(job)
	job.Status.TrainerStatus = nil
}

func (p *pass) announceDeparture(ctx context.Context) {
	departures := departuresOf(p.job)
	last := departures[len(departures)-1]
	moves.WithLabelValues(last.Reason).Inc()
	log.FromContext(ctx).Info("The job left its cluster", "cluster", last.Cluster, "reason", last.Reason)
	p.status.Events.Event(p.job, corev1.EventTypeNormal, "Moved", fmt.Sprintf("left %s for attempt %d: %s", last.Cluster, attemptOf(p.job), last.Message))
}

// recordedCopy returns the job's recorded copy if this pass has seen it.
func (p *pass) recordedCopy() *trainerv1.TrainJob {
	for _, found := range p.copies {
		if placed := p.job.Status.Placement; isPlaced(p.job) && found.UID == placed.CopyUID && found.member.Identity == placed.ClusterID {
			return found.TrainJob
		}
	}
	return nil
}

// note replaces what this pass knows of the copy on one worker. Found may be nil.
func (p *pass) note(member *clusters.Member, found *trainerv1.TrainJob) {
	p.copies = slices.DeleteFunc(p.copies, func(c located) bool { return c.member.Name() == member.Name() })
	if found != nil {
		p.copies = append(p.copies, located{found, member})
	}
}
