package chaos

import (
	"fmt"
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"

	"github.com/trainyard-dev/trainyard/api"
	trainerv1 "github.com/trainyard-dev/trainyard/api/trainer/v1alpha1"
)

func seconds[T int32 | int64](n T) time.Duration { return time.Duration(n) * time.Second }

// checkCollection verifies that only the user or the TTL deletes a job, and that what a job which
// ended by itself has on its worker stays until then.
func (c *checker) checkCollection(job *life) {
	deleted, version := job.deletion(), job.last().Object.(*trainerv1.TrainJob)
	results := resultOf(version)
	if deleted != nil && !c.Deleted.Has(version.UID) && !c.Lost.Has(version.UID) {
		c.counts[Expiries]++
		if ttl := version.Spec.TTLSecondsAfterFinished; ttl == nil || len(results) == 0 || deleted.Latest.Before(results[0].LastTransitionTime.Add(seconds(*ttl))) {
			c.report(CollectedEarly, fmt.Sprintf("%s was deleted at %s, by neither its user nor its TTL", job, deleted))
		}
	}
	if len(results) > 0 && results[0].Reason == api.ReasonDeadlineExceeded {
		return
	}
	for _, set := range below[*jobset.JobSet](job) {
		ended := first(set, func(s *jobset.JobSet) bool { return jobSetResult(s) != "" })
		// The hub cannot know of a result on a worker that it has lost.
		if ended == nil || givenUpAsLost(job, set.parent) || c.goneWithItsWorker(set.parent) {
			continue
		}
		c.counts[Kept]++
		// Kubernetes itself removes failed pods, and those of a suspended Job.
		succeeded := slices.DeleteFunc(below[*corev1.Pod](set), func(pod *life) bool {
			return pod.last().Object.(*corev1.Pod).Status.Phase != corev1.PodSucceeded || pod.deletion().Before(ended)
		})
		claims := below[*corev1.PersistentVolumeClaim](set)
		c.counts[Volumes] += len(claims)
		for _, kept := range slices.Concat([]*life{set.parent, set}, below[*batchv1.Job](set), succeeded, claims) {
			if kept.deletion().Before(deleted) {
				c.report(CollectedEarly, fmt.Sprintf("%s ended at %s; %s was deleted at %s, but the job at %s", set, ended, kept, kept.deletion(), deleted))
				break
			}
		}
	}
}

// checkOwnership verifies that what was planted is as it was, and that all else is gone.
func (c *checker) checkOwnership(l *life) {
	if !c.Planted.Has(l.uid) {
		if !l.last().Gone && !c.belongsToPlanted(l) {
			c.report(LeftBehind, fmt.Sprintf("%s, last written at %s, with finalizers %v", l, l.last(), l.last().Object.GetFinalizers()))
		}
		return
	}
	c.counts[Foreign]++
	for _, event := range l.events {
		if event.Gone || !sameButForStatus(l.events[0].Object, event.Object) {
			c.report(ForeignTouched, fmt.Sprintf("%s was changed or deleted at %s", l, event))
			return
		}
	}
}

func (c *checker) belongsToPlanted(l *life) bool {
	return l != nil && (c.Planted.Has(l.uid) || c.belongsToPlanted(l.parent))
}

// sameButForStatus allows for a foreign object's own controller.
func sameButForStatus(a, b client.Object) bool {
	if secret, ok := a.(*corev1.Secret); ok && !equality.Semantic.DeepEqual(secret.Data, b.(*corev1.Secret).Data) {
		return false
	}
	return b.GetDeletionTimestamp() == nil && a.GetGeneration() == b.GetGeneration() &&
		maps.Equal(a.GetLabels(), b.GetLabels()) && maps.Equal(a.GetAnnotations(), b.GetAnnotations()) &&
		slices.Equal(a.GetFinalizers(), b.GetFinalizers()) && equality.Semantic.DeepEqual(a.GetOwnerReferences(), b.GetOwnerReferences())
}
