package sync

import (
	"encoding/json"
	"slices"

	upstream "github.com/kubeflow/trainer/v2/pkg/apis/trainer/v1alpha1"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
	"github.com/trainyard-dev/trainyard/internal/patches"
)

// sentPatch is an entry of the mark api.AnnotationHubPatches.
type sentPatch struct {
	Manager string `json:"manager"`
	Digest  string `json:"digest"`
}

func asSent(list []upstream.RuntimePatch) []sentPatch {
	sent := []sentPatch{}
	for _, patch := range list {
		sent = append(sent, sentPatch{patch.Manager, patches.Digest(patch)})
	}
	return sent
}

func encodeSent(list []upstream.RuntimePatch) string {
	// Strings always encode.
	text, _ := json.Marshal(asSent(list))
	return string(text)
}

// followPatches passes on what has changed in the job's patches since the hub last sent them, and
// tells whether anything has. What the worker's webhooks added or changed stays.
func followPatches(job, jobCopy *trainerv1.TrainJob) bool {
	var sent []sentPatch
	if json.Unmarshal([]byte(jobCopy.Annotations[api.AnnotationHubPatches]), &sent) != nil {
		// A hub from before this mark left no other patch but Kueue's.
		sent = asSent(patches.UserPatches(jobCopy))
	}
	wanted := patches.UserPatches(job)
	// Kueue's patch travels only within the hub's own cluster, and then from the start.
	if slices.ContainsFunc(sent, func(s sentPatch) bool { return s.Manager == patches.KueueManager }) {
		wanted = job.Spec.RuntimePatches
	}
	now, current := asSent(wanted), jobCopy.Spec.RuntimePatches
	if slices.Equal(sent, now) {
		return false
	}
	ours := slices.Clone(wanted)
	for i := range ours {
		if j := patches.Index(current, ours[i].Manager); j >= 0 && slices.Contains(sent, now[i]) {
			ours[i] = current[j]
		}
	}
	// The hub's go where the first of them was, as a later patch overrides an earlier.
	var next []upstream.RuntimePatch
	at := -1
	for _, patch := range current {
		if patches.Index(ours, patch.Manager) < 0 && !slices.ContainsFunc(sent, func(s sentPatch) bool { return s.Manager == patch.Manager }) {
			next = append(next, patch)
		} else if at < 0 {
			at = len(next)
		}
	}
	jobCopy.Spec.RuntimePatches = slices.Insert(next, max(at, 0), ours...)
	jobCopy.Annotations[api.AnnotationHubPatches] = encodeSent(wanted)
	return true
}
